"""Files held in memory: what a task starts with, and what changes."""

from collections.abc import Iterable, Mapping
from typing import Literal

from msgspec import Struct


class Entry(Struct, frozen=True, omit_defaults=True):
    data: bytes = b""
    """A file's content, or a symlink's target."""
    kind: Literal["file", "executable", "symlink", "folder", "special"] = "file"
    """Only empty folders are listed: the others follow from the paths in them."""

    @property
    def is_file(self) -> bool:
        return self.kind in ("file", "executable")


Tree = dict[str, Entry]
"""Entries by relative POSIX path."""

Changes = dict[str, Entry | None]
"""The entries that differ from a starting tree; None for a deleted path."""


def tree_of(files: Mapping[str, str | bytes]) -> Tree:
    return {path: Entry(data.encode() if isinstance(data, str) else data) for path, data in files.items()}


VERBATIM = tree_of({".gitattributes": "* -text -eol -ident -filter\n"})
"""A .gitattributes for a task's folder, which stops git from converting its line endings."""


def changes_between(before: Tree, after: Tree) -> Changes:
    return {path: after.get(path) for path in sorted(before | after) if before.get(path) != after.get(path)}


def with_changes(tree: Tree, changes: Changes) -> Tree:
    return {path: entry for path, entry in (tree | changes).items() if entry is not None}


def is_safe_path(path: str) -> bool:
    """Whether a path is relative, in normal form, and stays inside the folder that it is joined to."""
    return "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder that holds one of the paths, however deep."""
    folders: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in folders:
            folders.add(path)
    return folders
