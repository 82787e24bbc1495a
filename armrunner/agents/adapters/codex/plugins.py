"""Installing an arm's plugins, into the cache that `codex plugin add` would fill."""

import json
import re
import shutil
from pathlib import Path

from armrunner.agents.files import read_object, write_json
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events import Record
from armrunner.events.fields import items, mapping, text
from armrunner.files.manifests import PLUGIN_MANIFESTS

_MANIFESTS = PLUGIN_MANIFESTS["codex"]
_MARKETPLACE = "local"
_SERVERS_FILE = ".mcp.json"


def check(arm: Arm) -> None:
    """Refuse a plugin, or a part of one, that Codex cannot read and would silently skip."""
    for path in arm.config.plugins:
        plugin, subject = arm.locate(path), f"The plugin {path} of the arm '{arm.name}'"
        manifest = read_object(plugin / _manifest(plugin))
        if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", text(manifest.get("name"))):
            raise UsageError(f"{subject} has no {_MANIFESTS[0]} with a valid `name`. Add one.")
        for key in ("skills", "mcpServers", "hooks"):
            for part in items(manifest.get(key)) or [manifest.get(key)]:
                if isinstance(part, str) and not (part.startswith("./") and (plugin / part).exists()):
                    raise UsageError(
                        f"{subject} names {part} under `{key}`, but Codex needs a path that starts with ./ "
                        "and exists. If it is built, set `setup` under [arm] in armrunner.toml."
                    )
        if (plugin / _servers_file(manifest)).exists() and not _is_json(plugin / _servers_file(manifest)):
            raise UsageError(f"{subject} has a {_servers_file(manifest)} that is not JSON. Correct it.")


def server_names(arm: Arm) -> list[str]:
    return [name for path in arm.config.plugins for name in _servers(arm.locate(path))]


def install(plugin: Path, home: Path, policy: Record) -> str:
    """Copy the plugin with `policy` added to its MCP servers, which config.toml cannot do. Returns its id."""
    manifest = read_object(plugin / _manifest(plugin))
    name = text(manifest.get("name"))
    copy = home / "plugins/cache" / _MARKETPLACE / name / "local"
    if not copy.exists():
        shutil.copytree(plugin, copy, ignore=lambda folder, _: ["node_modules"] if Path(folder) == plugin else [])
        if (plugin / "node_modules").exists():  # too large to copy for each trial
            (copy / "node_modules").symlink_to(plugin / "node_modules")
        if servers := {name: with_policy(policy, mapping(server)) for name, server in _servers(plugin).items()}:
            write_json(copy / _SERVERS_FILE, {"mcpServers": servers})
            write_json(copy / _manifest(plugin), manifest | {"mcpServers": f"./{_SERVERS_FILE}"})
    return f"{name}@{_MARKETPLACE}"


def with_policy(policy: Record, server: Record) -> Record:
    lists = {key: items(server.get(key)) + value for key, value in policy.items() if isinstance(value, list)}
    if "command" not in server:
        del lists["env_vars"]  # Codex rejects it for a server that it does not start
    return server | {key: value for key, value in policy.items() if not isinstance(value, list)} | lists


def _servers(plugin: Path) -> Record:
    manifest = read_object(plugin / _manifest(plugin))
    declared = mapping(manifest.get("mcpServers")) or read_object(plugin / _servers_file(manifest))
    return mapping(declared.get("mcpServers", declared))


def _servers_file(manifest: Record) -> str:
    return text(manifest.get("mcpServers")) or _SERVERS_FILE


def _manifest(plugin: Path) -> str:
    return next((name for name in _MANIFESTS if (plugin / name).is_file()), _MANIFESTS[0])


def _is_json(path: Path) -> bool:
    try:
        json.loads(path.read_bytes())
    except (OSError, ValueError):
        return False
    return True
