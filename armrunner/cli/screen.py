"""The one screen with which a run ends on a terminal."""

import math
import re
from functools import cache

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from armrunner.report.answer import Answer, Part
from armrunner.report.formatting import code, plural, printable
from armrunner.report.spans import spans_of
from armrunner.report.telling_tasks import TellingTask
from armrunner.report.traces.exact import in_stored_order

_LINES, _COLUMNS = 30, 80
_NARROWEST, _WIDEST = 30, 110
_LINES_OF_HEADLINES = 9
_LINES_OF_AN_EXPLANATION = 6
_LINES_OF_A_CAVEAT = 4
_LINES_OF_AN_ENTRY = 3
_MOST_TASKS = 4
_ROOM_FOR_A_NAME = 48
_GAP = 2
_QUOTATION = re.compile(r'"(?:\\.|[^"\\])*"')
_FIXED_SPACE = "\uffff"
"""Stands for a space at which no line may break. `printable` leaves no such character in a text."""
_BETWEEN_WORDS = re.compile(rf"(?<=\w){_FIXED_SPACE}(?=\w)")
_LONGEST_UNBROKEN = 60


class Screen:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._width = max(_NARROWEST, min(console.width, _WIDEST))
        self._wrapped = cache(self._wrap)

    def print(self, answer: Answer, next_steps: list[str]) -> None:
        # The terminal wraps a long command itself, so that it can be copied whole.
        steps = [Text(printable(step)) for step in next_steps]
        room = _LINES * max(1, _COLUMNS / self._width) - sum(math.ceil(s.cell_len / self._width) for s in steps)
        shown = answer.cut_until(lambda cut: len(cut.tasks) <= _MOST_TASKS and len(self._lines(cut)) <= room)
        for line in [*self._lines(shown), *steps]:
            self._console.print(line, soft_wrap=True)

    def _lines(self, answer: Answer) -> list[Text]:
        """Every paragraph that has anything to say, with an empty line after it."""
        each_headline = max(_LINES_OF_AN_ENTRY, _LINES_OF_HEADLINES // max(1, answer.totals["headlines"]))
        paragraphs = [
            [
                *(line for each in answer.headlines for line in self._wrapped(each, most=each_headline)),
                *_more(answer, "headlines", "finding"),
                *(line for each in answer.gates for line in self._wrapped(each, "! ", "red")),
                *_more(answer, "gates", "gate"),
            ],
            [*self._table(answer), *_more(answer, "arms", "arm"), *self._wrapped(answer.extent)],
            [
                *(line for each in answer.tasks for line in self._task(each)),
                *_more(answer, "tasks", "cause"),
                *(line for each in answer.explanations for line in self._wrapped(each, most=_LINES_OF_AN_EXPLANATION)),
            ],
            [
                *(line for each in answer.caveats for line in self._wrapped(each, "! ", "yellow", _LINES_OF_A_CAVEAT)),
                *_more(answer, "caveats", "caveat"),
            ],
        ]
        return [line for paragraph in paragraphs if paragraph for line in [*paragraph, Text()]]

    def _task(self, telling: TellingTask) -> list[Text]:
        mark, colour = ("+ ", "green") if telling.is_a_win else ("- ", "red")
        lead = self._wrapped(f"**{code(telling.task)}**: {telling.finding}.", mark, colour)
        sentences = (telling.cause, *telling.remarks)
        return [*lead, *(line for each in sentences for line in self._wrapped(each, "  ", code_style=""))]

    def _table(self, answer: Answer) -> list[Text]:
        """Columns are dropped from the right before a name is folded, and a name is never cut."""
        rows = [[printable(cell) for cell in row] for row in (answer.columns, *answer.arms)]
        name, *figures = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
        while figures[1:] and min(name, _ROOM_FOR_A_NAME) + sum(figures) + _GAP * len(figures) > self._width:
            figures.pop()
        table = Table(box=None, padding=(0, 0, 0, _GAP), pad_edge=False, header_style="dim")
        table.add_column(Text(rows[0][0]), overflow="fold", style="cyan")
        for title in rows[0][1 : len(figures) + 1]:
            table.add_column(Text(title), justify="right", no_wrap=True)
        for row in rows[1:]:
            table.add_row(*map(Text, row[: len(figures) + 1]))
        lines = self._console.render_lines(table, self._console.options.update_width(self._width), pad=False)
        return [Text.assemble(*((piece.text, piece.style or "") for piece in line)) for line in lines]

    def _wrap(
        self, sentence: str, mark: str = "", colour: str = "", most: int = _LINES_OF_AN_ENTRY, code_style: str = "cyan"
    ) -> list[Text]:
        """A Markdown sentence in at most so many lines, which hang from `mark`."""
        text, width = Text(), self._width - len(mark)
        for span in spans_of(sentence, most * width):
            words = _QUOTATION.sub(_kept_exact, span.text)
            text.append(words, f"{'bold' * span.is_bold} {code_style * span.is_code}".strip())
        lines = list(text.wrap(self._console, width))
        for line in lines:
            line.rstrip()
            line.plain = line.plain.replace(_FIXED_SPACE, " ")
        if lines[most:]:
            lines[most - 1].truncate(width - len("..."), overflow="crop")
            lines[most - 1].append("...")
        marks = [Text(mark, colour), *[Text(" " * len(mark))] * (most - 1)]
        return [Text.assemble(start, line) for start, line in zip(marks, lines, strict=False)]


def _kept_exact(quotation: re.Match[str]) -> str:
    """A space at a line's end could not be seen, and may be the very fault. Only a long text breaks, between words."""
    text = in_stored_order(quotation[0]).replace(" ", _FIXED_SPACE)
    return _BETWEEN_WORDS.sub(" ", text) if len(text) > _LONGEST_UNBROKEN else text


def _more(answer: Answer, part: Part, noun: str) -> list[Text]:
    count = answer.left_out(part)
    return [Text(f"  The summary has {plural(count, f'more {noun}')}.", "dim")] if count else []
