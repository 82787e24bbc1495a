"""Finding an arm's skills where its agent finds them: under `skills`, and inside plugins, packages and extensions."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from armrunner.arms.arm import Arm, SkillMark
from armrunner.arms.project_files import project_files
from armrunner.arms.project_paths import reads_of
from armrunner.basic.front_matter import field_of, split_front_matter
from armrunner.events import Record
from armrunner.events.fields import items, mapping, text
from armrunner.files.manifests import PLUGIN_MANIFESTS, SKILL_FILE
from armrunner.files.tree import folders_of

_OPENING_LINES = 5
_OPENING_WIDTH = 80


class _Search(NamedTuple):
    """How one agent looks for skills."""

    depth: int = 6
    within_skills: bool = False
    """A skill's folder may hold further skills."""
    loose_files: bool = False
    """Any Markdown file with a description, at the top of a folder of skills, is one too."""
    has_bundles: bool = True
    """Its plugins or extensions can bring skills."""
    manifests: tuple[str, ...] = ()
    """The first of these that a plugin has may list its skills."""
    keeps_default: bool = False
    """The folder `skills` counts even where the manifest lists others."""
    lone_plugins: bool = False
    """A plugin with no other skill may be one itself."""


_SEARCHES = {
    "claude": _Search(depth=1, manifests=PLUGIN_MANIFESTS["claude"], keeps_default=True, lone_plugins=True),
    "codex": _Search(within_skills=True, manifests=PLUGIN_MANIFESTS["codex"]),
    "copilot": _Search(manifests=PLUGIN_MANIFESTS["copilot"], lone_plugins=True),
    "gemini": _Search(depth=1),
    "opencode": _Search(within_skills=True, has_bundles=False),
    "pi": _Search(loose_files=True),
}


class Skill(NamedTuple):
    name: str
    entry: str
    """The entry of the arm's `skills`, `plugins` or `extensions` that brings it. In a project, its own path."""
    file: Path
    front_matter: str
    body: str

    @property
    def may_go_unlisted(self) -> bool:
        """Whether its author keeps it from the model until a user names it, or until certain files are touched."""
        policy = self.file.with_name("agents") / "openai.yaml"
        is_explicit = policy.is_file() and re.search(rb"allow_implicit_invocation:\s*false", policy.read_bytes())
        is_manual = field_of(self.front_matter, "disable-model-invocation").lower().startswith("true")
        return bool(is_explicit or is_manual or field_of(self.front_matter, "paths"))


def skills_of(arm: Arm) -> list[Skill]:
    search = _SEARCHES.get(arm.agent, _Search())
    found: dict[Path, str] = {}
    for entry in arm.config.skills:
        found |= {file: found.get(file, entry) for file in _skills_in(arm.locate(entry), search)}
    for entry in (*arm.config.plugins, *arm.config.extensions) if search.has_bundles else ():
        found |= {file: found.get(file, entry) for file in _bundled(arm.locate(entry), search)}
    found |= {file: found.get(file, entry) for file, entry in _in_project(arm, search).items()}
    return [_read(arm, file, entry) for file, entry in found.items()]


def skill_names(arm: Arm) -> dict[str, str]:
    """Return each skill that a frozen arm offers, by name, with the entry that brings it."""
    return {skill.name: skill.entry for skill in reversed(skills_of(arm))}


def skill_bodies(arm: Arm) -> dict[str, str]:
    """Return each skill's body by its path. The model reads it only later, so it is in no first request."""
    return {str(skill.file).removeprefix(f"{arm.root}/"): skill.body for skill in skills_of(arm)}


def skill_marks(arm: Arm) -> list[SkillMark]:
    """Return what a load of each skill is known by. An agent under `[agents]` may use any in its snapshot."""
    anywhere = [_read(arm, file, ".") for file in _everywhere(arm.root)] if arm.command and arm.root else []
    return [SkillMark(skill.name, skill.file.parent.name, _opening(skill)) for skill in anywhere or skills_of(arm)]


