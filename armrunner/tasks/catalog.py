"""Where tasks come from: bundled suites, folders and dumps. A task is built only once it is selected.

A bundled suite is a package in tasks/ with a `NOTE`, `ids()`, `family(task_id)` and `build(task_id)`.
"""

import importlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.settings.flags import configured_settings
from armrunner.settings.project import Project
from armrunner.tasks.explicit_edit import dump_for, imported_dump
from armrunner.tasks.formats import Format, dump, files_found_in, folder, format_of, many, plugin_case
from armrunner.tasks.task import Suite, Task

SUITES = ("exact-edit", "scenarios", "editbench", "questions")
UPSTREAM = "explicit-edit"
SUITE_NAMES = (*SUITES, UPSTREAM)


@dataclass(frozen=True)
class TaskRef:
    """A task that can be selected."""

    id: str
    family: str
    suite: Suite
    origin: str
    load: Callable[[], Task]

    @classmethod
    def of(cls, task: Task, suite: Suite, origin: str) -> "TaskRef":
        return cls(task.id, task.family, suite, origin, lambda: task)


class Catalog:
    def __init__(self, project: Project, bench_dir: str | None = None) -> None:
        self._project = project
        self._bench_dir = bench_dir

    def suite(self, name: str) -> list[TaskRef]:
        if name in ("exact-edit", UPSTREAM) and self._upstream:
            return self._upstream
        if name == UPSTREAM:
            raise UsageError(f"Run `armrunner tasks import {UPSTREAM}` first, or give --bench-dir.")
        module = importlib.import_module(f"armrunner.bundled.tasks.{name.replace('-', '_')}")
        ids = module.ids()
        suite = Suite(name, len(ids), module.NOTE)
        origin = f"the {name} suite"
        return [TaskRef(each, module.family(each), suite, origin, partial(module.build, each)) for each in ids]

    def at(self, path: Path) -> list[TaskRef]:
        """Return the tasks in a file or folder, or in the folders below it."""
        if not (task_refs := self._task_refs(path, dict(find_tasks(path)))):
            raise UsageError(f"{path} holds no task. `armrunner tasks new NAME` makes one.")
        return task_refs

    @cached_property
    def by_id(self) -> dict[str, TaskRef]:
        """The tasks that can be named by id alone. The project's own come before the bundled ones."""
        own = self._project.root / "tasks"
        # tasks/ may be the home of something else, so only folders with a prompt count.
        found = {path: kind for path, kind in find_tasks(own) if kind is many or folder.has_prompt(path)}
        configured = [Path(path) for path in configured_settings(self._project).tasks if path.startswith("/")]
        task_refs = self._task_refs(own, found)
        task_refs += [task_ref for path in configured if path.exists() for task_ref in self.at(path)]
        ids = unique(task_refs)
        return ids | {
            task_ref.id: task_ref for name in SUITES for task_ref in self.suite(name) if task_ref.id not in ids
        }

    @cached_property
    def _upstream(self) -> list[TaskRef]:
        path = dump_for(Path(self._bench_dir), self._project) if self._bench_dir else imported_dump(self._project)
        return self._task_refs(path, {path: dump}) if path.exists() else []

    def _task_refs(self, home: Path, found: dict[Path, Format]) -> list[TaskRef]:
        if list(found) == [home]:  # one task's suite is the folder around it
            home = home.parent
            size = max(1, len([*home.glob("*/prompt.md"), *home.glob("*/instruction.md")]))
        else:
            size = sum(path.is_dir() for path in found)
        root = self._project.root
        around = Suite(f"{home.relative_to(root) if home.is_relative_to(root) else home}/", size)
        loaded = (kind.load(path) for path, kind in found.items())
        return [
            TaskRef(task.id, task.family, suite or around, task.origin, task.load)
            for tasks, suite in loaded
            for task in tasks
        ]


def task_files_in(path: Path) -> list[Path]:
    """The files of tasks and the folders of plugin cases at or below a path, as far as it can be searched."""
    files: list[Path] = []
    with suppress(OSError, UsageError):  # it may be a tasks/ that holds something else
        files.extend(found for found, kind in find_tasks(path) if found.is_file() or kind is plugin_case)
    return files


def unique(task_refs: list[TaskRef]) -> dict[str, TaskRef]:
    """Return the tasks by id. A task that was named twice counts once; two tasks with one id are refused."""
    by_id: dict[str, TaskRef] = {}
    for task_ref in task_refs:
        first = by_id.setdefault(task_ref.id, task_ref)
        if first.origin != task_ref.origin:
            raise UsageError(
                f"Two tasks have the id '{task_ref.id}': {first.origin} and {task_ref.origin}. Rename one."
            )
    return by_id


def find_tasks(path: Path, depth: int = 0) -> Iterator[tuple[Path, Format]]:
    """The path itself if it is in a known format, else such folders below it."""
    if kind := format_of(path):
        yield path, kind
    elif depth > limits.NESTING:
        raise UsageError(f"{path} lies more than the limit of {limits.NESTING} folders deep. Is a link there a loop?")
    elif path.is_dir():
        yield from files_found_in(path)
        for child in sorted(path.iterdir()):
            if child.is_dir() and not child.name.startswith((".", "__")) and child.name != "node_modules":
                yield from find_tasks(child, depth + 1)
