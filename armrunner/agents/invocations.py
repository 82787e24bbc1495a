"""Telling whether a prompt begins with a command or a skill that the arm loads.

Pi and Codex need no telling: they get each prompt as it is, and report the skills that it loads.
Copilot runs none without a terminal.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from armrunner.agents.files import read_object, text_of
from armrunner.arms.arm import Arm
from armrunner.arms.project_files import OPENCODE_SETTINGS, parse_json, project_files
from armrunner.arms.skills import skills_of
from armrunner.basic.front_matter import field_of
from armrunner.events.fields import items, mapping, text
from armrunner.files.manifests import CLAUDE_MANIFEST

INVOKED = "armrunner.invoked"
"""The type of the trace's record that names the skill with which a round's prompt began."""
_OPENING = re.compile(r"/(\S+)\s*(.*)", re.DOTALL)


class Invocation(NamedTuple):
    name: str
    """As the prompt spells it, without the slash."""
    arguments: str
    skill: str | None
    """The name in its front matter, if it is a skill."""


class _Commands(NamedTuple):
    """Where one agent finds commands."""

    project_folders: tuple[str, ...]
    suffix: str = ".md"
    separator: str = ":"
    """Between a subfolder and a file, in a command's name."""
    in_bundles: bool = True
    runs_skills: bool = True


_COMMANDS = {
    "claude": _Commands((".claude/commands",)),
    "gemini": _Commands((".gemini/commands",), suffix=".toml", runs_skills=False),
    "opencode": _Commands((".opencode/commands", ".opencode/command"), separator="/", in_bundles=False),
}


def invocation_in(prompt: str, arm: Arm) -> Invocation | None:
    if not (opening := _OPENING.fullmatch(prompt)):
        return None
    known = invocable(arm)
    return Invocation(opening[1], opening[2], known[opening[1]]) if opening[1] in known else None


def invocable(arm: Arm) -> dict[str, str | None]:
    """Each name that a prompt can invoke, with the skill's own name if it is a skill."""
    if arm.command or arm.agent not in _COMMANDS:
        return {}
    where = _COMMANDS[arm.agent]
    commands: dict[str, str | None] = dict.fromkeys(_command_names(arm, where))
    skills = dict(_skill_names(arm)) if where.runs_skills else {}
    # Of a skill and a command with one name, Claude Code takes the skill and OpenCode the command.
    return commands | skills if arm.agent == "claude" else skills | commands


def _skill_names(arm: Arm) -> Iterator[tuple[str, str]]:
    for skill in reversed(skills_of(arm)):
        if arm.agent != "claude":
            yield skill.name, skill.name
        elif not field_of(skill.front_matter, "user-invocable").lower().startswith("false"):
            if skill.name not in arm.namesakes:
                yield skill.name, skill.name
            if skill.entry in arm.config.plugins:
                plugin = _plugin_name(arm.locate(skill.entry))
                yield from ((f"{plugin}:{name}", skill.name) for name in (skill.name, skill.file.parent.name))
            elif skill.entry not in arm.config.skills:  # those are linked in under their own names
                yield skill.file.parent.name, skill.name


def _command_names(arm: Arm, where: _Commands) -> Iterator[str]:
    own = project_files(arm)
    for folder in where.project_folders:
        if any(f"{path}/".startswith(f"{folder}/") or folder.startswith(f"{path}/") for path in own):
            yield from _names_in(arm.locate(folder), where)
    for path in filter(own.__contains__, OPENCODE_SETTINGS) if arm.agent == "opencode" else ():
        yield from mapping(parse_json(text_of(arm.locate(path))).get("command"))
    for bundle in map(arm.locate, (*arm.config.plugins, *arm.config.extensions) if where.in_bundles else ()):
        declared = _manifest(bundle).get("commands") if arm.agent == "claude" else None
        places = filter(None, ["commands", *map(text, items(declared) or [declared])])
        names = [*(name for place in places for name in _names_in(bundle / place, where)), *mapping(declared)]
        yield from (f"{_plugin_name(bundle)}:{name}" for name in names) if arm.agent == "claude" else names


def _names_in(place: Path, where: _Commands) -> list[str]:
    if place.is_file():
        return [place.stem]
    files = place.rglob(f"*{where.suffix}")
    return [where.separator.join(file.relative_to(place).with_suffix("").parts) for file in files]


def _manifest(plugin: Path) -> dict[str, object]:
    return read_object(plugin / CLAUDE_MANIFEST)


def _plugin_name(plugin: Path) -> str:
    return text(_manifest(plugin).get("name")) or plugin.name
