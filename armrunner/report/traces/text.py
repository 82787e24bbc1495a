"""A block in the terminal. Colour adds nothing that the characters do not say, so it reads as well when piped."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from rich.cells import cell_len, chop_cells
from rich.text import Text

from armrunner.analysis.alignment import is_shared
from armrunner.analysis.diffs import LEGEND, FileDiff
from armrunner.report.formatting import plural, printable, size
from armrunner.report.traces.blocks import Block, Column, shared_row_label, title_of
from armrunner.report.traces.children import call_title, child_figures, child_title
from armrunner.report.traces.exact import (
    in_stored_order,
    kept_in_its_column,
    readable,
    with_blanks_shown,
    with_final_newline,
)
from armrunner.store.transcript import Child, Step

_NARROWEST_COLUMN = 36
_DIVIDER = " │ "
_CHILD_MARGIN = "  ┆ "
_FOLDED_LINES = 6
_UP_TO_A_LONE_SPACE = re.compile(r'.*[^ "] (?! )')
_STATUS_STYLES = {"pass": "bold green", "fail": "bold red", "error": "bold yellow"}
_SIGN_STYLES = {"-": "red", "+": "green", " ": "dim"}


class TextView:
    """Lays traces and diffs out as lines of a given width."""

    def __init__(self, width: int, *, fold: bool) -> None:
        self._width = max(width, _NARROWEST_COLUMN)
        self._fold = fold
        self._has_folded = False

    def block(self, task: str, attempt: int, columns: list[Column]) -> Iterator[Text]:
        """A block's outcomes, traces and diffs. Arms that do not fit beside the first get further tables."""
        for column in columns:
            yield from self.outcome(column)
        first, *others = columns
        beside = max(1, (self._width + len(_DIVIDER)) // (_NARROWEST_COLUMN + len(_DIVIDER)) - 1)
        for start in range(0, max(1, len(others)), beside):
            yield from self._traces(Block.of(task, attempt, [first, *others[start : start + beside]]))
        yield from self.diffs(columns)
        if self._has_folded:
            yield Text()
            yield from self.lines("Long texts are folded. Add --full, or read one arm whole with --arm.", "dim")

    def outcome(self, column: Column) -> Iterator[Text]:
        style = _STATUS_STYLES[column.result.status] if column.result else "bold"
        yield from self.lines(f"{printable(column.arm)}  {column.outcome}", style)
        for remark in filter(None, (column.figures, column.detail, *column.notes)):
            yield from self.lines(in_stored_order(remark), indent="  ")
        for each in column.expectations:
            yield from self.lines(
                f"{'met' if each.met else 'UNMET'}: {each.name}", "green" if each.met else "red", "  "
            )
            yield from self.lines(in_stored_order(each.detail), "dim", "    ")

    def diffs(self, columns: list[Column]) -> Iterator[Text]:
        for column in columns:
            if diff := column.diff:
                yield from self._heading(f"{column.arm} (+) against {diff.against} (-)")
                for file in diff.files:
                    yield from self._file(file)
                if diff.more_files:
                    self._has_folded = True
                    yield Text(f"… {plural(diff.more_files, 'more file')}", "dim")
        if any(column.diff for column in columns):
            yield Text()
            yield from self.lines(LEGEND, "dim")

    def step(self, step: Step, width: int = 0) -> Iterator[Text]:
        yield from self.opening(step, width)
        if step.kind == "call":
            yield from self.result(step, width)
        for child in step.children:
            lines = self._child(child, (width or self._width) - len(_CHILD_MARGIN))
            yield from (Text.assemble((_CHILD_MARGIN, "dim"), line) for line in lines)

    def opening(self, step: Step, width: int = 0) -> Iterator[Text]:
        if step.kind != "call":
            yield Text(title_of(step), "bold red" if step.error else "bold")
            yield from self._folded(step.text, "", "  ", width)
            return
        yield from self.lines(f"{step.number}. {call_title(step)}", "bold cyan", width=width)
        for name, value in step.arguments.items():
            gap = "\n" if "\n" in value else " " if value else ""
            yield from self._folded(f"{name}:{gap}{with_final_newline(value)}", "", "  ", width)

    def result(self, call: Step, width: int = 0) -> Iterator[Text]:
        if call.size is None:
            yield Text("  no result", "yellow")
            return
        label = f"{'ERROR from' if call.error else 'result of'} {call.number}, {size(call.size)}"
        yield Text(f"  {label}", "bold red" if call.error else "dim")
        yield from self._folded(call.text, "red" if call.error else "dim", "  > ", width)

    def lines(self, text: str, style: str = "", indent: str = "", width: int = 0) -> Iterator[Text]:
        room = (width or self._width) - len(indent)
        for line in readable(text).expandtabs(4).split("\n"):
            yield from (Text(indent + piece, style) for piece in _wrapped(line, room))

    def _child(self, child: Child, width: int) -> Iterator[Text]:
        yield Text(child_title(child), "bold blue")
        yield from self.lines(child_figures(child), "dim", width=width)
        for step in child.steps:
            yield from self.step(step, width)

    def _folded(self, text: str, style: str, indent: str, width: int) -> Iterator[Text]:
        lines = with_blanks_shown(text).removesuffix("\n").split("\n") if text else []
        if not self._fold:
            yield from (piece for line in lines for piece in self.lines(line, style, indent, width))
            return
        start = "\n".join(lines[: _FOLDED_LINES + 2])[: (_FOLDED_LINES + 2) * self._width]
        pieces = list(self.lines(start, style, indent, width)) if lines else []
        if len(pieces) <= _FOLDED_LINES + 1:
            yield from pieces
            return
        self._has_folded = True
        yield from pieces[:_FOLDED_LINES]
        yield Text(f"{indent}… {plural(len(lines), 'line')} in all", "dim")

    def _heading(self, title: str) -> Iterator[Text]:
        yield Text()
        title = f"━━ {printable(title)} "
        yield from self.lines(title + "━" * (self._width - cell_len(title)), "bold")

    def _traces(self, block: Block) -> Iterator[Text]:
        count, names = len(block.columns), [column.arm for column in block.columns]
        width = (self._width - len(_DIVIDER) * (count - 1)) // count
        yield from self._heading("Traces" if count > 1 else f"Trace of {names[0]}")
        if count > 1:
            yield from _side_by_side([list(self.lines(name, "bold", width=width)) for name in names], width)
        hidden = _before_the_fork(block) if self._fold else range(0)
        for index, row in enumerate(block.rows):
            if index in hidden:
                if index == hidden.start:
                    self._has_folded = True
                    yield from self.lines(f"… {plural(len(hidden), 'shared step')} before the fork", "dim")
                continue
            shared = row[0] if is_shared(row) else None
            label = f"── {shared_row_label(row)} " if shared else ""
            yield Text(label.ljust(self._width, "─"), "dim") if count > 1 else Text()
            yield from self._forks(block, index)
            yield from self._differences(block, index)
            if shared:
                yield from self.step(shared)
            else:
                yield from _side_by_side([list(self.step(step, width)) if step else [] for step in row], width)
        yield from self._forks(block, len(block.rows))
        for index, difference in block.differences.items():
            if not difference and block.columns[0].transcript.calls:
                yield Text()
                yield from self.lines(f"{names[index]} makes the same calls as {names[0]}, with the same results.")

    def _forks(self, block: Block, row: int) -> Iterator[Text]:
        for index, mark in block.forks.items():
            if mark.row == row:
                names = block.columns[0].arm, block.columns[index].arm
                yield from self.lines(f"{names[1]} forks from {names[0]} here, {mark.reason}.", "bold magenta", ">> ")
                for name, excerpt in zip(names, mark.excerpts or (), strict=False):
                    yield from self.lines(f"{name}: {in_stored_order(excerpt)}", "magenta", ">>   ")

    def _differences(self, block: Block, row: int) -> Iterator[Text]:
        for index, difference in block.differences.items():
            if difference and difference.row == row:
                names = block.columns[0].arm, block.columns[index].arm
                yield from self.lines(
                    f"{names[1]} parts from {names[0]} here: {difference.reason}.", "bold yellow", ">> "
                )
                for name, excerpt in zip(names, difference.excerpts or (), strict=False):
                    yield from self.lines(f"{name}: {in_stored_order(excerpt)}", "yellow", ">>   ")

    def _file(self, file: FileDiff) -> Iterator[Text]:
        yield from self.lines(f"{file.kind} {file.path}", "bold")
        for line in file.lines:
            if line.sign == "gap":
                yield Text("      ⋮", "dim")
                continue
            before, changed, after = map(in_stored_order, (line.before, line.changed, line.after))
            text = Text.assemble(before, (changed, "reverse"), after, style=_SIGN_STYLES[line.sign])
            gutter, start = f"{line.sign}{line.number:>5} ", 0
            for piece in chop_cells(text.plain, self._width - len(gutter)) or [""]:
                yield Text(" " * len(gutter) if start else gutter, text.style) + text[start : start + len(piece)]
                start += len(piece)
        if file.note:
            yield from self.lines(file.note, "dim", "  ")


def _before_the_fork(block: Block) -> range:
    """The rows to pass over so as to open at the fork: those that are shared, but for the prompt and the last."""
    if not block.forks:
        return range(0)
    fork = min(mark.row for mark in block.forks.values())
    end = next((index for index, row in enumerate(block.rows[:fork]) if not is_shared(row)), fork)
    return range(1, end - 1)


def _wrapped(line: str, room: int) -> Iterator[str]:
    """The line in pieces, broken at a space where one is near the edge.

    Spaces may be what differs, so none is dropped, and a run of them is not left unseen at the end of a piece.
    """
    start = 0
    while True:
        piece = (chop_cells(line[start : start + room], room) or [""])[0]
        if start + len(piece) >= len(line):
            yield piece
            return
        if (words := _UP_TO_A_LONE_SPACE.match(piece)) and words.end() > room // 2 + 1:
            piece = words[0]
        yield piece
        start += max(1, len(piece))


def _side_by_side(cells: list[list[Text]], width: int) -> Iterator[Text]:
    for pieces in zip_longest(*cells, fillvalue=Text()):
        line = Text(_DIVIDER).join(
            Text.assemble(piece, kept_in_its_column(piece.plain), " " * (width - piece.cell_len)) for piece in pieces
        )
        line.rstrip()
        yield line
