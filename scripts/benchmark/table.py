"""The Markdown table, and whether each target is met."""

from collections.abc import Iterable
from typing import NamedTuple

_COLUMNS = ("armrunner", "Floor", "Direct", "promptfoo", "Inspect", "Pi", "LiteLLM")


class Target(NamedTuple):
    figure: float
    limit: float
    unit: str

    def __str__(self) -> str:
        return f"at most {self.limit:.3g}{self.unit}"

    @property
    def result(self) -> str:
        return f"{rounded(self.figure)}{self.unit}: {'met' if self.figure <= self.limit else '**missed**'}"


class Row(NamedTuple):
    measure: str
    figures: dict[str, float]
    """By column."""
    target: Target | None = None


def times(figure: float, other: float, *, limit: float, of: str) -> Target:
    return Target(figure / other, limit, f"\N{MULTIPLICATION SIGN} {of}")


def rounded(figure: float) -> str:
    return f"{figure:,.0f}" if figure >= 99.95 else f"{figure:#.3g}"


def markdown(rows: Iterable[Row]) -> str:
    rows = list(rows)
    columns = sorted({column for row in rows for column in row.figures}, key=_COLUMNS.index)
    lines = [["Measure", *columns, "Target", "Result"], ["---", *("--:" for _ in columns), "---", "---"]]
    for measure, figures, target in rows:
        cells = [rounded(figures[column]) if column in figures else "" for column in columns]
        lines.append([measure, *cells, *((str(target), target.result) if target else ("", ""))])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
