"""The folder that an export goes to."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.files.operations import remove


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A draft that becomes `path` once it is whole, so that half an export is never published."""
    path = path.resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise UsageError(f"{path} already exists. Remove it, or choose another --out.")
    if path == Path.cwd():
        raise UsageError("--out is the current folder, which the export would replace. Name a new one.")
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    draft.mkdir(parents=True)
    try:
        yield draft
        draft.replace(path)
    finally:
        remove(draft)
