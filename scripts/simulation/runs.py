"""Judging a simulated run as armrunner would, and checking the answer against the truth."""

from collections.abc import Iterable, Sequence

from armrunner.stats.rates import Estimate
from armrunner.stats.ratios import Ratio
from armrunner.stats.samples import Blocks
from armrunner.stats.verdict import Judgement, Method, Observed, judge

PASSES = Method("share")
SPENDING = Method("spending", less_is_better=True)


def at_the_end(tasks: Sequence[Blocks], method: Method) -> Judgement:
    return judge([Observed(tasks)], method)[0]


def with_the_early_stop(tasks: Iterable[Blocks], method: Method) -> Judgement:
    """The run ends at the look that settles it. Where the task is the unit, no task is drawn after that."""
    if method.by_block:
        tasks = list(tasks)
    evidence = method.evidence()
    seen: list[Blocks] = []
    looks: list[Blocks] = []
    for blocks in zip(*tasks, strict=False) if method.by_block else tasks:
        seen.append(blocks)
        looks.append(blocks if method.by_block else blocks[:1])
        evidence.add(*method.differences(looks[-1]))
        if evidence.settled(1):
            break
    if method.by_block:
        seen = [blocks[: len(looks)] if evidence.settled(1) else blocks for blocks in tasks]
    return judge([Observed(seen, looks)], method, sequential=True)[0]


def covers(result: Estimate | Judgement | Ratio | None, truth: float) -> bool:
    """A missing interval counts as a miss."""
    if result is None or result.low is None or result.high is None:
        return False
    return result.low <= truth <= result.high


def decided(judgement: Judgement) -> bool:
    return judgement.verdict != "inconclusive"
