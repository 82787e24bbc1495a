"""Simulated blocks whose arms share one outcome unless they fork."""

import random
from collections.abc import Iterator
from typing import NamedTuple

from armrunner.stats.samples import Amounts
from scripts.simulation.worlds import BASELINE_RATE, DIFFICULTY_SD, chance, skill_for

DRIFT = -0.1
"""What the model has lost in pass rate since a recording that has drifted."""


class Block(NamedTuple):
    passes: Amounts
    forked: bool


class World(NamedTuple):
    reach: float
    """The share of blocks that reach the change."""
    gap: float = 0.0
    """The true difference over all blocks. It comes wholly from those."""
    drift: float = 0.0
    """The live model's pass rate less that of the recorded one, which decides every block that does not fork."""
    coupled: bool = True
    by_task: bool = False
    """A task reaches the change in all its blocks or in none. Otherwise each block does so by chance."""
    careless: bool = False
    """The baseline keeps its recorded outcome past the fork, which armrunner never allows."""

    def tasks(self, rng: random.Random, tasks: int, repeats: int) -> Iterator[list[Block]]:
        live = BASELINE_RATE + self.drift
        skills = [skill_for(rate) for rate in (BASELINE_RATE, live + self.gap / self.reach, live)]
        for _ in range(tasks):
            difficulty = rng.gauss(0, DIFFICULTY_SD)
            chances = [chance(skill - difficulty) for skill in skills]
            reach = float(rng.random() < self.reach) if self.by_task else self.reach
            yield [self._block(rng, reach, *chances) for _ in range(repeats)]

    def _block(self, rng: random.Random, reach: float, recorded: float, ours: float, theirs: float) -> Block:
        if rng.random() >= reach:
            if self.coupled:
                shared = float(rng.random() < recorded)
                return Block((shared, shared), forked=False)
            ours = theirs
        baseline = recorded if self.careless else theirs
        return Block((float(rng.random() < ours), float(rng.random() < baseline)), forked=True)


def passes_of(tasks: Iterator[list[Block]]) -> list[list[Amounts]]:
    return [[block.passes for block in blocks] for blocks in tasks]
