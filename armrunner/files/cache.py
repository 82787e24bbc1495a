"""Folders that are built once and shared between runs: snapshots, and repository tasks' starts."""

import hashlib
import json
import os
import platform
import sys
from collections.abc import Callable
from pathlib import Path

from armrunner.files.operations import locked, make_ignored_folder, remove


def cache_key(*parts: str | None) -> str:
    """Return a short hash of the parts and of this platform, to name a folder in the cache."""
    return hashlib.sha256(json.dumps([*parts, sys.platform, platform.machine()]).encode()).hexdigest()[:16]


def is_built(folder: Path) -> bool:
    # The marker holds the path, as a virtual environment does not survive a move.
    marker = folder.with_suffix(".complete")
    return folder.is_dir() and marker.exists() and marker.read_bytes() == os.fsencode(folder)


def build_once(
    folder: Path, build: Callable[[int], None], needs_rebuild: Callable[[Path], bool] = lambda _: False
) -> None:
    """Call `build` with the lock's descriptor unless the folder is complete. A half-made one is redone."""
    make_ignored_folder(folder.parent)
    with locked(folder.with_suffix(".lock")) as lock:
        if not is_built(folder) or needs_rebuild(folder):
            marker = folder.with_suffix(".complete")
            marker.unlink(missing_ok=True)
            remove(folder)
            folder.mkdir()
            build(lock)
            marker.write_bytes(os.fsencode(folder))
