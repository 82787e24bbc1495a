"""Comparing each arm with the baseline."""

from statistics import fmean

from msgspec import Struct

from armrunner.analysis.fail_causes import Cause, commonest_cause
from armrunner.analysis.results import MEASURES, Match, RunResults, totals
from armrunner.stats.noise import noise
from armrunner.stats.pairs import mean_difference
from armrunner.stats.power import resolvable_gap, tasks_to_settle
from armrunner.stats.ratios import paired_ratio
from armrunner.stats.verdict import Judgement, Pair, Verdict, judge, judge_spending

_SMALL_RUN = 40


class Efficiency(Struct, frozen=True):
    """One measure's totals for an arm and the baseline, over the blocks in which both reported it, fails included."""

    arm_total: float
    baseline_total: float
    tasks: int
    blocks: int
    unmeasured: int
    """The further blocks, in which one of the two did not report it."""
    ratio: float | None
    """None where the baseline's total is zero."""
    low: float | None
    high: float | None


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
    tasks: int
    left_out: int
    """Blocks in which either arm ended in an error."""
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
    stopped_at: int | None
    resolvable_gap: float | None
    tasks_to_settle: int | None
    wins: list[str]
    losses: list[str]
    """Tasks that the arm passed less often than the baseline."""
    failed_by_both: list[str]
    """Tasks that neither ever passed."""
    efficiency: dict[str, Efficiency]
    steadiness: Steadiness | None


def compare_arms(run_results: RunResults) -> list[Comparison]:
    """A comparison for each arm but the baseline, the candidates first.

    The candidates share one risk of a false verdict, and the other arms another.
    """
    others = [arm for arm in run_results.arms if arm != run_results.baseline and arm not in run_results.candidates]
    return _compare_group(run_results, run_results.candidates) + _compare_group(run_results, others)


def pair_of(matches: list[Match]) -> Pair:
    return Pair(sum(ours.passed for ours, _ in matches), sum(theirs.passed for _, theirs in matches), len(matches))


def _compare_group(run_results: RunResults, arms: list[str]) -> list[Comparison]:
    settings = run_results.record.settings
    matched = [run_results.matches(arm) for arm in arms]
    watched = [run_results.early_stop_matches(arm) if settings.early_stop else [] for arm in arms]
    # A run that may stop early gets its final test only at the planned end.
    cut_short = settings.early_stop and len(run_results.latest) < run_results.record.planned_trials
    passes = judge(
        [[pair_of(matches) for matches in by_task.values()] for by_task in matched],
        sequential=settings.early_stop and settings.metric == "pass",
        cut_short=cut_short,
        watched=[[pair_of([match]) for match in matches] for matches in watched],
    )
    spendings: list[Judgement | None] = [None] * len(arms)
    if settings.metric != "pass":
        spendings[:] = judge_spending(
            [_totals_by_task(list(by_task.values()), settings.metric) for by_task in matched],
            sequential=settings.early_stop,
            cut_short=cut_short,
            watched=[_totals_by_task([[match] for match in matches], settings.metric) for matches in watched],
        )
    bases = [
        _basis([[match] for match in seen], first_attempts=True)
        if settings.metric == "pass" and (judgement.stopped_at or cut_short)
        else _basis(list(by_task.values()), first_attempts=False)
        for by_task, seen, judgement in zip(matched, watched, passes, strict=True)
    ]
    return [
        _comparison(run_results, len(arms), *each) for each in zip(arms, matched, passes, spendings, bases, strict=True)
    ]


