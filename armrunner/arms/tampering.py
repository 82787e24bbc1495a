"""Noticing that a trial wrote into a snapshot, which only the sandbox prevents."""

import hashlib
import os
from pathlib import Path

# Runtimes keep caches in these, and they are slow to walk.
_PASSED_OVER = ("node_modules", "__pycache__")


def record_fingerprint(folder: Path) -> None:
    folder.with_suffix(".seal").write_text(_fingerprint(folder))


def was_written_to(folder: Path) -> bool:
    sealed = folder.with_suffix(".seal")
    return sealed.exists() and sealed.read_text() != _fingerprint(folder)


def tampering_note(arm: str) -> str:
    return (
        f"Something wrote into the snapshot of '{arm}' during the run, so its trials were not independent. "
        "Have the tool keep its state under HOME or in the workspace."
    )


def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _PASSED_OVER)
        for path in (f"{parent}/{name}" for name in sorted(files) if name not in _PASSED_OVER):
            status = os.lstat(path)
            digest.update(os.fsencode(f"{path} {status.st_size} {status.st_mtime_ns}\0"))
    return digest.hexdigest()
