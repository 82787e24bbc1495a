"""An arm against the baseline in the score, in a counter, or in a measure of spending."""

from msgspec import Struct

from armrunner.analysis.coupling import is_unforked
from armrunner.analysis.metrics import Metric, ran_to_the_end
from armrunner.analysis.resolution import Resolution, resolution_of
from armrunner.analysis.results import Match
from armrunner.analysis.verdicts import Judged
from armrunner.stats.ratios import paired_ratio
from armrunner.stats.samples import difference_of
from armrunner.stats.verdict import Verdict


class MeanDifference(Struct, frozen=True, kw_only=True):
    """The two arms' means for a trial, over the blocks in which both have a figure. Every task weighs the same."""

    arm_mean: float
    baseline_mean: float
    difference: float
    low: float | None
    """None, like `high`, where too little was seen to bound a counter."""
    high: float | None
    p: float | None
    """None, like `verdict`, unless this is the run's metric and the run gives a verdict."""
    verdict: Verdict | None
    tasks: int
    blocks: int
    unmeasured: int
    """The further blocks, in which one of the two has no figure."""
    wins: list[str]
    losses: list[str]
    """Tasks on which the arm's mean is the worse one."""
    resolvable_gap: float | None
    tasks_to_settle: int | None
    repeats_to_settle: int | None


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


def mean_difference_of(judged: Judged, matches: list[Match], *, tested: bool) -> MeanDifference | None:
    judgement, method = judged.judgement, judged.metric.method
    if judgement.difference is None:
        return None
    sign = -1 if method.less_is_better else 1
    gains = {task: sign * difference_of(blocks, method.scale) for task, blocks in judged.by_task.items()}
    resolution = resolution_of(judged, early_stop=judged.sequential) if tested else Resolution()
    measurable = len(matches) if method.scale == "share" else sum(map(ran_to_the_end, matches))
    arm_mean, baseline_mean = judged.means
    return MeanDifference(
        arm_mean=arm_mean,
        baseline_mean=baseline_mean,
        difference=judgement.difference,
        low=judgement.low,
        high=judgement.high,
        p=judgement.p if tested else None,
        verdict=judgement.verdict if tested else None,
        tasks=judgement.tasks,
        blocks=judged.blocks,
        unmeasured=measurable - sum(map(len, judged.by_task.values())),
        wins=sorted(task for task, gain in gains.items() if gain > 0),
        losses=sorted(task for task, gain in gains.items() if gain < 0),
        resolvable_gap=resolution.gap,
        tasks_to_settle=resolution.more_tasks,
        repeats_to_settle=resolution.repeats,
    )


def efficiency_of(tasks: list[list[Match]], measure: Metric) -> Efficiency | None:
    if not (measured := [amounts for matches in tasks if (amounts := measure.amounts(matches))]):
        return None
    totals = [(sum(ours for ours, _ in blocks), sum(theirs for _, theirs in blocks)) for blocks in measured]
    blocks = [block for each in measured for block in each]
    coupled = any(is_unforked(match) for matches in tasks for match in matches)
    ratio = paired_ratio(blocks if measure.method.by_block else totals, coupled=coupled)
    return Efficiency(
        sum(ours for ours, _ in totals),
        sum(theirs for _, theirs in totals),
        len(totals),
        len(blocks),
        sum(ran_to_the_end(match) for matches in tasks for match in matches) - len(blocks),
        *((ratio.value, ratio.low, ratio.high) if ratio else (None, None, None)),
    )
