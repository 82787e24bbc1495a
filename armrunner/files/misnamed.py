"""Noticing a file or folder that was saved under almost the right name, and would otherwise be passed over."""

import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from pathlib import Path, PurePath

from armrunner.errors import UsageError

_LEAST_SIMILARITY = 0.82
"""How similar two names must be for one to count as a typo. `draft` and `drift` stay below it."""
_COPY_MARK = re.compile(r" ?\(\d+\)|( -)? copy( \d+)?")
"""What a browser or a file manager adds to a name that is taken."""
_OTHER_SUFFIXES = {
    ".md": ("", ".txt", ".markdown", ".mdx", ".rst", ".rtf", ".docx"),
    ".toml": (".tml", ".tom", ".tmol", ".yaml", ".yml", ".ini", ".cfg", ".conf"),
}


@lru_cache(maxsize=1024)  # most task folders hold the same few names
def plain_name(name: str) -> str:
    """Return the name without what saving can add: capitals, outer spaces, a last `.txt`, or its suffix twice."""
    name = name.strip().lower()
    stem, suffix = name.rpartition(".")[0], PurePath(name).suffix
    return stem if suffix and (suffix == ".txt" or stem.endswith(suffix)) else name


def refuse_misnamed(folder: Path, names: Sequence[str], *, typos: bool = True) -> None:
    """Raise UsageError if an entry seems meant as one of `names`, in which a folder's name ends in a slash."""
    for name in names:
        path, is_folder = folder / name, name.endswith("/")
        if os.path.lexists(path) and not (path.is_dir() if is_folder else path.is_file()):
            raise UsageError(f"{path} is not a {'folder' if is_folder else 'file'}. Make it one, or remove it.")
    for path, name in misnamed(folder, names, typos=typos):
        fix = f"Move what you want of it into {name}" if (folder / name).exists() else f"Rename it to {name}"
        raise UsageError(f"{path} would not be read. {fix}; if it is something else, start its name with '_'.")


def misnamed(folder: Path, names: Sequence[str], *, typos: bool = True) -> Iterator[tuple[Path, str]]:
    """Yield each entry that seems meant as one of `names`, with that name.

    A name that is merely similar counts only where the proper one is absent.
    """
    try:
        entries = sorted(os.listdir(folder))  # noqa: PTH208 (a Path for each would be most of the cost)
    except OSError:
        return
    proper = {name.rstrip("/") for name in names}
    for name in names:
        meant, is_folder = name.rstrip("/").lower(), name.endswith("/")
        is_present = (folder / name).exists()
        if is_present and name.rstrip("/") not in entries:
            continue  # this file system ignores case
        for entry in entries:
            if entry in proper or entry.startswith(("_", "._")):
                continue
            is_meant = plain_name(entry) == meant or (not is_present and _is_like(entry, meant, is_folder, typos))
            if is_meant and (folder / entry).is_dir() == is_folder:
                yield folder / entry, name


@lru_cache(maxsize=1024)
def _is_like(entry: str, name: str, is_folder: bool, typos: bool) -> bool:
    entry = _COPY_MARK.sub("", entry.strip().lower().removeprefix("."))
    if is_folder:
        return entry.startswith(name) or (typos and _is_typo(entry, name))
    stem, suffix = os.path.splitext(name)  # noqa: PTH122
    if entry == name or entry in (stem + other for other in _OTHER_SUFFIXES.get(suffix, ())):
        return True
    entry = entry.removesuffix(".txt")
    return typos and entry.endswith(suffix) and _is_typo(entry.removesuffix(suffix), stem)


def _is_typo(written: str, meant: str) -> bool:
    return sorted(written) == sorted(meant) or SequenceMatcher(None, written, meant).ratio() >= _LEAST_SIMILARITY
