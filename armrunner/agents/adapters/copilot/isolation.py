"""Shutting out the skills, commands and agents in and above the workspace. Copilot has no one switch for that."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

_FOLDERS = (".github", ".agents", ".claude")
_DECLARED_NAME = re.compile(r"""\A---\s*$.*?^name:\s*["']?([^"'\r\n]*[^"'\s])""", re.MULTILINE | re.DOTALL)


def ignore_surroundings(workspace: Path) -> dict[str, Any]:
    """The settings that shut them out: skills by their place, the others by name."""
    folders = [parent / name for parent in (workspace, *workspace.resolve().parents) for name in _FOLDERS]
    return {
        "ignoredSkillsLocations": [str(folder / "skills") for folder in folders],
        "disabledSkills": sorted({name for folder in folders for name in _names(folder / "commands")}),
        "subagents": {"disabledSubagents": sorted({name for folder in folders for name in _names(folder / "agents")})},
    }


def _names(folder: Path) -> Iterator[str]:
    with suppress(OSError):
        for file in filter(Path.is_file, folder.rglob("*.md")):
            yield file.stem.removesuffix(".agent")
            yield from _DECLARED_NAME.findall(file.read_text(errors="replace"))
