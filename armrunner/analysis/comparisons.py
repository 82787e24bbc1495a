"""Comparing each arm with the baseline."""

import math

from msgspec import Struct

from armrunner.analysis.coupling import Forks, forks_of
from armrunner.analysis.differences import Efficiency, MeanDifference, efficiency_of, mean_difference_of
from armrunner.analysis.fail_causes import Cause, commonest_cause
from armrunner.analysis.left_out import subjects_left_out
from armrunner.analysis.metrics import GRADES, SPENDING, metric_named, ran_to_the_end
from armrunner.analysis.resolution import Resolution, pair_of, resolution_of
from armrunner.analysis.results import MEASURES, Match, RunResults
from armrunner.analysis.verdicts import Judged, judge_group
from armrunner.stats.noise import noise
from armrunner.stats.verdict import Judgement, Verdict
from armrunner.store.result import Result


class Steadiness(Struct, frozen=True):
    """Which differences between the arms hold in every repeat, and how much each arm varies by itself."""

    always_better: list[str]
    always_worse: list[str]
    unsteady: list[str]
    """Tasks on which either arm disagrees with itself."""
    flips: float
    """On how many tasks one try by each arm disagrees, on average."""
    noise_flips: float
    """On how many tasks two tries by the same arm disagree, on average."""


class Basis(Struct, frozen=True):
    """The blocks that the difference in pass rate rests on, and each side's rate over them."""

    blocks: int
    arm_rate: float
    baseline_rate: float
    first_attempts: bool
    """The blocks are only those that the early stop looked at."""


