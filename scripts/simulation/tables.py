"""Repeating an experiment, and printing its figures beside their targets."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Row:
    """A figure's label, and its target if it has one."""

    label: str
    at_least: float = -math.inf
    at_most: float = math.inf
    scale: int = 100

    @property
    def target(self) -> str:
        limits = [("≥", self.at_least), ("≤", self.at_most)]
        return ", ".join(f"{sign} {limit:g}" for sign, limit in limits if math.isfinite(limit))


Observations = Iterator[tuple[Row, float]]
"""What one simulated run adds to each row. A table shows the means."""


@dataclass
class Simulation:
    seed: int
    runs: int
    only: str = ""
    """Part of the title of each table to print."""
    missed: int = 0

    def table(
        self,
        title: str,
        experiment: Callable[[random.Random, T], Observations],
        columns: dict[str, T],
        share: float = 1.0,
        *,
        sideways: bool = False,
    ) -> None:
        """Print one table, from `share` of the usual number of runs a column. `sideways` prints columns as rows."""
        if self.only.lower() not in title.lower():
            return
        runs = max(1, round(self.runs * share))
        cells: dict[str, dict[str, str]] = defaultdict(dict)
        targets: dict[str, dict[str, str]] = defaultdict(dict)
        for column, setting in columns.items():
            # A stream for each column, so that changing one experiment leaves the others' figures alone.
            rng = random.Random(f"{self.seed} {experiment.__name__} {column}")
            observed: dict[Row, list[float]] = defaultdict(list)
            for _ in range(runs):
                for row, value in experiment(rng, setting):
                    observed[row].append(value)
            for row, values in observed.items():
                cells[row.label][column] = self._cell(row, values)
                if row.target:
                    targets[row.label][column] = row.target
        lines = [[f"{title}, {runs:,} runs a {'row' if sideways else 'column'}", *columns, "Target"]]
        for label, by_column in cells.items():
            figures = [by_column.get(column, "") for column in columns]
            lines.append([label, *figures, describe_targets(targets[label], len(by_column))])
        head, *body = zip(*lines, strict=True) if sideways else lines
        print(f"| {' | '.join(head)} |", "|---" * len(head) + "|", sep="\n")
        print(*(f"| {' | '.join(line)} |" for line in body), "", sep="\n", flush=True)

    def _cell(self, row: Row, values: Sequence[float]) -> str:
        figure = row.scale * math.fsum(values) / len(values)
        if row.at_least <= figure <= row.at_most:
            return f"{figure:.1f}"
        self.missed += 1
        return f"**{figure:.2f} (missed)**"


def describe_targets(by_column: dict[str, str], columns: int) -> str:
    if len(by_column) == columns and len(set(by_column.values())) == 1:
        return next(iter(by_column.values()))
    return "; ".join(f"{target} at {column}" for column, target in by_column.items())
