"""Comparing the tree that an agent left with the expected one."""

import re
from collections.abc import Mapping
from itertools import zip_longest
from typing import Literal

from msgspec import Struct

from armrunner.files.globs import matches_any
from armrunner.files.tree import Changes, Entry, folders_of
from armrunner.grading.visible import contrasting_excerpts, visible
from armrunner.tasks.task import Task


class Difference(Struct, frozen=True):
    kind: Literal["changed", "missing", "extra", "symlink"]
    path: str
    detail: str = ""
    only_eof: bool = False
    """The files are equal but for the line ends that close them."""

    def __str__(self) -> str:
        return f"{self.kind} {visible(self.path)}{': ' if self.detail else ''}{self.detail}"


def compare_tree(task: Task, start: Mapping[str, Entry], changes: Changes) -> list[Difference]:
    """The differences from the expected tree. Only paths that the agent or the reference changed are read."""
    if task.compare == "off":
        return []
    reference = task.reference or {}
    differences = []
    for path in sorted(reference | changes):
        expected = reference[path] if path in reference else start.get(path)
        actual = changes[path] if path in changes else start.get(path)
        if not matches_any(path, task.ignore) and (difference := _compare(path, expected, actual, task.compare)):
            differences.append(difference)
    return _without_implied_folders(differences, start, reference, changes)


def graded_files(task: Task, start: Mapping[str, Entry]) -> set[str]:
    """The paths that the expected tree holds and the comparison looks at."""
    reference = task.reference or {}
    paths = {path for path in (*start, *reference) if reference.get(path, True) is not None}
    return {path for path in paths if not matches_any(path, task.ignore)}


def _compare(path: str, expected: Entry | None, actual: Entry | None, mode: str) -> Difference | None:
    if expected == actual:
        return None
    if actual and actual.kind == "symlink":
        return Difference("symlink", path, f"leads to {visible(actual.data.decode(errors='surrogateescape'))}")
    if actual is None:
        return Difference("missing", path, "an empty folder" if expected and expected.kind == "folder" else "")
    if expected is None:
        return Difference("extra", path, "an empty folder" if actual.kind == "folder" else "")
    if not (expected.is_file and actual.is_file):
        return Difference("changed", path, f"expected a {_noun(expected)}, got a {_noun(actual)}")
    ours, theirs = (_normalised(e.data) if mode == "text" else e.data for e in (expected, actual))
    if ours == theirs:
        return None
    only_eof = _without_final_line_ends(ours) == _without_final_line_ends(theirs)
    note = " (only the final newline differs)" if only_eof else ""
    if not only_eof and ours.replace(b"\r\n", b"\n") == theirs.replace(b"\r\n", b"\n"):
        note = " (only line endings differ)"
    return Difference("changed", path, _first_differing_line(ours, theirs) + note, only_eof)


def _without_implied_folders(
    differences: list[Difference], start: Mapping[str, Entry], reference: Changes, changes: Changes
) -> list[Difference]:
    """The differences without folders that were merely filled or emptied, which git could not record."""
    if not any(difference.detail == "an empty folder" for difference in differences):
        return differences
    present = [path for path in (*start, *changes) if changes.get(path, True) is not None]
    may_exist = folders_of([*start, *reference])
    implied = {"missing": folders_of(present), "extra": may_exist}
    return [d for d in differences if not (d.detail == "an empty folder" and d.path in implied[d.kind])]


def _noun(entry: Entry) -> str:
    return {"executable": "file", "special": "pipe, socket or device"}.get(entry.kind, entry.kind)


def _normalised(data: bytes) -> bytes:
    return b"\n".join(line.rstrip() for line in data.splitlines()).rstrip(b"\n") + b"\n"


def _without_final_line_ends(data: bytes) -> bytes:
    end = len(data)
    while data.endswith(b"\n", 0, end):
        end -= 2 if data.endswith(b"\r\n", 0, end) else 1
    return data[:end]


def _first_differing_line(expected: bytes, actual: bytes) -> str:
    ours, theirs = ((match[0] for match in re.finditer(rb"[^\n]*\n|[^\n]+", data)) for data in (expected, actual))
    number, (one, other) = next(
        (number, pair) for number, pair in enumerate(zip_longest(ours, theirs, fillvalue=b""), 1) if pair[0] != pair[1]
    )
    shown, shown_other = contrasting_excerpts(one, other)
    end = "the end of the file"
    return f"line {number}: expected {shown if one else end}, got {shown_other if other else end}"
