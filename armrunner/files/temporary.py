"""Temporary folders that an interruption cannot leave behind, wherever it falls."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from armrunner.files.operations import remove

_SECONDS_TO_DIE = 2
_unfinished: set[Path] = set()


@contextmanager
def temporary_folder(prefix: str, parent: Path | None = None) -> Iterator[Path]:
    # Unlike with mkdtemp, the name is on record before the folder exists.
    folder = Path(parent or tempfile.gettempdir(), prefix + os.urandom(4).hex())
    _unfinished.add(folder)
    try:
        folder.mkdir(mode=0o700)
    except OSError:
        _unfinished.discard(folder)
        raise
    try:
        yield folder
    except KeyboardInterrupt:
        _kill_children_using(folder)
        raise
    finally:
        remove(folder)
        _unfinished.discard(folder)


def remove_unfinished() -> None:
    """Remove the folders whose making or removal was interrupted. This is called before the program exits."""
    for folder in list(_unfinished):
        _kill_children_using(folder)
        remove(folder)


def _kill_children_using(folder: Path) -> None:
    """Kill our child processes that use the folder. One that the signal missed would make the folder again."""
    import psutil

    ended = []
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if any(folder.name in text for text in (child.cwd(), *child.cmdline(), *child.environ().values())):
                child.kill()
                ended.append(child)
    psutil.wait_procs(ended, _SECONDS_TO_DIE)
