"""How large a gap a run can see. These are approximations, for planning.

Where the block is the unit, each block counts here as a task with one repeat.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from armrunner.stats.interval import sample_variance
from armrunner.stats.noise import noise
from armrunner.stats.pairs import Pair, mean_difference, scored
from armrunner.stats.roots import boundary
from armrunner.stats.sequential import EARLY_ALPHA
from armrunner.stats.verdict import ALPHA

POWER = 0.8
ASSUMED_FLIP_RATE = 0.23
"""With no results to go by: the share of tasks on which two tries by the same arm disagree."""

_NORMAL = NormalDist()
_NO_GAP = 1e-9


def fewest_differing(*, comparisons: int = 1, sequential: bool = False) -> int:
    """The fewest differing tasks that can give a verdict, if they all favour the same arm."""
    return math.floor(math.log2(2 / _level(comparisons, sequential))) + 1


def resolvable_gap(
    tasks: int,
    repeats: int,
    pairs: Sequence[Pair] = (),
    *,
    forking: float = 1.0,
    comparisons: int = 1,
    sequential: bool = False,
) -> float | None:
    """The smallest true gap, as a fraction, that gets a verdict in 80% of runs of this size.

    The noise is that of `pairs`, or `ASSUMED_FLIP_RATE` without them, in the share of blocks that is `forking`.
    None where no result could give a verdict.
    """
    fewest = fewest_differing(comparisons=comparisons, sequential=sequential)
    if repeats < 1 or tasks < fewest:
        return None
    flip_rate, task_variance = _sources_of_variance(scored(pairs), forking)
    level = _level(comparisons, sequential)
    # The assumed noise and the gap both lie in the blocks that fork. Noise that was seen may have other causes.
    reached = 1.0 if pairs or not forking else forking

    def seen(gap: float) -> bool:
        # A gap falls on the tasks that can move: all of them if all are coin tosses, few if none is noisy.
        moving = min(1.0, 2 * flip_rate + gap)
        # An arm that moves towards always or never passing grows steadier.
        from_noise = flip_rate * max(0.0, 1 - 2 * (gap / reached) ** 2) / repeats
        mean_square = min(1.0, max(task_variance + from_noise + gap**2 / moving, gap / repeats))
        differing = min(moving + task_variance, mean_square * repeats, 1.0)
        enough_differ = _chance_of_at_least(fewest, tasks, differing) >= POWER
        return enough_differ and _has_power(tasks, gap, mean_square, 1 / repeats, level, reached)

    return boundary(seen, false_at=0.0, true_at=1.0, halvings=20)


def tasks_to_settle(pairs: Sequence[Pair], *, comparisons: int = 1, sequential: bool = False) -> int | None:
    """About how many more tasks give an inconclusive run an 80% chance of a verdict, if its gap is real.

    None where it saw no gap at all.
    """
    pairs = scored(pairs)
    if not (pairs and mean_difference(pairs)):
        return None
    return units_to_settle([pair.difference for pair in pairs], comparisons=comparisons, sequential=sequential)


def units_to_settle(differences: Sequence[float], *, comparisons: int = 1, sequential: bool = False) -> int | None:
    """The same, from each task's or block's difference in any amount."""
    largest = max(map(abs, differences), default=0.0)
    gap = abs(fmean(differences)) / largest if largest else 0.0
    if gap < _NO_GAP:
        return None
    sizes = [abs(d) / largest for d in differences if d]
    mean_square = math.fsum(size**2 for size in sizes) / len(differences)
    step, level = min(sizes), _level(comparisons, sequential)
    fewest = fewest_differing(comparisons=comparisons, sequential=sequential) * len(differences) / len(sizes)
    needed = boundary(
        lambda tasks: _has_power(tasks, gap, mean_square, step, level),
        false_at=fewest,
        true_at=fewest + 100 / gap**2,
        halvings=60,
    )
    return max(1, round(needed) - len(differences))


def resolvable_difference(
    differences: Sequence[float], *, comparisons: int = 1, sequential: bool = False
) -> float | None:
    """The smallest true mean difference that gets a verdict in 80% of runs with as many units and as much noise.

    None where the units are too few for any verdict, or show no noise to go by.
    """
    units = len(differences)
    if units < fewest_differing(comparisons=comparisons, sequential=sequential):
        return None
    if not (variance := sample_variance(differences)):
        return None
    level = _level(comparisons, sequential)
    deviations = boundary(
        lambda gap: _has_power(units, gap, 1 + gap**2, 0.0, level), false_at=0.0, true_at=10.0, halvings=24
    )
    return deviations * math.sqrt(variance)


def _level(comparisons: int, sequential: bool) -> float:
    return (ALPHA - EARLY_ALPHA if sequential else ALPHA) / comparisons


def _sources_of_variance(pairs: Sequence[Pair], forking: float) -> tuple[float, float]:
    """The variance of a task's difference: the part that repeats divide, and the part that they leave."""
    if len(pairs) < 2:
        return ASSUMED_FLIP_RATE * forking, 0.0
    variance = sample_variance([pair.difference for pair in pairs])
    dilution = fmean([1 / pair.repeats for pair in pairs])
    measured = noise(pairs)
    if measured is None:
        return variance, 0.0
    # The two parts must add up to the variance seen, or the gap would be overstated on average.
    flip_rate = min(forking * measured.noise_flips / measured.tasks, variance / dilution)
    return flip_rate, max(0.0, variance - flip_rate * dilution)


def _chance_of_at_least(count: int, tries: int, chance: float) -> float:
    return 1 - sum(math.comb(tries, i) * chance**i * (1 - chance) ** (tries - i) for i in range(count))


def _has_power(tasks: float, gap: float, mean_square: float, step: float, level: float, reached: float = 1.0) -> bool:
    """The normal approximation to the sign-flip test, for differences d that are multiples of `step`.

    There is a verdict when sum(d) passes a bar of z * sqrt(sum(d²)) + step / 2. The last term allows
    for the test's discreteness; a whole step proves too cautious in simulation. Only the share `reached`
    of the tasks can differ at all.
    """
    z = _NORMAL.inv_cdf(1 - level / 2)
    spread = math.sqrt(tasks * mean_square)
    # The bar rises and falls with the sum, so the margin between them varies less than the sum does.
    slope = z / (2 * spread)
    mean, square = gap / reached, mean_square / reached
    variance = max(0.0, square - mean**2)
    among_those = variance * ((1 - 2 * slope * mean) ** 2 + 2 * slope**2 * variance)
    margin_variance = tasks * reached * (among_those + (1 - reached) * (mean - slope * square) ** 2)
    return tasks * gap - (z * spread + step / 2) >= _NORMAL.inv_cdf(POWER) * math.sqrt(margin_variance)
