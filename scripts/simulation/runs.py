"""Judging a simulated run as armrunner would, and checking the answer against the truth."""

from collections.abc import Iterable, Sequence

from armrunner.stats.rates import Estimate
from armrunner.stats.ratios import Ratio
from armrunner.stats.samples import Blocks
from armrunner.stats.sequential import Closeness
from armrunner.stats.verdict import Judgement, Method, Observed, judge

PASSES = Method("share")
SPENDING = Method("spending", less_is_better=True)


def at_the_end(tasks: Sequence[Blocks], method: Method) -> Judgement:
    return judge([Observed(tasks)], method)[0]


def with_the_early_stop(tasks: Iterable[Blocks], method: Method) -> Judgement:
    """The run ends at the look that settles it, or that puts it within the method's margin.

    Where the task is the unit, no task is drawn after that.
    """
    if method.by_block:
        tasks = list(tasks)
    evidence, stopped = method.evidence(), False
    closeness = None if method.margin is None else Closeness(method.margin)
    seen: list[Blocks] = []
    looks: list[Blocks] = []
    for blocks in zip(*tasks, strict=False) if method.by_block else tasks:
        seen.append(blocks)
        looks.append(blocks if method.by_block else blocks[:1])
        differences = method.differences(looks[-1])
        evidence.add(*differences)
        if closeness:
            closeness.add(*differences)
        if stopped := evidence.settled(1) or bool(closeness and closeness.settled):
            break
    if method.by_block:
        seen = [blocks[: len(looks)] if stopped else blocks for blocks in tasks]
    return judge([Observed(seen, looks)], method, sequential=True, cut_short=stopped, by_choice=stopped)[0]


def covers(result: Estimate | Judgement | Ratio | None, truth: float) -> bool:
    """A missing interval counts as a miss."""
    if result is None or result.low is None or result.high is None:
        return False
    return result.low <= truth <= result.high


def decided(judgement: Judgement) -> bool:
    return judgement.verdict != "inconclusive"
