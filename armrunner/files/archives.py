"""Tar archives of folders, as git makes them and as they are sent to another machine."""

import io
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import IO


def pack(folder: Path, unwanted: Callable[[str], bool] = lambda path: False) -> bytes:
    """Return the folder as a tar archive, without the paths that `unwanted` accepts. Links are kept as links."""

    def entry(info: tarfile.TarInfo) -> tarfile.TarInfo | None:
        info.uid, info.gid, info.uname, info.gname = 0, 0, "", ""  # our user may be a stranger there
        return None if unwanted(info.name) else info

    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for path in sorted(folder.iterdir()):
            archive.add(path, path.name, filter=entry)
    return data.getvalue()


def unpack(data: bytes, folder: Path) -> None:
    extract(io.BytesIO(data), folder)


def extract(file: IO[bytes], folder: Path) -> None:
    """Extract an open tar archive into the folder, refusing entries that would land outside it."""
    with tarfile.open(fileobj=file) as archive:
        archive.extraction_filter = getattr(tarfile, "tar_filter", None)  # new in Python 3.11.4
        archive.extractall(folder)
