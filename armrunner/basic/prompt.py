"""The system prompt."""

from pathlib import Path

from armrunner.basic.config import Config
from armrunner.basic.errors import LoadError
from armrunner.basic.front_matter import field_of, split_front_matter

_ROLE = """\
You are a coding agent. Carry out the user's request with the tools offered. Give paths relative to the working \
directory. Change only what the request calls for. Nobody can answer questions, so decide for yourself. When the \
work is done, reply briefly and call no tool."""
_SKILLS = "These skills are available. When one fits the request, read its file first and follow it."


def system_prompt(config: Config, server_instructions: dict[str, str]) -> str:
    parts = [_ROLE, *(_read(Path(file)) for file in config.instructions)]
    if config.server_instructions:
        parts += [f"The MCP server {name} says of its tools:\n{text}" for name, text in server_instructions.items()]
    if config.skills:
        parts.append("\n".join([_SKILLS, *(_skill_line(Path(folder)) for folder in config.skills)]))
    parts.append(f"The working directory is {Path.cwd()}.")  # last, so that a server can cache what all trials share
    return "\n\n".join(part.strip() for part in parts)


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise LoadError(f"Cannot read {path}: {error.strerror}.") from error


def _skill_line(folder: Path) -> str:
    file = folder / "SKILL.md"
    front_matter, _ = split_front_matter(_read(file))
    return f"- {field_of(front_matter, 'name') or folder.name} ({file}): {field_of(front_matter, 'description')}"
