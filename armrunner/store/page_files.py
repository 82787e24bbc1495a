"""report.html, and the files beside it from which it loads traces."""

import hashlib
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from armrunner.files.operations import make_ignored_folder, write_atomically

PAGE = "report.html"
PAGE_DATA = "report-data"
_INDEX = "index.json"


class PageFiles:
    def __init__(self, run: Path) -> None:
        self.path = run / PAGE
        self._data = run / PAGE_DATA

    def write_page(self, html: str) -> None:
        write_atomically(self.path, html)

    def write_script(self, name: str, script: str) -> None:
        """Write one block's data. It is not synced: there are thousands, and all can be made again."""
        (self._data / f"{name}.js").write_text(script, encoding="ascii")

    def scripts(self) -> set[str]:
        return {path.stem for path in self._data.glob("*.js")}

    def read_index(self) -> str:
        with suppress(OSError, ValueError):
            return (self._data / _INDEX).read_text(encoding="utf-8")
        return ""

    def begin(self) -> None:
        """Prepare to write scripts. The index says that they are up to date, so it is removed first."""
        (make_ignored_folder(self._data) / _INDEX).unlink(missing_ok=True)

    def write_index(self, index: str) -> None:
        write_atomically(self._data / _INDEX, index)


def size_of(path: Path | None) -> int:
    with suppress(OSError):
        return path.stat().st_size if path else 0
    return 0


def stamp_of(paths: Iterable[Path]) -> str:
    """A hash of the files' names, sizes and modification times."""
    digest = hashlib.sha256()
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            digest.update(os.fsencode(f"{path.name} {status.st_size} {status.st_mtime_ns}\n"))
    return digest.hexdigest()
