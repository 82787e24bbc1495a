"""One arm's pass rate, from each task's (passes, scored repeats)."""

import math
from collections.abc import Sequence
from statistics import fmean

import msgspec

from armrunner.stats.interval import sample_variance, wilson_interval


class Estimate(msgspec.Struct, frozen=True):
    """A fraction and its 95% interval."""

    value: float
    low: float
    high: float


def pass_rate(counts: Sequence[tuple[int, int]], *, by_block: bool = False) -> Estimate | None:
    """The mean of the tasks' pass fractions. Unscored tasks are left out; None if that is all of them.

    `by_block` gives the interval for these tasks alone, on which the trials are independent.
    """
    scored = [(passes, repeats) for passes, repeats in counts if repeats]
    if not scored:
        return None
    fractions = [passes / repeats for passes, repeats in scored]
    rate, variance, tasks = fmean(fractions), sample_variance(fractions), len(scored)
    # Repeats of a task are correlated: they are worth something between one trial and all of them.
    size, if_independent = float(tasks), tasks**2 / math.fsum(1 / repeats for _, repeats in scored)
    if by_block:
        size = if_independent
    elif variance:
        size = min(max(tasks * rate * (1 - rate) / variance, tasks), if_independent)
    interval = wilson_interval(rate, size)
    return Estimate(rate, interval.low, interval.high)


def pass_all_k(counts: Sequence[tuple[int, int]], k: int) -> float | None:
    """pass^k: the chance that k tries at a task all pass, over the tasks that have k scored repeats."""
    if k < 1:
        raise ValueError(f"k must be at least 1, not {k}")
    chances = [math.comb(passes, k) / math.comb(repeats, k) for passes, repeats in counts if repeats >= k]
    return fmean(chances) if chances else None
