"""Trees on disk. Nothing here follows a symlink or opens anything but a regular file."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, suppress
from operator import attrgetter
from pathlib import Path

from armrunner.files.operations import made_writable, remove
from armrunner.files.tree import Entry, Tree

Stats = dict[str, os.stat_result]
_LISTABLE = stat.S_IRUSR | stat.S_IXUSR
_stamp = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")


def scan(folder: Path, *, unlock: bool = False, skip: str | None = None) -> Stats:
    """Return the status of each file, link and empty folder, by relative path.

    With `unlock`, folders that an agent has made unreadable are made readable first.
    """
    found: Stats = {}
    try:
        top = folder.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return found
    pending = [("", top)] if stat.S_ISDIR(top.st_mode) else []
    while pending:
        inner, status = pending.pop()
        try:
            if unlock and ~status.st_mode & _LISTABLE:
                (folder / inner).chmod(status.st_mode | _LISTABLE)
            with os.scandir(f"{folder}/{inner}") as entries:
                children = [(f"{inner}/{e.name}".lstrip("/"), e.stat(follow_symlinks=False)) for e in entries]
        except OSError:
            if not unlock:
                raise
            children = []  # nested past the longest path that the system takes
        if inner and not children:
            found[inner] = status
        for path, child in children:
            if path != skip and stat.S_ISDIR(child.st_mode):
                pending.append((path, child))
            elif path != skip:
                found[path] = child
    return found


def is_unchanged(then: os.stat_result | None, now: os.stat_result) -> bool:
    """Whether a file is as it was, judged without reading it. An agent cannot set a change time."""
    return then is not None and _stamp(then) == _stamp(now)


def read_entry(path: Path, status: os.stat_result) -> Entry:
    if stat.S_ISREG(status.st_mode):
        return Entry(path.read_bytes(), "executable" if status.st_mode & stat.S_IXUSR else "file")
    if stat.S_ISLNK(status.st_mode):
        return Entry(os.fsencode(os.readlink(path)), "symlink")  # noqa: PTH115 (Path would normalise it)
    return Entry(kind="folder" if stat.S_ISDIR(status.st_mode) else "special")


def read_tree(folder: Path) -> Tree:
    return {path: read_entry(folder / path, status) for path, status in sorted(scan(folder).items())}


def write_tree(folder: Path, tree: Tree) -> None:
    """Write a tree into a folder that holds none of its paths."""
    folder.mkdir(parents=True, exist_ok=True)
    for path, entry in tree.items():
        target = folder / path
        if "/" in path:
            target.parent.mkdir(parents=True, exist_ok=True)
        if entry.kind == "symlink":
            target.symlink_to(os.fsdecode(entry.data))
        elif entry.kind == "folder":
            target.mkdir(exist_ok=True)
        elif entry.kind == "special":
            os.mkfifo(target)
        else:
            target.write_bytes(entry.data)
            if entry.kind == "executable":
                target.chmod(0o755)


def apply_changes(folder: Path, changes: Mapping[str, Entry | None]) -> None:
    """Write and delete the changed paths in a folder, replacing whatever stands in their way."""
    with ExitStack() as opened:
        for path in changes:
            parts = path.split("/")
            for depth in range(len(parts)):
                step = folder.joinpath(*parts[:depth])
                if step.is_symlink() or not step.is_dir():
                    remove(step)
                    break
                opened.enter_context(made_writable(step))
            else:
                remove(folder / path)
        write_tree(folder, {path: entry for path, entry in changes.items() if entry is not None})


class FolderTree(Mapping[str, Entry]):
    """A folder that is too large to hold in memory, read as it is asked for."""

    def __init__(self, folder: Path, skip: str | None = None) -> None:
        self.folder = folder
        self.stats = scan(folder, skip=skip)

    def __getitem__(self, path: str) -> Entry:
        return read_entry(self.folder / path, self.stats[path])

    def __contains__(self, path: object) -> bool:
        return path in self.stats

    def __iter__(self) -> Iterator[str]:
        return iter(self.stats)

    def __len__(self) -> int:
        return len(self.stats)


def make_readable(path: Path, status: os.stat_result) -> None:
    if stat.S_ISREG(status.st_mode) and not status.st_mode & stat.S_IRUSR:
        with suppress(OSError):
            path.chmod(status.st_mode | stat.S_IRUSR)
