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
    """That of the tool call whose result is the cause, or else of the first step that follows the fork."""
    theirs, ours = fork.calls
    side, number = (column, ours) if ours else (0, theirs)
    if not number:
        return len(rows)
    steps = [(index, step) for index, row in enumerate(rows) if (step := row[side])]
    if fork.cause.kind == "result":
        # An agent's output may be read a moment after its next request has come.
        calls = [(index, step) for index, step in steps if step.kind == "call" and step.model_call <= number]
        earlier = [(index, step) for index, step in calls if step.model_call < number]
        # Some agents print other ids than they send.
        latest = [(index, step) for index, step in earlier if step.model_call == earlier[-1][1].model_call]
        by_id = [index for index, step in calls if step.id == fork.result_id]
        differing = [index for index, step in latest if (other := rows[index][0]) is None or other.text != step.text]
        if found := by_id[-1:] or differing or [index for index, _ in latest]:
            return found[0]
    return next((index for index, step in steps if step.model_call >= number), len(rows))
