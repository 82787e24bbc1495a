"""File names for arms and tasks that are safe on any file system."""

import hashlib
import re
from collections.abc import Iterable

_LONGEST = 120


def safe_names(names: Iterable[str]) -> dict[str, str]:
    """A distinct file name for each name. The first to claim one keeps it, so later names change no earlier one."""
    safe: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        candidate = re.sub(r"[^A-Za-z0-9_.+@-]+|^\.|\.$", "_", name)[:_LONGEST]
        if candidate.casefold() in taken:
            candidate += "-" + hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
        taken.add(candidate.casefold())
        safe[name] = candidate
    return safe