class Comparison(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    candidate: bool
    metric: str
    """What `p` and `verdict` speak of."""
    scope: str
    """`any` for tasks like these, or `these` for these alone."""
    tasks: int
    left_out: int
    """Blocks in which either arm ended in an error."""
    left_out_subjects: list[str]
    """What either arm is declared without. No figure here counts the expectations about those."""
    left_out_tasks: list[str]
    """Tasks that have no other expectation."""
    nothing_to_compare: bool
    """Those are all the tasks."""
    all_stop_after: bool
    """Every block that is compared was ended by `stop_after`, so there is no spending or counter to compare."""
    difference: float | None
    """The difference in pass rate, whatever the metric."""
    low: float | None
    high: float | None
    p: float | None
    verdict: Verdict | None
    pass_p: float | None
    pass_verdict: Verdict | None
    overall_verdict: Verdict | None
    """`verdict`, unless a loss in pass rate outweighs it: failing is the cheapest way through a task."""
    basis: Basis | None
    nothing_passed: bool
    """Neither arm passed in the blocks that they share, or in any block if they share none."""
    cause: Cause | None
    """How the two failed most often, if nothing passed."""
    spending: Judgement | None
    """The typical task's change in cost or tokens, where that is the metric."""
    score: MeanDifference | None
    counters: dict[str, MeanDifference]
    """Those that both arms have a figure for."""
    forked: int | None
    """The blocks in which the two arms' requests came to differ. None where they were not coupled."""
    forks: Forks | None
    no_difference: bool
    """No block forked, and each came out alike in its grades and in the metric. `low` and `high` bound the gap."""
    stopped_at: int | None
    within: float | None
    """The `may-drop` limit that the early stop showed the gap in the metric to lie within, short of a verdict."""
    resolvable_gap: float | None
    tasks_to_settle: int | None
    repeats_to_settle: int | None
    """The `--repeat` that a new run needs, in place of more tasks where the scope is `these`."""
    wins: list[str]
    losses: list[str]
    """Tasks that the arm passed less often than the baseline."""
    failed_by_both: list[str]
    """Tasks that neither ever passed."""
    efficiency: dict[str, Efficiency]
    steadiness: Steadiness | None

    @property
    def in_the_metric(self) -> MeanDifference | None:
        """The difference in the score or in a counter, where that is the metric."""
        return self.score if self.metric == "score" else self.counters.get(self.metric)

    @property
    def earned_credit(self) -> bool:
        return bool(self.score and (self.score.arm_mean or self.score.baseline_mean))

    @property
    def nothing_measured(self) -> bool:
        """Nothing passed, and the run is not about scores that say more."""
        return self.nothing_passed and not (self.metric == "score" and self.earned_credit)


def compare_arms(run_results: RunResults) -> list[Comparison]:
    """A comparison for each arm but the baseline, the candidates first.

    The candidates of all models share one risk of a false verdict, and the other arms another.
    """
    others = [arm for arm, baseline in run_results.baselines.items() if arm not in (baseline, *run_results.candidates)]
    return _compare_group(run_results, run_results.candidates) + _compare_group(run_results, others)


def _compare_group(run_results: RunResults, arms: list[str]) -> list[Comparison]:
    settings = run_results.record.settings
    matched = {arm: run_results.matches(arm) for arm in arms}
    names = dict.fromkeys([*GRADES, settings.metric, *settings.metrics])
    judged = {name: judge_group(run_results, matched, name) for name in names}
    return [_comparison(run_results, arm, matched[arm], {name: judged[name][arm] for name in names}) for arm in arms]


def _comparison(
    run_results: RunResults, arm: str, by_task: dict[str, list[Match]], by_metric: dict[str, Judged]
) -> Comparison:
    record, settings, judged = run_results.record, run_results.record.settings, run_results.gives_verdict
    sides = (arm, run_results.baselines[arm])
    passes, main = by_metric["pass"].judgement, by_metric[settings.metric].judgement
    pairs = {task: pair_of(blocks) for task, blocks in by_metric["pass"].by_task.items()}
    resolution = resolution_of(by_metric["pass"], early_stop=settings.early_stop) if judged else Resolution()
    compared = {task.id for task in run_results.compared_tasks(sides)}
    errors = {
        line.block
        for line in run_results.latest.values()
        if line.arm in sides and line.task in compared and not line.is_scored
    }
    matches = [match for each in by_task.values() for match in each]
    means = {
        name: mean_difference_of(by_metric[name], matches, tested=judged and name == settings.metric)
        for name in ("score", *settings.metrics)
    }
    efficiency = {name: efficiency_of(list(by_task.values()), metric_named(name, settings)) for name in MEASURES}
    scored = [result for match in matches for result in match] or _unmatched(run_results, sides)
    nothing_passed = not any(result.passed for result in scored)
    forks = forks_of(matches)
    is_alike = forks == Forks(len(matches), forked=0, graded_apart=0) and _all_tie(by_metric[settings.metric])
    return Comparison(
        arm=arm,
        baseline=run_results.baselines[arm],
        candidate=arm in run_results.candidates,
        metric=settings.metric,
        scope=settings.scope,
        tasks=passes.tasks,
        left_out=len(errors),
        left_out_subjects=sorted(subjects_left_out(record, sides)),
        left_out_tasks=[task.id for task in record.tasks if task.id not in compared],
        nothing_to_compare=not compared,
        all_stop_after=bool(matches) and not any(map(ran_to_the_end, matches)),
        difference=passes.difference,
        low=passes.low,
        high=passes.high,
        p=main.p if judged else None,
        verdict=main.verdict if judged else None,
        pass_p=passes.p if judged else None,
        pass_verdict=passes.verdict if judged else None,
        overall_verdict=_overall(settings.metric, main.verdict, passes, nothing_passed) if judged else None,
        basis=_basis(by_metric["pass"]),
        nothing_passed=nothing_passed,
        cause=commonest_cause(scored),
        spending=main if judged and settings.metric in SPENDING else None,
        score=means["score"],
        counters={name: each for name in settings.metrics if (each := means[name])},
        forked=forks.forked if forks else None,
        forks=forks,
        no_difference=judged and is_alike and not nothing_passed,
        stopped_at=main.stopped_at if judged else None,
        within=main.within if judged else None,
        resolvable_gap=resolution.gap,
        tasks_to_settle=resolution.more_tasks,
        repeats_to_settle=resolution.repeats,
        wins=sorted(task for task, pair in pairs.items() if pair.difference > 0),
        losses=sorted(task for task, pair in pairs.items() if pair.difference < 0),
        failed_by_both=sorted(task for task, pair in pairs.items() if not (pair.candidate or pair.baseline)),
        efficiency={name: each for name, each in efficiency.items() if each},
        steadiness=_steadiness(by_metric["pass"]),
    )


def _all_tie(judged: Judged) -> bool:
    blocks = [block for each in judged.by_task.values() for block in each]
    return bool(blocks) and all(math.isclose(*block) for block in blocks)


def _unmatched(run_results: RunResults, sides: tuple[str, str]) -> list[Result]:
    """The scored trials of two arms that share no block."""
    subjects = dict.fromkeys(run_results.arms, subjects_left_out(run_results.record, sides))
    return [line for line in run_results.leaving_out(subjects).lines if line.arm in sides and line.is_scored]


def _basis(passes: Judged) -> Basis | None:
    return Basis(passes.blocks, *passes.means, passes.first_attempts) if passes.basis else None


def _overall(metric: str, verdict: Verdict, passes: Judgement, nothing_passed: bool) -> Verdict:
    if metric == "score":  # failing earns no score, and a second test must not add to the risk of a false verdict
        return "inconclusive" if (verdict, passes.verdict) == ("better", "worse") else verdict
    if passes.verdict == "worse":
        return "worse"
    may_have_lost = verdict == "better" and passes.verdict == "inconclusive" and (passes.difference or 0) < 0
    return "inconclusive" if nothing_passed or may_have_lost else verdict


def _steadiness(passes: Judged) -> Steadiness | None:
    tasks, by_task = list(passes.by_task), passes.by_task.values()
    split_blocks = [sum(ours != theirs for ours, theirs in blocks) for blocks in by_task if passes.forking < 1]
    found = noise(list(map(pair_of, by_task)), split_blocks)
    if not found:
        return None
    return Steadiness(
        always_better=sorted(tasks[index] for index in found.always_better),
        always_worse=sorted(tasks[index] for index in found.always_worse),
        unsteady=sorted(tasks[index] for index in {*found.candidate_unsteady, *found.baseline_unsteady}),
        flips=found.flips,
        noise_flips=found.noise_flips,
    )
