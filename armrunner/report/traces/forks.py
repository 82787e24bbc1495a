"""A fork's mark among the aligned traces."""

from msgspec import Struct

from armrunner.analysis.alignment import Row
from armrunner.analysis.forks import Fork
from armrunner.report.fork_causes import noise_of, place_of, quoted
from armrunner.report.formatting import printable


class ForkMark(Struct, frozen=True):
    row: int
    """The row that it stands above. It may be the one after the last."""
    reason: str
    excerpts: tuple[str, str] | None


def mark_of(fork: Fork, rows: list[Row], column: int) -> ForkMark:
    """The mark for the fork of the arm in `column` from the first arm."""
    cause = fork.cause
    noise = f". That is likely noise, as {noise_of(cause)}" if cause.noise else ""
    return ForkMark(_row_of(fork, rows, column), place_of(cause, printable) + noise, quoted(cause))


def _row_of(fork: Fork, rows: list[Row], column: int) -> int:
    """That of the tool call whose result is the cause, or else of the first step on either side after the fork."""
    sides = [(side, number) for side, number in zip((0, column), fork.calls, strict=True) if number]
    found = [_row_on_one_side(fork, rows, side, number) for side, number in sides]
    return min(found[-1:] if fork.cause.kind == "result" else found, default=len(rows))


def _row_on_one_side(fork: Fork, rows: list[Row], side: int, number: int) -> int:
    steps = [(index, step) for index, row in enumerate(rows) if (step := row[side])]
    # The order of a trace's lines gives only the earliest place, as some agents tell of their steps at the end.
    earliest = next((index for index, step in steps if step.model_call >= number), len(rows))
    calls = [(index, step) for index, step in steps if step.kind == "call"]
    named = [index for index, step in calls if fork.result_id and f"__{step.id}".endswith(f"__{fork.result_id}")]
    named = [index for index in named if index < earliest][-1:] or named[:1]  # ids can repeat
    if fork.cause.kind != "result":
        return max([earliest, *(index + 1 for index in named)])
    return (named or [index for index, _ in calls if index < earliest][-1:] or [earliest])[0]
