"""File operations that hold up under a kill, a second process or a hostile folder."""

import errno
import fcntl
import os
import shutil
import stat
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(path: Path, *, wait: bool = True) -> Iterator[int]:
    """Hold a lock that the system frees if we die. Without `wait`, a taken lock raises BlockingIOError."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield file.fileno()
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


@contextmanager
def made_writable(path: Path) -> Iterator[None]:
    """Make a file or folder writable for a while. It gets its mode back, as a check may look at it."""
    mode = path.lstat().st_mode
    if mode & stat.S_IWUSR:
        yield
        return
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW)  # by then, the path may lead elsewhere
    try:
        os.fchmod(descriptor, mode | stat.S_IWUSR)
        yield
    finally:
        os.fchmod(descriptor, mode)
        os.close(descriptor)


def make_ignored_folder(folder: Path) -> Path:
    """Make a folder that git overlooks, whatever the repository's own rules."""
    folder.mkdir(parents=True, exist_ok=True)
    rules = folder / ".gitignore"
    if not rules.exists() or not rules.stat().st_size:
        rules.write_text("*\n")
    return folder


def remove(path: Path) -> None:
    """Remove whatever is at `path`, following no link."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    try:
        shutil.rmtree(path)
    except (OSError, RecursionError):  # unreadable or very deep folders
        subprocess.run(["chmod", "-R", "u+rwX", path], capture_output=True, check=False)
        subprocess.run(["rm", "-rf", path], capture_output=True, check=False)


def copy_folder(source: Path, destination: Path) -> None:
    """Copy a folder with its links, modes and times. For a node_modules, `cp` is twice as fast as `shutil`."""
    command = ["cp", "-pPR", f"{source.absolute()}/.", str(destination.absolute())]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    if done.returncode:
        raise OSError(errno.EIO, os.fsdecode(done.stderr).partition("\n")[0] or "cp failed", str(source))
