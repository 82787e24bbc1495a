"""Each arm's own figures: pass rate, means and spending."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import fmean

from msgspec import Struct

from armrunner.analysis.fail_causes import Cause, commonest_cause
from armrunner.analysis.results import MEASURES, RunResults
from armrunner.arms.arm import Arm
from armrunner.arms.freeze import BUILTIN_SCRIPT
from armrunner.events.tool_names import plain
from armrunner.providers.names import is_scripted
from armrunner.stats.rates import Estimate, pass_all_k, pass_rate
from armrunner.store.failures import rules_for
from armrunner.store.record import Loadout, RunRecord
from armrunner.store.result import Result

FIRST_WEIGHT = 0.75
RECORDING = "recording"
NO_SCRIPT = "none"


class Spent(Struct, frozen=True):
    """The dollars spent on every try, retries included. A shared response counts for the trial that paid."""

    known: float | None
    unknown_trials: int
    estimated: bool


class Recovery(Struct, frozen=True):
    """An arm's pass rates before and after recovery rounds. Every task weighs the same."""

    first_exact: float
    final_exact: float
    eof_normalised: float
    recoveries: int
    timeouts: int
    coverage: float
    """The share of the whole suite that was scored."""
    score: float
    """The Explicit Edit score."""


class ArmSummary(Struct, frozen=True, kw_only=True):
    name: str
    version: str
    agent: str
    agent_version: str
    model: str
    script: str | None
    """The script's path, `builtin`, `recording` or `none`. None where a model decided."""
    passed: int
    scored: int
    errors: int
    pending: int
    rate: Estimate | None
    mean_score: float | None
    """Every task weighs the same, here and in `counters`."""
    counters: dict[str, float | None]
    """Each counter's mean for a trial."""
    stop_after: int
    """Scored trials of tasks with a `stop_after`. `counters`, `means` and `unreported` leave them out."""
    pass_all_repeats: float | None
    """pass^k, for k repeats."""
    recovery: Recovery | None
    means: dict[str, float | None]
    """For each measure, its mean over the scored trials that reported it."""
    unreported: dict[str, int]
    """How many scored trials did not report each measure, where any did not."""
    spent: Spent
    tool_calls: dict[str, int]
    tool_errors: dict[str, int]
    loadout: Loadout | None
    used_own_tools: float | None
    """The share of scored trials that called one of the arm's own tools. None for an arm without any."""
    edited_in_shell: float | None
    models: list[str]
    unverified: int
    """Scored trials in which the agent could not tell which model answered."""
    killed: int
    """Scored trials that we ended, but for `stop_after`, whose last request may be missing from tokens and cost."""
    direct: dict[str, int]
    """The scored trials of a real model that did not pass the gateway, by the reason."""
    child_calls: int
    side_models: list[str]
    """The models that answered only child agents and errands."""
    reused: int
    failed_parts: int
    """The scored trials in which a hook or a handler of the arm's broke."""
    failed_part: str | None
    """What the first of those said."""
    met_read_only: int
    """Failed trials in which something could not write where it wanted to."""
    cause: Cause | None
    """How the arm failed most often, if it passed nothing."""


