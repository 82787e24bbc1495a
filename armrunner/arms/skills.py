"""The text of an arm's skills, which the model reads only later and so is in no first request."""

import re
from pathlib import Path

from armrunner.arms.arm import Arm

_PLACES = ("SKILL.md", "*/SKILL.md", "skills/*/SKILL.md")
_FRONT_MATTER = re.compile(r"\A---\s*\n.*?\n---[ \t]*\n", re.DOTALL)


def skill_bodies(arm: Arm) -> dict[str, str]:
    """Return each SKILL.md without its front matter, by its path. Plugins and packages hold skills too."""
    bodies = {}
    for path in map(Path, (*arm.config.skills, *arm.config.plugins, *arm.config.extensions)):
        folder = path.parent if path.name == "SKILL.md" else path
        located = arm.locate(str(folder))
        for file in sorted(file for place in _PLACES for file in located.glob(place) if file.is_file()):
            text = file.read_text("utf-8-sig", errors="replace")
            bodies[str(folder / file.relative_to(located))] = _FRONT_MATTER.sub("", text)
    return bodies