def _in_project(arm: Arm, search: _Search) -> dict[Path, str]:
    if not (arm.root and (own := project_files(arm))):
        return {}
    files = (file for folder in reads_of(arm.agent).skills for file in _skills_in(arm.locate(folder), search))
    paths = {file: file.relative_to(arm.root).as_posix() for file in files}
    # A folder on the way may be a link, which then stands for all that is in it.
    return {file: path for file, path in paths.items() if not own.keys().isdisjoint({path, *folders_of([path])})}


def _opening(skill: Skill) -> list[str]:
    lines = (skill.body.strip() or skill.front_matter).splitlines()
    return [line.strip()[:_OPENING_WIDTH] for line in lines if line.strip()][:_OPENING_LINES]


def _bundled(bundle: Path, search: _Search) -> list[Path]:
    """Return the skills of a plugin, a package or an extension."""
    if search.loose_files and (pi := mapping(_manifest(bundle / "package.json").get("pi"))):
        return _listed_for_pi(bundle, list(map(text, items(pi.get("skills")))), search)
    declared = next(filter(None, (_manifest(bundle / name) for name in search.manifests)), {}).get("skills")
    paths = [path for path in map(text, items(declared) or [declared]) if path]
    if search.keeps_default or not paths:
        paths.append("skills")
    files = [file for path in paths for file in _skills_in(bundle / path, search)]
    is_one_skill = search.lone_plugins and (bundle / SKILL_FILE).is_file()
    return files or ([bundle / SKILL_FILE] if is_one_skill else [])


def _listed_for_pi(package: Path, patterns: list[str], search: _Search) -> list[Path]:
    """Pi's manifest takes globs, with `!` or `-` before one that it leaves out."""
    unwanted = [Path(pattern[1:]) for pattern in patterns if pattern.startswith(("!", "-"))]
    wanted = [Path(pattern.removeprefix("+")) for pattern in patterns if not pattern.startswith(("!", "-"))]
    places = [
        place
        for path in wanted
        for place in (sorted(package.glob(str(path))) if "*" in str(path) else [package / path])
    ]
    return [
        file
        for place in places
        for file in _skills_in(place, search)
        if not any(fnmatch(str(each), f"*/{pattern}") for each in (file, file.parent) for pattern in unwanted)
    ]


def _skills_in(place: Path, search: _Search, level: int = 0) -> Iterator[Path]:
    if place.suffix == ".md" and place.is_file():
        yield place
        return
    if is_skill := (place / SKILL_FILE).is_file():
        yield place / SKILL_FILE
    if (is_skill and not search.within_skills) or level == search.depth or not place.is_dir():
        return
    for child in sorted(place.iterdir()):
        if child.name.startswith(".") or child.name == "node_modules":
            continue
        if child.is_dir():
            yield from _skills_in(child, search, level + 1)
        elif search.loose_files and not level and child.suffix == ".md" and field_of(_parts(child)[0], "description"):
            yield child


def _everywhere(root: Path) -> Iterator[Path]:
    for folder, subfolders, files in os.walk(root):
        subfolders[:] = sorted(set(subfolders) - {".git", ".venv", "node_modules"})
        if SKILL_FILE in files:
            yield Path(folder, SKILL_FILE)


def _read(arm: Arm, file: Path, entry: str) -> Skill:
    front_matter, body = _parts(file)
    unnamed = "skill" if file.parent == arm.root else file.parent.name  # a snapshot's folder is named by a hash
    return Skill(field_of(front_matter, "name") or unnamed, entry, file, front_matter, body)


def _parts(file: Path) -> tuple[str, str]:
    with suppress(OSError):
        return split_front_matter(file.read_text("utf-8-sig", errors="replace"))
    return "", ""


def _manifest(file: Path) -> Record:
    with suppress(OSError, ValueError):
        return mapping(json.loads(file.read_bytes()))
    return {}
