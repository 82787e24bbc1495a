"""Writing to the user. Progress and remarks go to stderr, results to stdout."""

import os
import re
import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

import typer

from armrunner.errors import UsageError
from armrunner.report.formatting import printable

_LABEL = re.compile(r" *[A-Z][\w -]{0,14}: +| +")


def announce(message: str) -> None:
    try:
        print(fitted(printable(message), sys.stderr), file=sys.stderr, flush=True)
    except OSError:  # a closed terminal must not end a run that has cost money
        _silence(sys.stderr)


def fitted(text: str, stream: TextIO) -> str:
    """On a terminal, the text with its long lines broken between words. A command or a diff stays as it is."""
    if not stream.isatty():
        return text
    width = shutil.get_terminal_size().columns

    def broken(line: str) -> str:
        if len(line) <= width or line.startswith("    ") or ": armrunner " in line:
            return line
        indent = " " * (label.end() if (label := _LABEL.match(line)) else 0)
        return textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)

    return "\n".join(map(broken, text.split("\n")))


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def require_consent(question: str) -> None:
    with suppress(typer.Abort):
        if typer.confirm(question, err=True):
            return
    raise UsageError("Nothing was run.")


def shown_path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


@contextmanager
def ignoring_a_closed_pipe() -> Iterator[None]:
    """`| head` must not change the exit status."""
    try:
        yield
    except BrokenPipeError:
        _silence(sys.stdout)


def _silence(stream: TextIO) -> None:
    """Send a broken stream to /dev/null, or Python's last flush would fail and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
