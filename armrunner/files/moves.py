"""Naming folders by the paths at which a command finds them, where those are not the runner's."""

import json
import os
import re
import stat
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from armrunner.files.disk import Stats
from armrunner.files.operations import made_writable

_PLAIN = re.compile(r"[A-Za-z0-9_./+-]+")
_LARGEST_REWRITTEN_FILE = 1 << 22


def is_plain(path: Path) -> bool:
    """Whether a path needs no quoting in JSON, TOML, a URL or a shell."""
    return bool(_PLAIN.fullmatch(str(path)))


class Moves:
    """Folders, each with its new path. That must be plain, as it is written into texts of any syntax."""

    def __init__(self, folders: Mapping[Path, Path]) -> None:
        self._folders = {str(old): str(new) for old, new in folders.items() if old != new}

    def __bool__(self) -> bool:
        return bool(self._folders)

    def undone(self) -> "Moves":
        """The way back, which serves for links alone."""
        return Moves({Path(new): Path(old) for old, new in self._folders.items()})

    def text(self, text: str) -> str:
        for old, new in self._spellings:
            text = text.replace(old, new)
        return text

    def rewrite(self, folder: Path, found: Stats) -> None:
        """Put the new paths into these links and text files of a folder."""
        for name, status in found.items() if self else ():
            if stat.S_ISLNK(status.st_mode):
                self._relink(folder / name)
            elif stat.S_ISREG(status.st_mode) and status.st_size <= _LARGEST_REWRITTEN_FILE:
                self._rewrite_file(folder / name)

    def _relink(self, link: Path) -> None:
        target = link.readlink()
        if old := next(filter(target.is_relative_to, self._folders), None):
            with made_writable(link.parent):
                link.unlink()
                link.symlink_to(self._folders[old] / target.relative_to(old))

    def _rewrite_file(self, file: Path) -> None:
        text = os.fsdecode(file.read_bytes())
        if "\0" not in text and (moved := self.text(text)) != text:
            with made_writable(file):
                file.write_bytes(os.fsencode(moved))

    @cached_property
    def _spellings(self) -> list[tuple[str, str]]:
        return [(spelling, new) for old, new in self._folders.items() for spelling in _spellings_of(old)]


def _spellings_of(path: str) -> list[str]:
    """The path as it is, in a URL, within a shell's quotes, and within those of JSON or TOML."""
    if (in_a_url := quote(os.fsencode(path))) == path:
        return [path]
    bare = (path, path.replace("'", "'\"'\"'"))
    quoted = (json.dumps(each, ensure_ascii=escapes)[1:-1] for each in bare for escapes in (True, False))
    return list(dict.fromkeys([*quoted, *bare, in_a_url]))
