"""From two arms' amounts, block by block, to the differences that are tested."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

import msgspec

from armrunner.stats.breakage import breakage_interval
from armrunner.stats.interval import Interval, t_interval
from armrunner.stats.sequential import spending_difference
from armrunner.stats.signflip import round_to_steps

Scale = Literal["share", "spending", "count"]
"""A share lies between 0 and 1, as passes and scores do. Spending is compared in proportion, a count as it is."""
Amounts = tuple[float, float]
"""The candidate's amount and the baseline's, in one block."""
Blocks = Sequence[Amounts]

_GRAINS = 720_720_000
"""Shares are counted in so many parts. Every number up to 16 divides it, so thirds and sevenths tie exactly."""
_WHOLE_RANGE = Interval(-1.0, 1.0)
_UNBOUNDED = Interval(-math.inf, math.inf)


class Sample(msgspec.Struct, frozen=True):
    """One candidate's differences, one for each unit, and what a test at the planned end needs of them."""

    tasks: int
    differences: list[float]
    whole_differences: list[int]
    mean: float
    interval: Interval
    rarely_ties: bool


def difference_of(blocks: Blocks, scale: Scale) -> float:
    """The candidate's lead over one or more blocks of a task."""
    ours, theirs = _totals(blocks)
    if scale == "spending":
        return spending_difference(ours, theirs)
    if scale == "share":
        return round((ours - theirs) * _GRAINS) / (_GRAINS * len(blocks))
    return 0.0 if math.isclose(ours, theirs, rel_tol=1e-12) else (ours - theirs) / len(blocks)


def sample_of(tasks: Sequence[Blocks], scale: Scale, *, by_block: bool = False, coupled: bool = False) -> Sample:
    """The sample from each task's blocks. Every task weighs the same, also where the block is the unit.

    `coupled` says that some blocks did not fork, so that spending may differ in only a few.
    """
    tasks = [blocks for blocks in tasks if blocks]
    if not tasks:
        return Sample(0, [], [], 0.0, _WHOLE_RANGE, rarely_ties=False)
    # Each unit, with the number of blocks that its task has.
    units: list[tuple[Blocks, int]] = [(blocks, len(blocks)) for blocks in tasks]
    if by_block:
        units = [([block], len(blocks)) for blocks in tasks for block in blocks]
    weights = [len(units) * len(unit) / (len(tasks) * k) for unit, k in units]
    differences = [difference_of(unit, scale) * weight for (unit, _), weight in zip(units, weights, strict=True)]
    if scale == "share":
        repeats = math.lcm(*{k for _, k in units})
        whole = [_lead_in_grains(unit) * (repeats // k) for unit, k in units]
        mean = sum(whole) / (_GRAINS * repeats * len(tasks))
        fractional = any(0 < ours < 1 or 0 < theirs < 1 for blocks in tasks for ours, theirs in blocks)
        interval = _share_interval(differences, [unit for unit, _ in units], max(weights))
        return Sample(len(tasks), differences, whole, mean, interval, rarely_ties=fractional)
    interval = _spending_interval(differences, coupled) if scale == "spending" else _count_interval(differences)
    return Sample(len(tasks), differences, round_to_steps(differences), fmean(differences), interval, rarely_ties=True)


def _totals(blocks: Blocks) -> Amounts:
    if len(blocks) == 1:
        return blocks[0]
    return math.fsum([ours for ours, _ in blocks]), math.fsum([theirs for _, theirs in blocks])


def _lead_in_grains(blocks: Blocks) -> int:
    ours, theirs = _totals(blocks)
    return round((ours - theirs) * _GRAINS)


def _share_interval(differences: list[float], units: list[Blocks], largest: float) -> Interval:
    """A paired t interval with one made-up win and one made-up loss, widened to allow for unseen breakage."""
    # If no arm ever wavers, the next task to differ will do so on every repeat, not on one.
    flip = fmean([1 / len(unit) for unit in units]) if any(len(set(unit)) > 1 for unit in units) else 1.0
    usual, rare = t_interval([*differences, flip, -flip]), breakage_interval(differences, largest)
    return Interval(max(min(usual.low, rare.low), -1.0), min(max(usual.high, rare.high), 1.0))


def _spending_interval(differences: list[float], coupled: bool) -> Interval:
    if len(differences) < 2:
        return _WHOLE_RANGE
    return _count_interval(differences) if coupled else t_interval(differences)


def _count_interval(differences: list[float]) -> Interval:
    """As for shares. Counts have no bound and a long tail, so the made-up pair is as large as any difference seen."""
    if len(differences) < 2:
        return _UNBOUNDED
    flip = max(map(abs, differences)) or 1.0
    return t_interval([*differences, flip, -flip])
