"""Finding an arm's skills where its agent finds them: under `skills`, and inside plugins, packages and extensions."""

import json
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from armrunner.arms.arm import Arm
from armrunner.basic.front_matter import field_of, split_front_matter
from armrunner.events import Record
from armrunner.events.fields import items, mapping, text

SKILL_FILE = "SKILL.md"
_MANIFESTS = (
    *(".claude-plugin/plugin.json", ".codex-plugin/plugin.json"),
    *(".plugin/plugin.json", "plugin.json", ".github/plugin/plugin.json"),
)
_DEEPEST = 6
_ONE_LEVEL_AGENTS = ("claude", "gemini")
"""These look no deeper than a folder's own subfolders."""


class Skill(NamedTuple):
    name: str
    entry: str
    """The entry of the arm's `skills`, `plugins` or `extensions` that brings it."""
    file: Path
    body: str
    """Its text without the front matter."""


def skills_of(arm: Arm) -> list[Skill]:
    config, depth = arm.config, 1 if arm.agent in _ONE_LEVEL_AGENTS else _DEEPEST
    places = [(entry, arm.locate(entry)) for entry in config.skills]
    places += [(entry, place) for entry in config.plugins + config.extensions for place in _places(arm.locate(entry))]
    found = {file: entry for entry, place in reversed(places) for file in _skill_files(place, depth)}
    return [_read(file, entry) for file, entry in sorted(found.items())]


def skill_names(arm: Arm) -> dict[str, str]:
    """Return each skill that a frozen arm offers, by name, with the entry that brings it."""
    return {skill.name: skill.entry for skill in skills_of(arm)}


def skill_bodies(arm: Arm) -> dict[str, str]:
    """Return each skill's body by its path. The model reads it only later, so it is in no first request."""
    return {str(skill.file).removeprefix(f"{arm.root}/"): skill.body for skill in skills_of(arm)}


def _places(bundle: Path) -> list[Path]:
    """Return the folders and files in which a plugin, a package or an extension keeps its skills."""
    if pi := mapping(_manifest(bundle / "package.json").get("pi")):
        return _matching(bundle, list(map(text, items(pi.get("skills")))))
    declared = [_manifest(bundle / name).get("skills") for name in _MANIFESTS]
    paths = [text(path) for each in declared for path in items(each) or [each]]
    return [bundle / path for path in (SKILL_FILE, "skills", *filter(None, paths))]


def _matching(package: Path, patterns: list[str]) -> list[Path]:
    """Return the skills that a Pi manifest lists. It takes globs, and `!` or `-` before one that it leaves out."""
    unwanted = [str(Path(pattern[1:])) for pattern in patterns if pattern.startswith(("!", "-"))]
    wanted = [Path(pattern.removeprefix("+")) for pattern in patterns if not pattern.startswith(("!", "-"))]
    places = [
        place
        for path in wanted
        for place in (package.glob(str(path)) if "*" in str(path) and not path.is_absolute() else [package / path])
    ]
    return [
        file
        for place in places
        for file in _skill_files(place, _DEEPEST)
        if not any(fnmatch(str(each), f"*/{pattern}") for each in (file, file.parent) for pattern in unwanted)
    ]


def _skill_files(place: Path, depth: int) -> Iterator[Path]:
    if place.is_file():
        yield place
    elif (place / SKILL_FILE).is_file():
        yield place / SKILL_FILE
    elif depth and place.is_dir():
        for child in place.iterdir():
            if child.is_dir() and not child.name.startswith(".") and child.name != "node_modules":
                yield from _skill_files(child, depth - 1)


def _read(file: Path, entry: str) -> Skill:
    front_matter, body = split_front_matter(file.read_text("utf-8-sig", errors="replace"))
    return Skill(field_of(front_matter, "name") or file.parent.name, entry, file, body)


def _manifest(file: Path) -> Record:
    with suppress(OSError, ValueError):
        return mapping(json.loads(file.read_bytes()))
    return {}
