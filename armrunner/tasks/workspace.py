"""A trial's workspace: laying it out, and reading what changed."""

import math
import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from anyio import to_thread

from armrunner.files.disk import (
    FolderTree,
    Stats,
    apply_changes,
    is_unchanged,
    make_readable,
    read_entry,
    scan,
    write_tree,
)
from armrunner.files.globs import matches_any
from armrunner.files.operations import remove
from armrunner.files.times import AFTER_BUILD, set_times
from armrunner.files.tree import Changes, Entry, folders_of, with_changes
from armrunner.tasks.project_overlay import ChangedFolderTree, Overlay, lay_over
from armrunner.tasks.repository import amend_baseline, backdate_git, commit_baseline, copy_start
from armrunner.tasks.task import Task

IGNORED_FILES = "the files that `ignore` leaves out"
MASKED_FILES = "a file as it was before masking"
COMMITS = "the agent's commits"
PROJECT_FILES = "the arm's project files"

_T = TypeVar("_T")
_FEW_FILES = 20
_BRIEF_SECONDS = 0.2
_UMASK = os.umask(0o022)
os.umask(_UMASK)  # there is no other way to read it
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache"}
"""Folders whose absence makes no difference to a check."""


@dataclass(frozen=True)
class EndState:
    """What a round left in its workspace."""

    changes: Changes
    modes: dict[str, int] = field(default_factory=dict)
    """The permissions of the files that would get others if only the changes were applied."""
    unkept: list[str] = field(default_factory=list)
    """What else it left, in words, that a rebuilt workspace would lack."""
    replaced: Changes = field(default_factory=dict)
    """For the changed paths that the arm's project had taken over, what the agent found there."""


class WorkspaceTooLargeError(Exception):
    pass


