"""Laying an arm's project configuration over a task's starting files."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from armrunner.files.disk import FolderTree, apply_changes
from armrunner.files.tree import Changes, Entry, folders_of


class Overlay(NamedTuple):
    files: Changes
    """None where the task's file must go."""
    replaces: Callable[[str], bool] = lambda path: False
    """Whether a file of the task's is configuration, which must not stay beside the arm's."""
    is_the_clis_own: Callable[[str], bool] = lambda path: False
    """Whether the CLI writes this path by itself."""

    def changes_to(self, start: Collection[str]) -> Changes:
        placed = {path for path, entry in self.files.items() if entry}
        folders = folders_of(placed)

        def must_go(path: str) -> bool:
            is_in_the_way = path in folders or not placed.isdisjoint(folders_of([path]))
            return is_in_the_way or path in self.files or self.replaces(path)

        return dict.fromkeys(filter(must_go, start)) | {path: self.files[path] for path in sorted(placed)}


def lay_over(folder: Path, changes: Changes) -> None:
    """Apply the changes, and leave no folder that they emptied."""
    apply_changes(folder, changes)
    kept = {path for path, entry in changes.items() if entry}
    for emptied in sorted(folders_of(changes.keys() - kept) - kept, reverse=True):
        if kept.isdisjoint(folders_of([emptied])):  # never through a link
            with suppress(OSError):
                (folder / emptied).rmdir()


class ChangedFolderTree(FolderTree):
    """A prepared start, with some entries replaced."""

    def __init__(self, base: FolderTree, changes: Mapping[str, Entry | None]) -> None:
        self.folder = base.folder
        self._changed = {path: entry for path, entry in changes.items() if entry}
        kept = {path: status for path, status in base.stats.items() if path not in changes}
        self.stats = kept | dict.fromkeys(self._changed, base.folder.stat())

    def __getitem__(self, path: str) -> Entry:
        return self._changed.get(path) or super().__getitem__(path)
