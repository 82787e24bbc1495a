"""Folders that are built once and shared between runs: snapshots, and repository tasks' starts."""

import hashlib
import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.files.operations import locked, make_ignored_folder, remove

_LOG_LINES_SHOWN = 15
_NPM_USAGE = re.compile(r"^npm (error|ERR!) Usage:$.*", re.MULTILINE | re.DOTALL)
"""It follows the cause, and is longer than what is shown."""


class SetupError(UsageError):
    """A `setup` command failed."""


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


def run_setup(
    command: str, folder: Path, *, within: str, lock: int, owner: str, env: dict[str, str] | None = None
) -> None:
    """Run a `setup` command in `folder/within`, logging beside the folder. Raises SetupError if it fails."""
    # Without the ceiling, a `git config` in the command would reach the enclosing checkout.
    env = without_git_location(os.environ | (env or {})) | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    log = folder.with_suffix(".log")
    with log.open("wb") as output:
        process = subprocess.Popen(
            ["sh", "-c", command],
            cwd=folder / within,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[lock],  # if we are killed, nobody rebuilds under a command that still runs
        )
    try:
        status = process.wait()
    except KeyboardInterrupt:
        _kill_with_children(process.pid)  # the lock is about to be given up
        raise
    if status:
        tail = _NPM_USAGE.sub("", log.read_text(errors="replace")).splitlines()[-_LOG_LINES_SHOWN:]
        message = f"The setup of {owner}, `{command}`, exited with status {status}. Its output is in {log}."
        raise SetupError("\n  ".join([message, *tail]))


def _kill_with_children(pid: int) -> None:
    import psutil

    with suppress(psutil.Error):
        shell = psutil.Process(pid)
        for process in [shell, *shell.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def without_git_location(env: dict[str, str]) -> dict[str, str]:
    """Drop the variables with which git hooks point every git command at the user's repository."""
    location = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}
    return {name: value for name, value in env.items() if name not in location}
