"""How much one arm used for each unit that the other did: cost, tokens, time, calls or errors."""

import math
from collections.abc import Sequence
from statistics import fmean

import msgspec

from armrunner.stats.interval import sample_variance, t_critical


class Ratio(msgspec.Struct, frozen=True):
    """The candidate's total over the baseline's, and its 95% interval."""

    value: float
    low: float | None
    """None, like `high`, unless each arm's total comes from at least two tasks, and coupled arms differ on one."""
    high: float | None


def paired_ratio(pairs: Sequence[tuple[float, float]], *, coupled: bool = False) -> Ratio | None:
    """The ratio of totals over each task's (candidate, baseline), with a jackknife on the log scale.

    None where the baseline's total is zero, whatever the candidate's: show the two totals instead.
    `coupled` says that some blocks did not fork, so that the arms may differ on only a few tasks.
    """
    candidate_total = math.fsum(candidate for candidate, _ in pairs)
    baseline_total = math.fsum(baseline for _, baseline in pairs)
    if not baseline_total:
        return None
    value = candidate_total / baseline_total
    without_each = [(candidate_total - candidate, baseline_total - baseline) for candidate, baseline in pairs]
    if not all(candidate > 0 and baseline > 0 for candidate, baseline in without_each):
        return Ratio(value, None, None)
    logs = [math.log(candidate / baseline) for candidate, baseline in without_each]
    if coupled:
        # A few differences show too little of their spread, so the largest is made up again, once each way.
        if not (largest := max(abs(log - math.log(value)) for log in logs)):
            return Ratio(value, None, None)
        largest = max(largest, _on_a_usual_task(pairs))
        logs += [math.log(value) - largest, math.log(value) + largest]
    variance = sample_variance(logs)
    if not variance:
        return Ratio(value, value, value)
    error = (len(logs) - 1) * math.sqrt(variance / len(logs))
    factor = math.exp(t_critical(_degrees_of_freedom(logs)) * error)
    return Ratio(value, value / factor, value * factor)


def _on_a_usual_task(pairs: Sequence[tuple[float, float]]) -> float:
    """How far the largest relative change would move the ratio on a task of usual cost, and not a cheap one."""
    sizes = [candidate + baseline for candidate, baseline in pairs]
    change = max(
        2 * abs(candidate - baseline) / (candidate + baseline) for candidate, baseline in pairs if candidate or baseline
    )
    return change * math.fsum(size**2 for size in sizes) / math.fsum(sizes) ** 2


def _degrees_of_freedom(values: Sequence[float]) -> int:
    """Satterthwaite's, from the kurtosis: a variance that rests on a few dear tasks is itself uncertain."""
    mean, size = fmean(values), len(values)
    squares = [(value - mean) ** 2 for value in values]
    excess_kurtosis = fmean([square**2 for square in squares]) / fmean(squares) ** 2 - 3
    return round(2 / (2 / (size - 1) + max(0.0, excess_kurtosis) / size))
