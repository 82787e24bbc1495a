"""An interval for a bounded mean that allows for rare, large differences which a run happened to miss.

A t interval goes by the noise that it saw, and coupled arms leave next to none. This is Gaffke's bound instead: a
quantile of the mean under uniformly random weights, with one more value at the far end of the range. For values of
two kinds that is Clopper and Pearson's bound, and for n zeros it is about 3 / n.
"""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

from armrunner.stats.interval import Interval

_Z = NormalDist().inv_cdf(0.96)
"""Each end risks 4%, which leaves a gate 1% for an early stop."""


def breakage_interval(differences: Sequence[float], largest: float = 1.0) -> Interval:
    """For one or more differences, none of which could have exceeded `largest` in size."""
    return Interval(-_upper_bound([*(-d for d in differences), largest]), _upper_bound([*differences, largest]))


def _upper_bound(values: Sequence[float]) -> float:
    """The quantile, from the weighted mean's first three moments by Wilson and Hilferty's approximation."""
    mean, size = fmean(values), len(values)
    deviation = math.sqrt(fmean([(value - mean) ** 2 for value in values]) / (size + 1))
    if not deviation:
        return mean
    skew = 2 * fmean([(value - mean) ** 3 for value in values]) / ((size + 1) * (size + 2) * deviation**3)
    # This is 2 / skew * ((1 + skew * root) ** 3 - 1), multiplied out so that it holds without any skew.
    root = _Z / 6 - skew / 36
    return mean + deviation * 2 * root * (3 + 3 * skew * root + (skew * root) ** 2)
