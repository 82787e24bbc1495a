"""Reading an arm's plugins and skills. Claude Code silently accepts an empty folder for either."""

import json
import re
from pathlib import Path
from typing import Any

from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events.fields import mapping, text
from armrunner.files.manifests import CLAUDE_MANIFEST

_PLUGIN_PARTS = (CLAUDE_MANIFEST, ".mcp.json", ".lsp.json", "SKILL.md", "skills", "commands", "agents", "hooks")
_SKILL_NAME = re.compile(r"\A---\s*\n(?:(?!---).*\n)*?name:[ \t]*[\"']?(\w[\w.-]*)[\"']?[ \t]*$", re.MULTILINE)


def plugin_servers(arm: Arm) -> list[str]:
    """The plugins' MCP servers, as Claude Code names them."""
    names = []
    for path in arm.config.plugins:
        plugin = arm.locate(path)
        if not any((plugin / part).exists() for part in _PLUGIN_PARTS):
            raise UsageError(
                f"The arm '{arm.name}' lists {path} under `plugins`, but that is no Claude plugin. "
                f"Name the folder that holds {CLAUDE_MANIFEST}."
            )
        manifest = _read_json(arm, plugin / CLAUDE_MANIFEST)
        if not manifest.get("name") and plugin == arm.root:  # it would be called after the snapshot's folder
            raise UsageError(f"The plugin of the arm '{arm.name}' has no name. Give it one in {CLAUDE_MANIFEST}.")
        declared = manifest.get("mcpServers")
        for source in (".mcp.json", *(declared if isinstance(declared, list) else [declared])):
            if isinstance(source, str) and source.endswith((".mcpb", ".dxt")):
                raise UsageError(
                    f"The plugin {path} of the arm '{arm.name}' has the bundle {source}, whose tools cannot be "
                    "permitted by name. Declare its server in the plugin's .mcp.json."
                )
            servers = _read_json(arm, plugin / source) if isinstance(source, str) else mapping(source)
            prefix = f"plugin:{text(manifest.get('name')) or plugin.name}"
            names += [f"{prefix}:{server}" for server in mapping(servers.get("mcpServers", servers))]
    return names


def skill_folders(arm: Arm) -> dict[str, Path]:
    """Return the skills' folders, by the name that the model sees. An arm may name a skill or a folder of them."""
    folders: dict[str, Path] = {}
    for path in arm.config.skills:
        place = arm.locate(path)
        own = place if place.name == "SKILL.md" else place / "SKILL.md"
        files = [own] if own.is_file() else sorted(place.glob("*/SKILL.md"))
        if not files:
            raise UsageError(f"The arm '{arm.name}' lists {path} under `skills`, but no SKILL.md is there. Correct it.")
        for file in files:
            named = _SKILL_NAME.match(file.read_text(encoding="utf-8-sig", errors="replace"))
            name = named[1] if named else "skill" if file.parent == arm.root else file.parent.name
            if folders.setdefault(name, file.parent) != file.parent:
                raise UsageError(f"The arm '{arm.name}' has two skills called '{name}'. Rename one, or leave it out.")
    return folders


def _read_json(arm: Arm, path: Path) -> dict[str, Any]:
    try:
        return mapping(json.loads(path.read_bytes())) if path.is_file() else {}
    except ValueError as error:
        raise UsageError(f"The arm '{arm.name}': {path} is not JSON ({error}). Correct it.") from error