def _comparison(
    run_results: RunResults,
    rivals: int,
    arm: str,
    by_task: dict[str, list[Match]],
    passes: Judgement,
    spending: Judgement | None,
    basis: Basis | None,
) -> Comparison:
    settings, judged = run_results.record.settings, run_results.gives_verdict
    pairs = {task: pair_of(matches) for task, matches in by_task.items()}
    sample, main = list(pairs.values()), spending or passes
    unsettled = judged and passes.verdict == "inconclusive"
    gap, more = _power(sample, rivals, settings.early_stop) if unsettled else (None, None)
    errors = {
        key[1:]
        for key, line in run_results.latest.items()
        if key[0] in (arm, run_results.baseline) and not line.is_scored
    }
    efficiency = {name: _efficiency(list(by_task.values()), name) for name in MEASURES}
    scored = [result for matches in by_task.values() for match in matches for result in match] or [
        line for line in run_results.latest.values() if line.arm in (arm, run_results.baseline) and line.is_scored
    ]
    nothing_passed = not any(result.passed for result in scored)
    return Comparison(
        arm=arm,
        baseline=run_results.baseline,
        candidate=arm in run_results.candidates,
        metric=settings.metric,
        tasks=passes.tasks,
        left_out=len(errors),
        difference=passes.difference,
        low=passes.low,
        high=passes.high,
        p=main.p if judged else None,
        verdict=main.verdict if judged else None,
        pass_p=passes.p if judged else None,
        pass_verdict=passes.verdict if judged else None,
        overall_verdict=_overall(main.verdict, passes, nothing_passed) if judged else None,
        basis=basis,
        nothing_passed=nothing_passed,
        cause=commonest_cause(scored),
        spending=spending if judged else None,
        stopped_at=main.stopped_at if judged else None,
        resolvable_gap=gap,
        tasks_to_settle=more,
        wins=sorted(task for task, pair in pairs.items() if pair.difference > 0),
        losses=sorted(task for task, pair in pairs.items() if pair.difference < 0),
        failed_by_both=sorted(task for task, pair in pairs.items() if not (pair.candidate or pair.baseline)),
        efficiency={name: each for name, each in efficiency.items() if each},
        steadiness=_steadiness(pairs),
    )


def _basis(tasks: list[list[Match]], *, first_attempts: bool) -> Basis | None:
    if not (pairs := [pair_of(matches) for matches in tasks]):
        return None
    return Basis(
        sum(pair.repeats for pair in pairs),
        fmean(pair.candidate / pair.repeats for pair in pairs),
        fmean(pair.baseline / pair.repeats for pair in pairs),
        first_attempts,
    )


def _overall(verdict: Verdict, passes: Judgement, nothing_passed: bool) -> Verdict:
    if passes.verdict == "worse":
        return "worse"
    may_have_lost = verdict == "better" and passes.verdict == "inconclusive" and (passes.difference or 0) < 0
    return "inconclusive" if nothing_passed or may_have_lost else verdict


def _totals_by_task(tasks: list[list[Match]], measure: str) -> list[tuple[float, float]]:
    return [pair for matches in tasks if (pair := totals(matches, measure))]


def _efficiency(tasks: list[list[Match]], measure: str) -> Efficiency | None:
    if not (pairs := _totals_by_task(tasks, measure)):
        return None
    measured = [totals([match], measure) is not None for matches in tasks for match in matches]
    ratio = paired_ratio(pairs)
    return Efficiency(
        sum(ours for ours, _ in pairs),
        sum(theirs for _, theirs in pairs),
        len(pairs),
        measured.count(True),
        measured.count(False),
        *((ratio.value, ratio.low, ratio.high) if ratio else (None, None, None)),
    )


def _power(sample: list[Pair], rivals: int, sequential: bool) -> tuple[float | None, int | None]:
    """The gap that a run of this size can see, and how many more tasks it would take to see the observed one."""
    repeats = round(sum(pair.repeats for pair in sample) / max(1, len(sample)))
    # With no difference seen there is no noise to go by, so the usual amount is assumed.
    seen = sample if any(pair.difference for pair in sample) else []

    def gap(more: int) -> float | None:
        return resolvable_gap(len(sample) + more, repeats, seen, comparisons=rivals, sequential=sequential)

    more = tasks_to_settle(sample, comparisons=rivals, sequential=sequential)
    # The two approximations part ways in small runs, where the more cautious one is nearer the truth.
    while more and len(sample) + more < _SMALL_RUN and (gap(more) or 1) > abs(mean_difference(sample)):
        more += 1
    return gap(0), more


def _steadiness(pairs: dict[str, Pair]) -> Steadiness | None:
    tasks, found = list(pairs), noise(list(pairs.values()))
    if not found:
        return None
    return Steadiness(
        always_better=sorted(tasks[index] for index in found.always_better),
        always_worse=sorted(tasks[index] for index in found.always_worse),
        unsteady=sorted(tasks[index] for index in {*found.candidate_unsteady, *found.baseline_unsteady}),
        flips=found.flips,
        noise_flips=found.noise_flips,
    )
