"""Markdown on a terminal."""

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import Markdown, TableElement
from rich.table import Table


class _FoldingTable(TableElement):
    """A table that wraps long cells. Cut short, two arms' names could look the same."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            for column in table.columns if isinstance(table, Table) else ():
                column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements = Markdown.elements | {"table_open": _FoldingTable}


def print_markdown(text: str) -> None:
    Console().print(_Markdown(text, hyperlinks=False), "")
