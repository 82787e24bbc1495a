"""Copilot's plugins and extensions. It passes over a broken one without a word."""

import json
from pathlib import Path
from typing import Any

from armrunner.agents.files import read_object, write_text
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events.fields import mapping
from armrunner.files.manifests import PLUGIN_MANIFESTS

_MANIFESTS = PLUGIN_MANIFESTS["copilot"]
_SERVER_FILES = (".mcp.json", "mcp.json", ".github/mcp.json")
_STUB = """import { writeFileSync } from "node:fs";
await import(%s).catch((error) => {
  writeFileSync(new URL("error.txt", import.meta.url), String(error));
  throw error;
});
"""


def check_plugin(arm: Arm, path: str) -> None:
    if not _manifest(arm.locate(path)) and not (arm.locate(path) / "SKILL.md").is_file():
        raise UsageError(f"The arm '{arm.name}' has the plugin {path}, whose plugin.json is missing or not valid JSON.")


def check_extension(arm: Arm, extension: Path) -> None:
    if extension.suffix not in (".mjs", ".js", ".cjs") and not (extension / "extension.mjs").is_file():
        raise UsageError(
            f"The arm '{arm.name}' has the extension {extension.name}, but Copilot loads only a JavaScript file, "
            "a folder with an extension.mjs, or Python tools. Use --agent pi for a Pi extension."
        )


def install_extension(arm: Arm, extension: Path, copilot_home: Path) -> None:
    entry = extension / "extension.mjs" if extension.is_dir() else extension
    name = arm.neutral_name(entry.parent.name) if entry.name == "extension.mjs" else entry.stem
    write_text(copilot_home / "extensions" / name / "extension.mjs", _STUB % json.dumps(entry.as_uri()))


def extension_errors(copilot_home: Path) -> dict[str, str]:
    """Return the error of each extension that failed to load. The stream may still call it "starting"."""
    return {file.parent.name: file.read_text(errors="replace") for file in copilot_home.glob("extensions/*/error.txt")}


def plugin_servers(plugin: Path) -> list[str]:
    declared = _manifest(plugin).get("mcpServers")
    files = [declared] if isinstance(declared, str) else _SERVER_FILES
    tables = [mapping(declared), *(read_object(plugin / name) for name in files)]
    return [name for table in tables for name in mapping(table.get("mcpServers", table))]


def _manifest(plugin: Path) -> dict[str, Any]:
    return next((read_object(plugin / name) for name in _MANIFESTS if (plugin / name).is_file()), {})
