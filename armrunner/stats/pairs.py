"""Two arms' passes on the same tasks, and the difference between them."""

import math
from collections.abc import Sequence

import msgspec


class Pair(msgspec.Struct, frozen=True):
    """One task's passes, over the blocks in which both arms were scored."""

    candidate: int
    baseline: int
    repeats: int
    """The number of those blocks. A pair with none is ignored everywhere."""

    def __post_init__(self) -> None:
        if not (0 <= self.candidate <= self.repeats and 0 <= self.baseline <= self.repeats):
            raise ValueError(f"passes must lie between 0 and the number of repeats: {self}")

    @property
    def difference(self) -> float:
        """The candidate's pass fraction less the baseline's."""
        return (self.candidate - self.baseline) / self.repeats if self.repeats else 0.0


def scored(pairs: Sequence[Pair]) -> list[Pair]:
    return [pair for pair in pairs if pair.repeats]


def mean_difference(pairs: Sequence[Pair]) -> float:
    """The mean over one or more scored pairs, summed in whole numbers so that ties are exact."""
    denominator = math.lcm(*{pair.repeats for pair in pairs})
    leads = [(pair.candidate - pair.baseline) * (denominator // pair.repeats) for pair in pairs]
    return sum(leads) / (denominator * len(pairs))
