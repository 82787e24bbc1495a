"""Which skill an eval file is about."""

from pathlib import Path

from armrunner.basic.front_matter import field_of, split_front_matter
from armrunner.files import limits
from armrunner.files.eval_places import declared_evals
from armrunner.files.text import read_text

_SKILL_PLACES = (
    "SKILL.md",
    "*/SKILL.md",
    "skills/*/SKILL.md",
    ".claude/skills/*/SKILL.md",
    ".agents/skills/*/SKILL.md",
)


def home_of(file: Path) -> Path:
    """The folder of the skill or the plugin that an eval file belongs to."""
    return file.parent.parent if file.parent.name.lower() == "evals" else file.parent


def suite_around(case: Path) -> tuple[Path, Path] | None:
    """The folder of evals that a plugin's case lies in, and the folder of the plugin or the skill that they are for."""
    for folder in case.parents:
        if (declared := declared_evals(folder)) and case.is_relative_to(declared):
            return declared, folder
    return next(((folder, folder.parent) for folder in case.parents if folder.name.lower() == "evals"), None)


def skills_at(home: Path) -> list[str]:
    """The name of the skill in a folder, or else those of the skills just below it."""
    files = next((found for place in _SKILL_PLACES if (found := sorted(home.glob(place)))), [])
    front_matters = (split_front_matter(read_text(file, limits.TEXT_BYTES))[0] for file in files)
    return [field_of(front, "name") or file.parent.name for file, front in zip(files, front_matters, strict=True)]
