"""Fixed times for the files that a trial starts with, so that `ls -l` shows the same in every arm and run."""

import os
from collections.abc import Iterable
from pathlib import Path

from armrunner.files.tree import folders_of

_SECOND = 10**9
START = 946_684_800 * _SECOND
"""1 January 2000, in nanoseconds. It is the date of a task's starting commit too."""
_BUILD_SPAN = 600 * _SECOND
AFTER_BUILD = START + _BUILD_SPAN + _SECOND
"""For files that are laid over a start. Git and `make` must see that they have changed."""
CACHE_LAYOUT = "fixed times"
"""A part of cache keys, which passes over the folders that earlier releases built."""


def set_times(folder: Path, paths: Iterable[str], time: int = START) -> None:
    """Give the time to these paths, and to the folders that hold them. Those that are gone are passed over."""
    paths = set(paths)
    folders = folders_of(paths)
    links = {path for path in folders if os.path.islink(f"{folder}/{path}")}  # noqa: PTH114 (faster)
    for path in ("", *paths, *folders):
        if not links or links.isdisjoint(folders_of([path])):
            _set_time(f"{folder}/{path}", time)


def reset_times(folder: Path) -> None:
    """Give the starting time to a folder and to all that is in it."""
    for path in _everything_in(folder):
        _set_time(path, START)


def backdate_build(folder: Path) -> None:
    """Move what was written since `reset_times` to just after the start. It keeps its order, which `make` goes by."""
    # Python would compile an installed package anew if its time changed, in a read-only snapshot at every start.
    paths = (path for path in _everything_in(folder) if not (path.endswith(".py") and "/site-packages/" in path))
    written = {path: time for path in paths if (time := os.lstat(path).st_mtime_ns) > START}
    order = sorted(set(written.values()))
    step = min(_SECOND, _BUILD_SPAN // (len(order) or 1))
    times = {time: START + rank * step for rank, time in enumerate(order, 1)}
    for path, time in written.items():
        _set_time(path, times[time])


def _everything_in(folder: Path) -> list[str]:
    inner = (f"{parent}/{name}" for parent, folders, files in os.walk(folder) for name in (*folders, *files))
    return [str(folder), *inner]


def _set_time(path: str, time: int) -> None:
    try:
        os.utime(path, ns=(time, time), follow_symlinks=False)
    except (FileNotFoundError, NotADirectoryError, PermissionError):  # a container may have left another user's file
        return
