"""Evidence that may be looked at after every task.

Each of a fixed set of bettors stakes a share of their wealth on the sign of the next task's difference. If
the arms are the same no bet gains on average, so the chance that the mean wealth ever reaches W is at
most 1/W, however often one looks.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from armrunner.stats.interval import CONFIDENCE, Interval
from armrunner.stats.roots import boundary

EARLY_ALPHA = 0.01
"""The part of the 5% risk of a false verdict that stopping early uses. The final test has the rest."""

_STAKES = tuple(tenths / 10 for tenths in range(1, 10))
_BETS = _STAKES + tuple(-stake for stake in _STAKES)


class Evidence:
    """The running evidence that one candidate differs from the baseline.

    Add each task once, in scheduled order: the order of finishing depends on the outcome.
    """

    def __init__(self, *, bounded: bool = True) -> None:
        """Differences that are not `bounded` by -1 and 1 are taken as shares of the largest so far.

        That scale looks at no sign, so no bet gains by it.
        """
        self._bounded = bounded
        self._scale = 1.0 if bounded else 0.0
        self._log_wealth = [0.0] * len(_BETS)
        self._log_peak = 0.0
        self.lead = 0.0
        """The sum of the differences as they were bet on."""

    def add(self, *differences: float) -> None:
        """Take in the differences, and only then look at the evidence."""
        if not self._bounded:
            self._scale = max([self._scale, *map(abs, differences)])
        for d in differences:
            if not -self._scale <= d <= self._scale:
                raise ValueError(f"a task's difference must lie between -1 and 1, not {d}")
        for share in (d / self._scale for d in differences if d):
            self.lead += share
            self._log_wealth = [
                wealth + math.log1p(bet * share) for wealth, bet in zip(self._log_wealth, _BETS, strict=True)
            ]
        if any(differences):
            self._log_peak = max(self._log_peak, _log_sum(self._log_wealth) - math.log(len(_BETS)))

    def p(self, comparisons: int) -> float:
        """A p-value that is valid whenever it is read, corrected for the number of candidates."""
        return min(1.0, comparisons * math.exp(-self._log_peak))

    def settled(self, comparisons: int) -> bool:
        """Whether the verdict is safe. Once true, it stays true."""
        return self.p(comparisons) <= EARLY_ALPHA


class Closeness:
    """The running evidence that the mean difference lies within `margin` of zero, for differences from -1 to 1.

    These are the bets of `confidence_sequence` against the two means at the margin. Each is held to `EARLY_ALPHA`.
    """

    def __init__(self, margin: float) -> None:
        self._margin = margin
        self._counts: Counter[float] = Counter()
        self.settled = False
        """Once true, it stays true."""

    def add(self, *differences: float) -> None:
        """Take in the differences, and only then look at the evidence."""
        if self.settled:
            return
        self._counts.update(differences)
        self.settled = all(
            _log_wealth([(side * d, count) for d, count in self._counts.items()], -self._margin)
            >= math.log(len(_STAKES) / EARLY_ALPHA)
            for side in (1, -1)
        )


def spending_difference(candidate: float, baseline: float) -> float:
    """One task's difference in cost or tokens, from -1 to 1. Negative where the candidate spent less."""
    if not (0 <= candidate < math.inf and 0 <= baseline < math.inf):
        raise ValueError(f"spending must be finite and not negative, not {candidate} and {baseline}")
    return (candidate - baseline) / (candidate + baseline) if candidate or baseline else 0.0


def confidence_sequence(differences: Sequence[float]) -> Interval:
    """A 95% interval for the mean difference that holds wherever the run stopped."""
    if not differences:
        return Interval(-1.0, 1.0)
    return Interval(_lower_bound(differences), -_lower_bound([-d for d in differences]))


def _lower_bound(differences: Sequence[float]) -> float:
    """The highest mean that the bets on "it is higher" rule out."""
    counts = Counter(differences).items()
    # Bets the other way hold next to nothing here; counting them as nothing makes the search monotone.
    log_needed = math.log(len(_BETS) / (1 - CONFIDENCE))

    def ruled_out(mean: float) -> bool:
        return _log_wealth(counts, mean) >= log_needed

    return boundary(ruled_out, false_at=fmean(differences), true_at=-1.0, halvings=18)


def _log_wealth(counts: Iterable[tuple[float, int]], mean: float) -> float:
    """Of all the bets that the true mean is above `mean`, given how often each difference was seen."""
    payoffs = [((d - mean) / (1 + abs(mean)), count) for d, count in counts]
    return _log_sum([sum([count * math.log1p(stake * payoff) for payoff, count in payoffs]) for stake in _STAKES])


def _log_sum(logs: Sequence[float]) -> float:
    largest = max(logs)
    return largest + math.log(sum([math.exp(log - largest) for log in logs]))
