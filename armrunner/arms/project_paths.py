"""Telling by their paths which files are a project's agent configuration, and which agent reads each."""

from collections.abc import Iterable
from typing import NamedTuple

from armrunner.files.globs import matches_glob

INSTALLED = frozenset({".git", ".venv", "venv", "node_modules"})
"""Folders of other people's files, whose instructions are not the project's."""


class Reads(NamedTuple):
    """What one agent finds in a project by itself, as globs from the project's top."""

    always: tuple[str, ...]
    """The instructions in each request."""
    on_use: tuple[str, ...]
    skills: tuple[str, ...]
    """Its folders of skills."""
    follows_imports: bool = False
    """`@path` in its instructions brings that file in."""
    fallbacks: tuple[str, ...] = ()
    """Of these instructions, it reads only the first that there is."""
    writes: tuple[str, ...] = ()
    """What the CLI itself leaves in a project, which is no work of the model's."""


READS = {
    "claude": Reads(
        always=("CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "AGENTS.md", ".claude/rules/**"),
        fallbacks=("CLAUDE.md", "AGENTS.md"),
        on_use=("**/CLAUDE.md", "**/CLAUDE.local.md", "**/.claude/**", ".mcp.json"),
        skills=(".claude/skills",),
        follows_imports=True,
    ),
    "codex": Reads(
        always=("AGENTS.override.md", "AGENTS.md"),
        fallbacks=("AGENTS.override.md", "AGENTS.md"),
        on_use=("**/AGENTS.md", "**/AGENTS.override.md", ".codex/**", ".agents/**"),
        skills=(".agents/skills", ".codex/skills"),
    ),
    "copilot": Reads(
        always=("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md", ".claude/rules/**"),
        on_use=(
            *("**/AGENTS.md", "**/CLAUDE.md", ".claude/**", ".agents/**", ".mcp.json", ".github/mcp.json"),
            *(f".github/{part}/**" for part in ("instructions", "skills", "agents", "hooks", "copilot", "extensions")),
            *(".github/prompts/**", ".github/lsp.json"),
        ),
        skills=(".github/skills", ".agents/skills", ".claude/skills"),
        follows_imports=True,
    ),
    "gemini": Reads(
        always=("GEMINI.md",),
        on_use=("**/GEMINI.md", ".gemini/**", ".agents/**", ".geminiignore"),
        skills=(".agents/skills", ".gemini/skills"),
        follows_imports=True,
    ),
    "opencode": Reads(
        always=("AGENTS.md", "CLAUDE.md"),
        fallbacks=("AGENTS.md", "CLAUDE.md"),
        on_use=(
            *("**/AGENTS.md", "**/CLAUDE.md", "opencode.json", "opencode.jsonc"),
            *(".opencode/**", ".agents/**", ".claude/skills/**"),
        ),
        skills=(".opencode/skills", ".opencode/skill", ".agents/skills", ".claude/skills"),
        writes=(".opencode/.gitignore", ".opencode/node_modules/**", ".opencode/package*.json", ".opencode/bun.lock"),
    ),
    "pi": Reads(
        always=("AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".pi/SYSTEM.md", ".pi/APPEND_SYSTEM.md"),
        fallbacks=("AGENTS.override.md", "AGENTS.md", "CLAUDE.md"),
        on_use=(".pi/**", ".agents/**"),
        skills=(".pi/skills", ".agents/skills"),
        writes=(".pi/npm/**", ".pi/git/**"),
    ),
}
_EVERY_GLOB = sorted({glob for reads in READS.values() for glob in (*reads.always, *reads.on_use)})
_TELLING_NAMES = {next(part for part in glob.split("/") if part != "**") for glob in _EVERY_GLOB}


def reads_of(agent: str) -> Reads:
    """An agent under `[agents]` may read any of it."""
    return READS.get(agent, Reads((), tuple(_EVERY_GLOB), ()))


def matches_one(path: str, globs: Iterable[str]) -> bool:
    return any(matches_glob(path, glob) for glob in globs)


def is_configuration(path: str) -> bool:
    """Whether any agent reads it. One agent's files often point to another's, so they travel together."""
    parts = path.split("/")
    first = next((at for at, part in enumerate(parts) if part in _TELLING_NAMES), None)
    return first is not None and INSTALLED.isdisjoint(parts[:first]) and matches_one(path, _EVERY_GLOB)


def is_declared(path: str, project: bool | list[str]) -> bool:
    """Whether an arm's `project` takes this path."""
    if isinstance(project, bool):
        return project and is_configuration(path)
    return matches_one(path, (f"{entry.removeprefix('./').rstrip('/')}/**" for entry in project))
