"""The ways in which tasks are kept on disk. Each module here is a `Format`, and is found by being here."""

import importlib
import pkgutil
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from armrunner.tasks.task import Suite, Task

_ASKED_LAST = ("dump", "folder")
"""These recognise the most, so that a mistake in a file or a folder is explained."""


class ListedTask(NamedTuple):
    """A task that is built only once it is selected."""

    id: str
    family: str
    origin: str
    load: Callable[[], Task]

    @classmethod
    def of(cls, task: Task, origin: str) -> "ListedTask":
        return cls(task.id, task.family, origin, lambda: task)


class Contents(NamedTuple):
    """The tasks in one file or folder."""

    tasks: list[ListedTask]
    suite: Suite | None = None
    """Their suite, or None if they belong to that of the folder around them."""


class Format(Protocol):
    def recognises(self, path: Path) -> bool: ...

    def load(self, path: Path) -> Contents: ...


def format_of(path: Path) -> Format | None:
    return next((each for each in _formats() if each.recognises(path)), None)


def files_found_in(folder: Path) -> Iterator[tuple[Path, Format]]:
    """The folder's own files that hold tasks. A format takes part by having an `is_found_by_search(path)`."""
    searching = [(each, test) for each in _formats() if (test := getattr(each, "is_found_by_search", None))]
    for path in sorted(folder.iterdir()):
        if not path.name.startswith((".", "_")) and (
            kind := next((each for each, test in searching if test(path)), None)
        ):
            yield path, kind


@cache
def _formats() -> list[Format]:
    names = sorted((module.name for module in pkgutil.iter_modules(__path__)), key=_ASKED_LAST.__contains__)
    return [cast(Format, importlib.import_module(f"{__name__}.{name}")) for name in names]
