"""A run's scratch folder, and a process that empties it of agents and files if the runner is killed."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from armrunner.errors import UsageError
from armrunner.files.operations import remove
from armrunner.files.temporary import temporary_folder
from armrunner.processes.strays import kill_strays

# The shell costs next to nothing while it waits. Python starts only if the pipe closes without a word.
# It is made an orphan, as Ray and other supervisors kill a process's children along with it.
_WATCH = 'exec 3<&0; { read -r _ <&3 || exec "$@"; } &'
_PREFIX = "armrunner-"
_CLAIM = "claim-"
_SHORT_FOLDER = Path("/tmp")
_LONGEST_SCRATCH = 36
"""Programs make sockets under TMPDIR, and a socket's path may have 104 bytes on macOS."""


@contextmanager
def guarded_scratch() -> Iterator[Path]:
    """Give a temporary folder for a run's trials, which is cleaned up even if the runner is killed."""
    with temporary_folder(_PREFIX, _outside_any_repository().resolve()) as scratch, _watched(scratch):
        yield scratch


@contextmanager
def named_scratch(scratch: Path, name: str) -> Iterator[Path]:
    """Give a private folder beside a scratch folder, under the same guard. Raises FileExistsError if it is taken."""
    folder = scratch.with_name(_PREFIX + name)
    folder.mkdir(mode=0o700)
    claim = scratch / (_CLAIM + name)
    try:
        claim.touch()
        _link_if_long(folder)
        yield folder
    finally:
        claim.unlink(missing_ok=True)  # first, as the name may be another run's as soon as the folder is gone
        _remove(folder)


@contextmanager
def _watched(scratch: Path) -> Iterator[None]:
    command = ["sh", "-c", _WATCH, "sh", sys.executable, "-P", "-m", __name__, str(scratch)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, start_new_session=True
    ) as watchdog:
        try:
            _link_if_long(scratch)
            yield
        finally:
            _remove(scratch)
            watchdog.communicate(b"done\n")


def short_path(path: Path) -> Path:
    """Return a short form of a path in a scratch folder, through a link in /tmp, if the folder has such a link."""
    scratch = next((folder for folder in path.parents if folder.name.startswith(_PREFIX)), None)
    if scratch and _has_link(scratch):
        return _SHORT_FOLDER / path.relative_to(scratch.parent)
    return path


def _link_if_long(scratch: Path) -> None:
    if len(os.fsencode(scratch)) > _LONGEST_SCRATCH:
        with suppress(OSError):
            (_SHORT_FOLDER / scratch.name).symlink_to(scratch)


def _has_link(scratch: Path) -> bool:
    link = _SHORT_FOLDER / scratch.name
    # Another user could foresee a named folder's link, and later point it elsewhere.
    return link != scratch and link.is_symlink() and link.readlink() == scratch and link.lstat().st_uid == os.geteuid()


def _remove(scratch: Path) -> None:
    if _has_link(scratch):
        (_SHORT_FOLDER / scratch.name).unlink()
    remove(scratch)


def _outside_any_repository() -> Path:
    """Return a temporary folder outside any git repository, whose instructions and history agents would read."""
    for folder in map(Path, (tempfile.gettempdir(), "/tmp", "/var/tmp")):
        around = (folder.resolve(), *folder.resolve().parents)
        if os.access(folder, os.W_OK) and not any((parent / ".git").exists() for parent in around):
            return folder
    raise UsageError("Every temporary folder is inside a git repository. Set TMPDIR to one that is not.")


def _clean_up(scratch: Path) -> None:
    born = psutil.Process().create_time()
    older = {p.pid for p in psutil.process_iter(["create_time"]) if (p.info["create_time"] or 0) < born}
    named = [scratch.with_name(claim.name.replace(_CLAIM, _PREFIX, 1)) for claim in scratch.glob(f"{_CLAIM}*")]
    for folder in (*named, scratch):
        kill_strays(folder, older)
        _remove(folder)


if __name__ == "__main__":
    _clean_up(Path(sys.argv[1]))
