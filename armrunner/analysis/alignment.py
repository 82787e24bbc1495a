"""Laying several arms' steps side by side, and finding where they part."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial
from itertools import takewhile, zip_longest
from operator import is_not

from msgspec import Struct

from armrunner.analysis.call_purposes import purpose_of, target_of
from armrunner.files.prefixes import common_prefix_length
from armrunner.grading.visible import contrasting_excerpts
from armrunner.store.transcript import Step

Row = list[Step | None]
"""A step of each arm, or None where it has no counterpart."""
_Likeness = Callable[[Step], Hashable]

_LIKENESSES: list[_Likeness] = [
    lambda step: (step.kind, step.tool, tuple(sorted(step.arguments.items()))),
    lambda step: (step.kind, purpose_of(step), target_of(step)),
    lambda step: (step.kind, purpose_of(step)),
    lambda step: step.kind,
]
"""Ways to match two steps, from the strictest to the loosest. Each pairs off what the earlier ones left."""
_MOST_COMPARISONS = 1_000_000


class FirstDifference(Struct, frozen=True):
    """The first tool call at which an arm differs from the first arm."""

    row: int
    reason: str
    excerpts: tuple[str, str] | None = None
    """The first arm's text and this arm's, around their first difference."""


def align(traces: list[list[Step]]) -> list[Row]:
    """The arms' steps in rows. Round by round, each arm is fitted to the rows that the arms before it made."""
    aligned: list[Row] = []
    for number in sorted({step.round for steps in traces for step in steps}):
        rows: list[Row] = []
        for column, steps in enumerate(traces):
            pairs = _fitted(rows, [step for step in steps if step.round == number])
            rows = [[*(row or [None] * column), step] for row, step in pairs]
        aligned += rows
    return aligned


def first_difference(rows: list[Row], column: int, *, whole: bool = True) -> FirstDifference | None:
    """Where the arm in `column` first differs from the first arm, or None.

    Unless both traces are `whole`, a missing call is not taken for something that the arm did.
    """
    for index, row in enumerate(rows):
        theirs, ours = (step if step and step.kind == "call" else None for step in (row[0], row[column]))
        if not whole and (theirs or ours) and not all(step and step.size is not None for step in (theirs, ours)):
            return FirstDifference(index, "one of the two traces is incomplete from here on")
        if theirs and ours:
            if difference := _difference(theirs, ours):
                return FirstDifference(index, *difference)
        elif theirs:
            return FirstDifference(index, f"it skips this call of {theirs.tool}")
        elif ours:
            return FirstDifference(index, f"it adds a call of {ours.tool}")
    return None


def is_shared(row: Row) -> bool:
    """Whether every arm did and got the same."""
    first, *others = row
    return first is not None and all(
        step is not None and (step.kind, step.children) == (first.kind, first.children) and not _difference(first, step)
        for step in others
    )


def _fitted(rows: list[Row], steps: list[Step]) -> Iterator[tuple[Row | None, Step | None]]:
    """Pair an arm's steps with the rows so far.

    They are matched with the first arm alone, so that a third cannot change where two part. What is left over may match
    other arms.
    """
    remaining = iter(rows)
    unmatched: list[Step] = []
    for row, step in _paired([row for row in rows if row[0]], steps, _LIKENESSES):
        if row and step:
            yield from _paired(list(takewhile(partial(is_not, row), remaining)), unmatched, _LIKENESSES)
            yield row, step
            unmatched = []
        elif step:
            unmatched.append(step)
    yield from _paired(list(remaining), unmatched, _LIKENESSES)


def _paired(
    rows: Sequence[Row], steps: Sequence[Step], likenesses: list[_Likeness]
) -> Iterator[tuple[Row | None, Step | None]]:
    if not (rows and steps and likenesses):
        yield from ((row, None) for row in rows)
        yield from ((None, step) for step in steps)
        return
    if len(rows) * len(steps) > _MOST_COMPARISONS:
        yield from zip_longest(rows, steps)
        return
    likeness, *looser = likenesses
    theirs, ours = [likeness(next(filter(None, row))) for row in rows], [likeness(step) for step in steps]
    head = common_prefix_length(theirs, ours)  # a longer match further on must not tear apart what began alike
    yield from zip(rows[:head], steps[:head], strict=True)
    rows, steps = rows[head:], steps[head:]
    matcher = SequenceMatcher(None, theirs[head:], ours[head:], autojunk=False)
    for tag, row_start, row_end, start, end in matcher.get_opcodes():
        some_rows, some_steps = rows[row_start:row_end], steps[start:end]
        yield from zip(some_rows, some_steps, strict=True) if tag == "equal" else _paired(some_rows, some_steps, looser)


def _difference(theirs: Step, ours: Step) -> tuple[str, tuple[str, str] | None] | None:
    """How two steps differ, in words and with excerpts. None if they do not."""
    if theirs.tool != ours.tool:
        return f"it calls {ours.tool} instead of {theirs.tool}", None
    for name in theirs.arguments | ours.arguments:
        if name not in theirs.arguments or name not in ours.arguments:
            return f"it {'adds' if name in ours.arguments else 'leaves out'} the argument {name}", None
        if theirs.arguments[name] != ours.arguments[name]:
            return f"the argument {name} differs", _excerpts(theirs.arguments[name], ours.arguments[name])
    if (theirs.size is None) != (ours.size is None):
        return "the same call has a result in only one of them", None
    excerpts = _excerpts(theirs.text, ours.text) if theirs.text != ours.text else None
    if theirs.error != ours.error:
        return f"the same call {'fails' if ours.error else 'succeeds'}", excerpts
    return ("the same call returns something else", excerpts) if excerpts else None


def _excerpts(theirs: str, ours: str) -> tuple[str, str]:
    return contrasting_excerpts(theirs.encode(errors="replace"), ours.encode(errors="replace"))
