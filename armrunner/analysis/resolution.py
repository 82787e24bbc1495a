"""What an inconclusive run could have seen, and how large a run would settle it."""

import math
from typing import NamedTuple

from armrunner.analysis.verdicts import Judged
from armrunner.stats.pairs import Pair, mean_difference
from armrunner.stats.power import (
    fewest_differing,
    resolvable_difference,
    resolvable_gap,
    tasks_to_settle,
    units_to_settle,
)
from armrunner.stats.samples import Blocks, sample_of
from armrunner.stats.verdict import Judgement

_SMALL_RUN = 40


class Resolution(NamedTuple):
    gap: float | None = None
    """The smallest true difference that a run of this size finds 80% of the time."""
    more_tasks: int | None = None
    repeats: int | None = None
    """The `--repeat` of a new run, in place of more tasks where the block is the unit."""


def pair_of(passes: Blocks) -> Pair:
    return Pair(round(sum(ours for ours, _ in passes)), round(sum(theirs for _, theirs in passes)), len(passes))


def resolution_of(judged: Judged, *, early_stop: bool) -> Resolution:
    """For passes, the score or a counter. It is empty where there was a verdict."""
    tasks, method = list(judged.by_task.values()), judged.metric.method
    if judged.judgement.verdict != "inconclusive" or not tasks:
        return Resolution()
    if judged.metric.name == "pass":
        units = [[block] for blocks in tasks for block in blocks] if method.by_block else tasks
        gap, more = _for_passes([pair_of(unit) for unit in units], judged.forking, judged.rivals, early_stop)
    else:
        sample = sample_of(tasks, method.scale, by_block=method.by_block)
        strict = judged.sequential or sample.rarely_ties  # either holds the final test to 4%
        gap = resolvable_difference(sample.differences, comparisons=judged.rivals, sequential=strict)
        gap = min(gap, 1.0) if gap and method.scale == "share" else gap
        more = units_to_settle(sample.differences, comparisons=judged.rivals, sequential=strict)
    if method.by_block:
        return Resolution(gap, repeats=more and repeats_for(sum(map(len, tasks)) + more, len(tasks)))
    return Resolution(gap, more_tasks=more)


def resolution_of_spending(spending: Judgement, blocks: int | None) -> Resolution:
    """For cost or tokens. `blocks` is given where the block is the unit."""
    if spending.low is None or spending.high is None:
        return Resolution()
    # 80% power takes a gap of 2.8 standard errors, and a 95% interval is 3.92 of them wide.
    gap = (spending.high - spending.low) * 2.8 / 3.92
    if not (spending.difference and gap):
        return Resolution(gap)
    units = blocks or spending.tasks
    needed = max(fewest_differing(), round(units * (gap / spending.difference) ** 2), units + 1)
    return Resolution(gap, repeats=repeats_for(needed, spending.tasks)) if blocks else Resolution(gap, needed - units)


def repeats_for(blocks: int, tasks: int) -> int:
    return math.ceil(blocks / tasks)


def _for_passes(sample: list[Pair], forking: float, rivals: int, sequential: bool) -> tuple[float | None, int | None]:
    """The gap that a run of this size can see, and how many more units it would take to see the observed one."""
    repeats = round(sum(pair.repeats for pair in sample) / len(sample))
    # With no difference seen there is no noise to go by, so the usual amount is assumed wherever the arms forked.
    seen = sample if any(pair.difference for pair in sample) else []

    def gap(more: int) -> float | None:
        return resolvable_gap(
            len(sample) + more, repeats, seen, forking=forking, comparisons=rivals, sequential=sequential
        )

    more = tasks_to_settle(sample, comparisons=rivals, sequential=sequential)
    # The two approximations part ways in small runs, where the more cautious one is nearer the truth.
    while more and len(sample) + more < _SMALL_RUN and (gap(more) or 1) > abs(mean_difference(sample)):
        more += 1
    return gap(0), more