class Workspace:
    def __init__(
        self, task: Task, start: str | None, scratch: Path, overlay: Overlay | None = None, seen_at: Path | None = None
    ) -> None:
        """`seen_at` is where commands will find `scratch`, if that is elsewhere."""
        self._overlay = overlay
        self._laid: Changes = {}
        self._replaced: Changes = {}
        self._task = task
        self._prepared = Path(start) if start else None
        self._is_in_git = bool(start) or task.uncommitted is not None
        self._copied: Stats = {}
        self._commits = 0
        self._made = time.monotonic()
        self.path = scratch / "workspace"
        self.seen_path = (seen_at or scratch) / self.path.name

    async def without_blocking(self, work: Callable[[], _T]) -> _T:
        """Run file work in a thread, or directly where the task is small and the agent had no time to write much."""
        task = self._task
        small = not (self._prepared or self._overlay) and task.uncommitted is None and len(task.workspace) <= _FEW_FILES
        if small and time.monotonic() - self._made < _BRIEF_SECONDS:
            return work()
        return await to_thread.run_sync(work)

    @property
    def start(self) -> Mapping[str, Entry]:
        """The task's starting files. Of an arm's project, it has only those that the agent has changed."""
        return self._start_with(self._replaced)

    def _start_with(self, changes: Changes) -> Mapping[str, Entry]:
        if self._prepared:
            tree = _prepared_tree(self._prepared)
            return ChangedFolderTree(tree, changes) if changes else tree
        return with_changes(self._task.workspace, (self._task.uncommitted or {}) | changes)

    def create(self) -> None:
        if self._prepared:
            copy_start(self._prepared, self.path, self.seen_path)
            self._copied = scan(self.path, skip=".git")
        else:
            write_tree(self.path, self._task.workspace)
            set_times(self.path, self._task.workspace)
        if self._task.uncommitted is not None:
            commit_baseline(self.path)
            apply_changes(self.path, self._task.uncommitted)
            set_times(self.path, self._task.uncommitted, AFTER_BUILD)
        if self._overlay:
            self._laid = self._overlay.changes_to(self.start)
            lay_over(self.path, self._laid)
            set_times(self.path, self._laid, AFTER_BUILD)
            if self._is_in_git:
                amend_baseline(self.path, self._laid)
        if self._is_in_git:
            backdate_git(self.path)
            self._commits = self._log_size()

    @contextmanager
    def without_the_project(self, changes: Changes) -> Iterator[None]:
        """Put the task's own files back for a check. In a repository, that would show as the agent's change."""
        touched = changes.keys() | folders_of(changes)
        laid = {
            path: entry
            for path, entry in self._laid.items()
            if not self._is_in_git and path not in touched and changes.keys().isdisjoint(folders_of([path]))
        }
        start = self._start_with({})
        lay_over(self.path, {path: start.get(path) for path in laid})
        yield
        lay_over(self.path, laid)

    def rebuild(self, left: EndState) -> Changes:
        """Lay out what a round left. Returns the changes that count by this task."""
        self._overlay = Overlay(left.replaced) if left.replaced else None
        self.create()
        apply_changes(self.path, left.changes)
        for path, status in scan(self.path).items() if left.modes else ():
            if path in left.modes and stat.S_ISREG(status.st_mode):
                (self.path / path).chmod(left.modes[path] & 0o777)
        return self.end_state(math.inf).changes

    def end_state(self, limit: float) -> EndState:
        """Return what changed since the start. Raises WorkspaceTooLargeError above `limit` new bytes."""
        if self.path.is_symlink() or not self.path.is_dir():  # the agent did away with it
            remove(self.path)
            self.path.mkdir(parents=True)
        start, ignore, in_git = self._start_with(self._laid), self._task.ignore, self._is_in_git
        present = scan(self.path, unlock=True, skip=".git" if in_git else None)
        if overlay := self._overlay:
            own = set(filter(overlay.is_the_clis_own, (*present, *start)))
            present = {path: status for path, status in present.items() if path not in own}
            start = self._start_with(self._laid | dict.fromkeys(own))
        touched = {path: status for path, status in present.items() if not is_unchanged(self._copied.get(path), status)}
        suspects = {path: status for path, status in touched.items() if not matches_any(path, ignore)}
        allowance = limit + sum(
            len(entry.data) for entry in (*self._task.workspace.values(), *self._laid.values()) if entry
        )
        if sum(status.st_size for status in suspects.values() if stat.S_ISREG(status.st_mode)) > allowance:
            raise WorkspaceTooLargeError
        changes: Changes = {path: None for path in start if path not in present and not matches_any(path, ignore)}
        modes = {}
        for path, status in suspects.items():
            file = self.path / path
            make_readable(file, status)
            try:
                entry = read_entry(file, status)
            except OSError:
                entry = Entry(kind="special")
            if entry != start.get(path):
                changes[path] = entry
            if entry.is_file and stat.S_IMODE(status.st_mode) != self._rebuilt_mode(
                path, entry, changed=path in changes
            ):
                modes[path] = stat.S_IMODE(status.st_mode)
        left_out = (touched.keys() - suspects.keys()) | (start.keys() - present.keys() - changes.keys())
        unkept = (
            [IGNORED_FILES] if any(self._would_be_missed(path, present.get(path), start) for path in left_out) else []
        )
        unkept += [COMMITS] if in_git and self._log_size() != self._commits else []
        unkept += [PROJECT_FILES] if in_git and self._laid else []
        self._replaced |= {path: self._laid[path] for path in changes.keys() & self._laid.keys()}
        return EndState(changes, modes, unkept, dict(self._replaced))

    def _rebuilt_mode(self, path: str, entry: Entry, *, changed: bool) -> int:
        if not changed and path in self._copied:
            return stat.S_IMODE(self._copied[path].st_mode)
        return 0o755 if entry.kind == "executable" else 0o666 & ~_UMASK

    def _would_be_missed(self, path: str, status: os.stat_result | None, start: Mapping[str, Entry]) -> bool:
        if not _CACHES.isdisjoint(path.split("/")):
            return False
        if self._prepared or not status or path not in start:
            return True
        with suppress(OSError):
            return status.st_size != len(start[path].data) or read_entry(self.path / path, status) != start[path]
        return True

    def _log_size(self) -> int:
        """Return the size of git's log of HEAD, which grows with each commit, checkout and reset."""
        with suppress(OSError):
            return (self.path / ".git/logs/HEAD").lstat().st_size
        return 0


@lru_cache(maxsize=8)
def _prepared_tree(folder: Path) -> FolderTree:
    return FolderTree(folder, skip=".git")
