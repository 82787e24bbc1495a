"""The diff between what a trial left and what was expected, with every difference made visible."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from armrunner.files.prefixes import common_ends
from armrunner.files.tree import Changes, Entry, with_changes
from armrunner.grading.tree import Difference, compare_tree
from armrunner.grading.visible import visible
from armrunner.tasks.task import Task

LEGEND = "→ tab, · space, «CR» «LF» line ends, «\\u200b» any other character that could be missed"
_CONTEXT = 2
_WINDOW = 1500
"""Lines compared from the first difference on: matching takes quadratic time at worst."""
_LARGEST_FILE = 10e6
_MARGIN = 120
"""Characters shown on either side of a change."""
_LONGEST_CHANGE = 600
_LONGEST_LOOKALIKE = 3
_MARKS = {"\t": "→", "\r": "«CR»", "\n": "«LF»"}
_UNUSUAL = re.compile(r"[^ -~]")


class Line(Struct, frozen=True, array_like=True):
    sign: Literal[" ", "-", "+", "gap"]
    """`-` is expected but absent, `+` is there but not expected."""
    number: int = 0
    before: str = ""
    changed: str = ""
    after: str = ""


class FileDiff(Struct, frozen=True):
    path: str
    kind: str
    lines: list[Line] = []
    note: str = ""


class Diff(Struct, frozen=True):
    against: str
    files: list[FileDiff]
    more_files: int


def diff_of(task: Task, changes: Changes, *, drifted: bool, most_files: int | None, most_lines: int | None) -> Diff:
    """A trial's changes against the expected files.

    A task that compares no files is shown against its known solution, or else its start.
    """
    reference = task.drift.reference if drifted and task.drift else task.reference
    against = "the expected files"
    if task.compare == "off":
        against = "the starting files" if reference is None else "a known solution, which is not graded"
    start = with_changes(task.workspace, task.uncommitted or {})
    compared = replace(task, reference=reference, compare="text" if task.compare == "text" else "exact")
    differences = compare_tree(compared, start, changes)
    expected, actual = (start | side for side in (reference or {}, changes))
    files = [
        FileDiff(visible(each.path), "changed", note="The run folder does not hold the repository's version.")
        if task.repository and not (each.path in expected and each.path in actual)
        else _file_diff(each, expected.get(each.path), actual.get(each.path), most_lines)
        for each in differences[:most_files]
    ]
    return Diff(against, files, len(differences) - len(files))


def _file_diff(difference: Difference, expected: Entry | None, actual: Entry | None, most: int | None) -> FileDiff:
    path, entries = visible(difference.path), [entry for entry in (expected, actual) if entry]
    if not all(entry.is_file for entry in entries):
        return FileDiff(path, difference.kind, note=difference.detail)
    if any(b"\0" in entry.data for entry in entries):
        return FileDiff(path, difference.kind, note=f"A binary file. {difference.detail}".strip())
    if any(len(entry.data) > _LARGEST_FILE for entry in entries):
        return FileDiff(path, difference.kind, note=f"Too large for a diff. {difference.detail}".strip())
    old, new = _lines_of(expected), _lines_of(actual)
    hunks, whole = _hunks(old, new)
    found = (line for index, hunk in enumerate(hunks) for line in _hunk_lines(hunk, old, new, first=not index))
    lines = list(islice(found, most))
    note = "" if lines else "An empty file."
    return FileDiff(path, difference.kind, lines, note if whole and not next(found, None) else "More lines differ.")


_Hunk = Sequence[tuple[str, int, int, int, int]]


def _lines_of(entry: Entry | None) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", entry.data.decode(errors="surrogateescape")) if entry else []


def _hunks(old: list[str], new: list[str]) -> tuple[list[_Hunk], bool]:
    """The hunks of the diff, and whether they are all of them."""
    head, tail = common_ends(old, new)
    start, spared = max(0, head - _CONTEXT), max(0, tail - _CONTEXT)
    ours, theirs = old[start : len(old) - spared], new[start : len(new) - spared]
    groups = list(SequenceMatcher(None, ours[:_WINDOW], theirs[:_WINDOW]).get_grouped_opcodes(_CONTEXT))
    whole = max(len(ours), len(theirs)) <= _WINDOW
    if not whole and len(groups) > 1:
        groups.pop()  # it may come only of where the window ends
    return [[(tag, a + start, b + start, c + start, d + start) for tag, a, b, c, d in each] for each in groups], whole


def _hunk_lines(hunk: _Hunk, old: list[str], new: list[str], *, first: bool) -> Iterator[Line]:
    if not first:
        yield Line("gap")
    for tag, old_start, old_end, start, end in hunk:
        ours, theirs = old[old_start:old_end], new[start:end]
        if tag == "equal":
            for number, line in enumerate(theirs, start + 1):
                yield Line(" ", number, _marked(_cut(line.removesuffix("\n"), 2 * _MARGIN)))
        elif len(ours) == len(theirs):  # each beside its counterpart, so that a folded diff shows both sides
            for offset, (one, other) in enumerate(zip(ours, theirs, strict=True), 1):
                if one == other:
                    yield Line(" ", start + offset, _marked(_cut(one.removesuffix("\n"), 2 * _MARGIN)))
                else:
                    yield _changed("-", old_start + offset, one, other)
                    yield _changed("+", start + offset, other, one)
        else:
            yield from (_changed("-", number, line, None) for number, line in enumerate(ours, old_start + 1))
            yield from (_changed("+", number, line, None) for number, line in enumerate(theirs, start + 1))


def _changed(sign: Literal["-", "+"], number: int, line: str, counterpart: str | None) -> Line:
    ending = "" if line.endswith("\n") else "«no final newline»"
    if counterpart is None:
        text = _marked(_cut(line.removesuffix("\n") or line, _LONGEST_CHANGE))
        return Line(sign, number, _with_trailing_spaces(text), ending)
    head, tail = common_ends(line, counterpart)
    before, changed, after = line[:head], line[head : len(line) - tail], line[len(line) - tail :]
    shown = _marked(_cut(changed, _LONGEST_CHANGE), lookalikes=len(changed) <= _LONGEST_LOOKALIKE)
    if not counterpart.endswith("\n"):
        ending = ""
    return Line(
        sign,
        number,
        _marked(f"…{before[-_MARGIN:]}" if len(before) > _MARGIN else before),
        shown.replace(" ", "·") + ending,
        _with_trailing_spaces(_marked(_cut(after.removesuffix("\n"), _MARGIN))),
    )


def _cut(text: str, length: int) -> str:
    return f"{text[:length]}…" if len(text) > length else text


def _marked(text: str, *, lookalikes: bool = False) -> str:
    def mark(match: re.Match[str]) -> str:
        shown = visible(match[0], ascii_only=lookalikes)
        return _MARKS.get(match[0]) or (shown if shown == match[0] else f"«{shown}»")

    return _UNUSUAL.sub(mark, text)


def _with_trailing_spaces(text: str) -> str:
    return text.rstrip(" ").ljust(len(text), "·")
