"""A task's reference change as the edits that a script makes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Literal, NamedTuple

from armrunner.files.tree import Entry, Tree, changes_between

# Every call resends the conversation, so a thousand hits must not become a thousand calls.
EDITS_PER_STEP = 24
LONG_FILE_LINES = 2000
_UNDECODABLE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Edit:
    """One step of the reference change. Bytes that are not UTF-8 appear as surrogate escapes."""

    path: str
    old: str
    """Whole lines that occur exactly once in the file, when the earlier edits have been made."""
    new: str
    line: int
    """The first line of `old`, from 1, when the earlier edits have been made."""
    end_line: int
    """The last line of `old`; 0 when `old` is empty."""
    content: str
    """The whole file after this edit."""
    kind: Literal["replace", "create", "delete"] = "replace"
    """`create` is for a new file, and for an empty one: neither has text to replace."""


class _Hunk(NamedTuple):
    start: int
    end: int
    new_start: int
    new_end: int


def edits_through(states: list[Tree]) -> list[Edit]:
    """The edits that lead from the first tree to the last, by way of the others."""
    edits: list[Edit] = []
    for before, after in pairwise(states):
        changes = changes_between(before, after)
        # Deletions come first, as a new file may take the place of a folder.
        for path, entry in sorted(changes.items(), key=lambda change: change[1] is not None):
            allowance = max(1, EDITS_PER_STEP // len(changes))
            edits += _file_edits(path, _text(before.get(path)), _text(entry), allowance)
    return edits


def _text(entry: Entry | None) -> str | None:
    if entry is None or entry.kind in ("folder", "symlink"):
        return None
    return entry.data.decode(errors="surrogateescape")


def _file_edits(path: str, old: str | None, new: str | None, allowance: int) -> Iterator[Edit]:
    if old == new:
        return
    if new is None:
        yield Edit(path, old or "", "", 1, len(_lines(old or "")), "", "delete")
    elif not old:
        yield Edit(path, "", new, 1, 0, new, "create")
    else:
        yield from _replacements(path, old, new, allowance)


def _replacements(path: str, old: str, new: str, allowance: int) -> Iterator[Edit]:
    # A model never sees a byte order mark, so it would not quote one. Where a second one could be
    # mistaken for it, it stays in the text, so that spans are unique in the whole file.
    mark = "\ufeff" if old.rfind("\ufeff") == new.rfind("\ufeff") == 0 and len(old) > 1 else ""
    lines, wanted = _lines(old[len(mark) :]), _lines(new[len(mark) :])
    for hunk in _merged(_hunks(lines, wanted), allowance):
        start, end = hunk.new_start, hunk.new_start + hunk.end - hunk.start
        replacement = wanted[hunk.new_start : hunk.new_end]
        low, high = _unique_span(lines, start, end)
        old_span = "".join(lines[low:high])
        new_span = "".join(lines[low:start] + replacement + lines[end:high])
        lines[start:end] = replacement
        yield Edit(path, old_span, new_span, low + 1, high, mark + "".join(lines))


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _hunks(old: list[str], new: list[str]) -> list[_Hunk]:
    if len(old) == len(new) > LONG_FILE_LINES:  # difflib takes seconds here
        return [_Hunk(i, i + 1, i, i + 1) for i in range(len(old)) if old[i] != new[i]]
    return [_Hunk(*span) for tag, *span in SequenceMatcher(None, old, new).get_opcodes() if tag != "equal"]


def _merged(hunks: list[_Hunk], allowance: int) -> list[_Hunk]:
    """At most `allowance` hunks, split at the widest gaps."""
    gaps = {i: hunks[i].start - hunks[i - 1].end for i in range(1, len(hunks))}
    widest = sorted((i for i in gaps if gaps[i]), key=lambda i: -gaps[i])[: allowance - 1]
    return [
        _Hunk(hunks[first].start, hunks[after - 1].end, hunks[first].new_start, hunks[after - 1].new_end)
        for first, after in pairwise([0, *sorted(widest), len(hunks)])
    ]


def _unique_span(lines: list[str], low: int, high: int) -> tuple[int, int]:
    """Widen a range of lines until its text occurs once."""
    text = "".join(lines)
    widenings = 0
    while not (span := "".join(lines[low:high])) or text.find(span) != text.rfind(span):
        step = 1 + widenings // 4
        above, below = max(low - step, 0), min(high + step, len(lines))
        sides = [(above, high), (low, below)][:: -1 if widenings % 2 else 1]
        sides = [side for side in sides if side != (low, high)]
        # Bytes that are not UTF-8 cannot travel in a tool call, so prefer context without them.
        low, high = min(sides, key=lambda side: len(_UNDECODABLE.findall("".join(lines[side[0] : side[1]]))))
        widenings += 1
    return low, high
