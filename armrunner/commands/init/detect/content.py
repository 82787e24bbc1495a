"""Skills and instructions: text for the model, with nothing to build."""

import re
from pathlib import PurePosixPath

from armrunner.commands.init.detect.finding import Finding
from armrunner.commands.init.detect.folder import Folder
from armrunner.files.manifests import SKILL_FILE
from armrunner.settings.schema import ArmConfig

# Each with the agent that it is written for.
_INSTRUCTIONS = {"AGENTS.md": "codex", "CLAUDE.md": "claude", "GEMINI.md": "gemini"}
_SKILL_HOMES = {
    ".agents/skills": "codex",
    ".claude/skills": "claude",
    ".codex/skills": "codex",
    ".gemini/skills": "gemini",
    ".github/skills": "copilot",
    ".opencode/skills": "opencode",
    ".pi/skills": "pi",
}


def published_skills(folder: Folder) -> Finding | None:
    skills = ["."] if SKILL_FILE in folder.files else _skills_under(folder, "skills") or _skills_under(folder, ".")
    skills = skills or _deeper_skills(folder)
    return Finding("skills", _counted(skills), [ArmConfig(skills=_by_folder(skills))]) if skills else None


def project_guidance(folder: Folder, agent: str | None) -> Finding | None:
    """The instructions and the skills that an agent working in this repository would be given, together."""
    instructions = _one_for(agent, {name: owner for name, owner in _INSTRUCTIONS.items() if name in folder.files})
    agent = agent or _INSTRUCTIONS.get(instructions)
    home = _one_for(agent, {home: owner for home, owner in _SKILL_HOMES.items() if _skills_under(folder, home)})
    if not (instructions or home):
        return None
    skills = _skills_under(folder, home)
    parts = (instructions and f"instructions in {instructions}", home and f"{_counted(skills)} in {home}/")
    config = ArmConfig(instructions=[instructions] if instructions else [], skills=_by_folder(skills))
    what = " and ".join(filter(None, parts))
    # Naming the files serves an agent that would not find them by itself.
    return Finding(
        "project", what, [ArmConfig(project=True), config], prefers=agent or _SKILL_HOMES[home], is_for_developers=True
    )


def _one_for(agent: str | None, owners: dict[str, str]) -> str:
    """The name that belongs to the agent, else the first. Empty where there is none."""
    return min(owners, key=lambda name: owners[name] != agent, default="")


def _skills_under(folder: Folder, home: str) -> list[str]:
    skills = (PurePosixPath(name).parent for name in folder.files if name.endswith(f"/{SKILL_FILE}"))
    return [str(skill) for skill in skills if str(skill.parent) == home]


def _deeper_skills(folder: Folder) -> list[str]:
    """Those in `src/skills/NAME` or `skills/TOPIC/NAME`, but not an agent's own, a test's or another skill's."""
    skills = (PurePosixPath(name).parent for name in folder.sources((f"/{SKILL_FILE}",)))
    placed = (str(skill) for skill in skills if re.fullmatch(r"(src/skills|skills/[^/.][^/]*)/[^/]+", str(skill)))
    return [skill for skill in placed if not folder.is_in_a_skill(skill)]


def _by_folder(skills: list[str]) -> list[str]:
    """Name a folder of skills, and not each, so that every version loads those that it has."""
    return list(dict.fromkeys(skill.rpartition("/")[0] or skill for skill in skills))


def _counted(skills: list[str]) -> str:
    return "a skill" if len(skills) == 1 else f"{len(skills)} skills"
