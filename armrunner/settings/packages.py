"""Node packages, and which of them are Pi's."""

import json
import re
from pathlib import Path
from typing import Any

from armrunner.errors import UsageError
from armrunner.events.fields import items
from armrunner.files.limits import TEXT_BYTES
from armrunner.files.text import read_text

USES_PI = r"pi-coding-agent|\bpi\.(register\w+|on)\("
"""A pattern that matches source code written for Pi."""


def read_package_json(folder: Path) -> dict[str, Any]:
    """A Node package's manifest; empty where there is none to read."""
    try:
        manifest = json.loads(read_text(folder / "package.json", TEXT_BYTES))
    except (UsageError, ValueError, RecursionError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def is_pi_package(folder: Path) -> bool:
    manifest = read_package_json(folder)
    return "pi" in manifest or "pi-package" in items(manifest.get("keywords"))


def is_pi_extension(folder: Path) -> bool:
    """Whether the folder is a package whose index.ts is written for Pi. Most that have an index.ts are not."""
    try:
        texts = [read_text(folder / name, TEXT_BYTES) for name in ("package.json", "index.ts")]
    except UsageError:
        return False
    return any(re.search(USES_PI, text) for text in texts)


def default_extension(folder: Path) -> str | None:
    """Return the path that Pi loads from a folder when nothing is configured, or None."""
    if "pi" in read_package_json(folder):
        return "."
    return "index.ts" if (folder / "index.ts").is_file() else None
