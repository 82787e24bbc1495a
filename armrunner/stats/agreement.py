"""How far two series of yes-or-no decisions agree."""

from collections.abc import Sequence
from typing import NamedTuple


class Agreement(NamedTuple):
    pairs: int
    same: int
    first_yes: int
    second_yes: int

    @classmethod
    def of(cls, pairs: Sequence[tuple[bool, bool]]) -> "Agreement":
        same = sum(first == second for first, second in pairs)
        return cls(len(pairs), same, sum(first for first, _ in pairs), sum(second for _, second in pairs))

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa: 1 for full agreement, 0 for that of chance. None where both always gave the same decision."""
        total = self.pairs
        by_chance = self.first_yes * self.second_yes + (total - self.first_yes) * (total - self.second_yes)
        return None if by_chance == total**2 else (self.same * total - by_chance) / (total**2 - by_chance)
