"""The files that an arm loads, in the forms that several agents take."""

from pathlib import Path

from armrunner.arms.arm import Arm
from armrunner.arms.skills import skills_of


def python_extensions(arm: Arm) -> list[str]:
    return [str(arm.locate(path)) for path in arm.config.extensions if path.endswith(".py")]


def native_extensions(arm: Arm) -> list[Path]:
    return [arm.locate(path) for path in arm.config.extensions if not path.endswith(".py")]


def skill_paths(arm: Arm) -> list[Path]:
    """Return the folder of each of the arm's skills, even where the arm names its SKILL.md."""
    return [path.parent if path.is_file() else path for path in map(arm.locate, arm.config.skills)]


def single_skill_paths(arm: Arm) -> list[Path]:
    """The same, for an agent that cannot take a folder of skills. An entry that holds none stays, to be refused."""
    skills = skills_of(arm)
    return [
        folder
        for entry, path in zip(arm.config.skills, skill_paths(arm), strict=True)
        for folder in [skill.file.parent for skill in skills if skill.entry == entry] or [path]
    ]


def joined_instructions(arm: Arm) -> str:
    return "\n\n".join(arm.locate(path).read_bytes().decode(errors="replace") for path in arm.config.instructions)