def summarise_arm(arm: Arm, run_results: RunResults) -> ArmSummary:
    record = run_results.record
    trials = [result for task in record.tasks for result in run_results.trials(arm.name, task.id)]
    by_task = [results for task in record.tasks if (results := run_results.scored(arm.name, task.id))]
    scored = [result for results in by_task for result in results]
    counts = [(sum(result.passed for result in results), len(results)) for results in by_task]
    loadout = record.preflight.get(arm.name)
    own = {plain(name) for name in loadout.own_tools} if loadout else set()
    whole = [[result for result in results if not result.stops_early] for results in by_task]
    values = {name: [measure(result) for results in whole for result in results] for name, measure in MEASURES.items()}
    return ArmSummary(
        name=arm.name,
        version=arm.version,
        agent=arm.agent,
        agent_version=record.agent_versions[arm.cli],
        model=arm.model,
        script=script_of(arm, record),
        passed=sum(result.passed for result in scored),
        scored=len(scored),
        errors=len(trials) - len(scored),
        pending=record.trials_per_arm - len(trials),
        rate=pass_rate(counts, by_block=record.settings.scope == "these"),
        mean_score=mean_of(mean_of(result.score for result in results) for results in by_task),
        counters={
            name: mean_of(mean_of(result.metrics.get(name) for result in results) for results in whole)
            for name in record.settings.metrics
        },
        stop_after=sum(result.stops_early for result in scored),
        pass_all_repeats=pass_all_k(counts, record.settings.repeat) if record.settings.repeat > 1 else None,
        recovery=_recovery(by_task, sum(suite.size for suite in record.suites)) if by_task else None,
        means={name: mean_of(each) for name, each in values.items()},
        unreported={name: each.count(None) for name, each in values.items() if None in each},
        spent=spent(line for line in run_results.lines if line.arm == arm.name),
        tool_calls=_summed(result.tool_calls for result in scored),
        tool_errors=_summed(result.tool_errors for result in scored),
        loadout=loadout,
        used_own_tools=mean_of(not own.isdisjoint(map(plain, r.tool_calls)) for r in scored) if own else None,
        edited_in_shell=mean_of(result.shell_edits > 0 for result in scored if result.reported_events),
        models=sorted({model for result in scored for model in result.models}),
        unverified=sum(not result.model_verified for result in scored),
        failed_parts=sum(bool(result.failed_parts) for result in scored),
        failed_part=next((said for result in scored for said in result.failed_parts), None),
        met_read_only=sum(result.met_read_only and not result.passed for result in trials),
        killed=sum(each.killed and not (each.gateway or (each.stops_early and _was_graded(each))) for each in scored),
        direct=dict(Counter(result.direct for result in scored if result.direct)),
        child_calls=sum(result.child_calls for result in scored),
        side_models=sorted({model for result in scored for model in result.side_models}),
        reused=sum(result.reused_from is not None for result in scored),
        cause=commonest_cause(scored),
    )


def has_recovery_figures(run_results: RunResults) -> bool:
    """The Explicit Edit score says nothing of tasks that compare no files and allow no recovery."""
    compares_files = any(result.files_graded is not None for result in run_results.latest.values())
    return compares_files or bool(run_results.record.settings.oracle_recoveries)


def passed_by_round(run_results: RunResults, arm: str) -> list[float | None]:
    """The pass rate after the first round, after the second, and so on. Every task weighs the same."""
    by_task = [run_results.scored(arm, task.id) for task in run_results.record.tasks]

    def rate(last: int) -> float | None:
        return mean_of(
            mean_of(
                result.first_pass or (result.passed and max(2, len(result.graded_rounds)) <= last) for result in results
            )
            for results in by_task
        )

    return [rate(last) for last in range(1, run_results.record.settings.oracle_recoveries + 2)]


def script_of(arm: Arm, record: RunRecord) -> str | None:
    if not is_scripted(arm.model) or (arm.script and not arm.script.path):  # a bundle does not publish scripts
        return None
    if record.settings.replay_arm:
        return RECORDING
    return arm.config.script or (NO_SCRIPT if arm.command else BUILTIN_SCRIPT)


def mean_of(values: Iterable[float | None]) -> float | None:
    """The mean of the values that are known. None if none is."""
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def spent(lines: Iterable[Result]) -> Spent:
    billed = [line for line in lines if not line.reused_from and not line.never_reached_the_model]
    costs = [line.billed for line in billed if line.billed is not None]
    known = round(sum(line.known_billed for line in billed), 10)
    return Spent(
        known if costs or known or not billed else None,
        len(billed) - len(costs),
        any(line.cost_estimated for line in billed),
    )


def _was_graded(result: Result) -> bool:
    return rules_for(result.failure).regradable


def _summed(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return dict(total.most_common())


def _recovery(by_task: list[list[Result]], suite_size: int) -> Recovery:
    def rate(passed: Callable[[Result], bool]) -> float:
        return fmean(fmean(map(passed, results)) for results in by_task)

    first, final = rate(lambda result: result.first_pass), rate(lambda result: result.passed)
    trials = [result for results in by_task for result in results]
    coverage = min(1.0, len(by_task) / suite_size)
    return Recovery(
        first_exact=first,
        final_exact=final,
        eof_normalised=rate(lambda result: result.eof_pass),
        recoveries=sum(max(0, len(result.graded_rounds) - 1) for result in trials),
        timeouts=sum(each.failure == "timeout" for result in trials for each in result.round_details),
        coverage=coverage,
        score=coverage * (FIRST_WEIGHT * first + (1 - FIRST_WEIGHT) * final),
    )
