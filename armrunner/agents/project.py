"""What an arm with `project` does to a trial's workspace."""

import json
import re
from functools import partial
from pathlib import Path

from armrunner.arms.arm import Arm
from armrunner.arms.project_files import OPENCODE_SETTINGS, imported_prose, project_files, replaces
from armrunner.arms.project_paths import matches_one, reads_of
from armrunner.files.tree import Changes, Entry
from armrunner.tasks.project_overlay import Overlay

_OPENCODE_SCHEMA = json.dumps({"$schema": "https://opencode.ai/config.json"})[:-1].encode()
_FOUND_ABOVE = {
    "claude": (
        *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".mcp.json"),
        *(f".claude/{part}" for part in ("CLAUDE.md", "rules", "skills", "agents", "commands")),
    ),
    "opencode": ("AGENTS.md", "CLAUDE.md", "opencode.json", "opencode.jsonc", ".opencode", ".claude/skills", ".agents"),
    "pi": ("AGENTS.override.md", "AGENTS.md", "AGENTS.MD", "CLAUDE.md", "CLAUDE.MD", ".agents/skills"),
    "copilot": tuple(f"{top}/{part}" for top in (".github", ".agents", ".claude") for part in ("skills", "agents")),
}
"""What an agent that reads its project also takes from the folders above, with no switch to stop it."""


def overlay_of(arm: Arm) -> Overlay | None:
    if not arm.config.project:
        return None
    own = project_files(arm)
    files: Changes = dict.fromkeys(imported_prose(own))
    files |= own
    if arm.agent == "opencode":
        files |= {path: _with_schema(own[path]) for path in OPENCODE_SETTINGS if path in own}
    return Overlay(files, partial(replaces, arm), partial(matches_one, globs=reads_of(arm.agent).writes))


def configuration_above(arm: Arm, scratch: Path) -> str | None:
    """Why the arm cannot run in this folder, if it cannot."""
    names = _FOUND_ABOVE.get(arm.agent, ()) if arm.config.project else ()
    for path in (folder / name for folder in (scratch.resolve().parents if names else ()) for name in names):
        if path.exists():
            return (
                f"{arm.agent} would read {path} along with the arm's `project`, as it lies above the workspace. "
                "Set TMPDIR to a folder that has no such file above it."
            )
    return None


def _with_schema(settings: Entry) -> Entry:
    """OpenCode would add this key itself, which would look like an edit."""
    if not settings.is_file or b'"$schema"' in settings.data:
        return settings
    opening = re.compile(rb"\A\s*\{(?=\s*(\})?)")
    return Entry(
        opening.sub(lambda found: _OPENCODE_SCHEMA + (b"" if found[1] else b","), settings.data), settings.kind
    )
