"""The MCP server that a Node package is or depends on."""

import json
import posixpath
import re
from typing import Any

from armrunner.commands.init.detect.finding import Finding
from armrunner.commands.init.detect.folder import Folder
from armrunner.commands.init.detect.servers import (
    OFFICIAL_SCOPE,
    dependency_finding,
    likeliest_program,
    server_finding,
    stdio_arguments,
)
from armrunner.commands.init.detect.setups import NODE_PROGRAMS, node_setup
from armrunner.events.fields import mapping, text
from armrunner.settings.packages import read_package_json
from armrunner.settings.schema import McpServer

_SDKS = {f"{OFFICIAL_SCOPE}sdk", f"{OFFICIAL_SCOPE}server", "fastmcp", "mcp-framework"}
_SERVER_PACKAGE = re.compile(rf"^{OFFICIAL_SCOPE}server-|\bmcp\b")
_CLIENT = r"@modelcontextprotocol/(sdk/)?client"
_SERVER = r"@modelcontextprotocol/(sdk/)?server|fastmcp|mcp-framework"
_SOURCES = (".js", ".mjs", ".cjs", ".ts", ".mts")


def own_server(folder: Folder) -> Finding | None:
    dependencies = _dependencies(folder)
    if "mcpName" not in folder.package_json and _SDKS.isdisjoint(dependencies):
        return None
    only_a_client = any(folder.sources(_SOURCES, _CLIENT)) and not any(folder.sources(_SOURCES, _SERVER))
    if only_a_client or not (entry := _entry(folder)):
        return None
    runner = f"{NODE_PROGRAMS}/tsx" if entry.endswith("ts") and "tsx" in dependencies else "node"
    setup = node_setup(folder, for_dev_dependency=bool(dependencies))
    package = text(folder.package_json.get("name")) or folder.path.name
    stdio = stdio_arguments(map(folder.text, folder.sources(_SOURCES)))
    return server_finding("an MCP server in Node", package, setup, McpServer([runner, f"{{arm}}/{entry}"]), stdio=stdio)


def server_dependency(folder: Folder) -> Finding | None:
    for package in _dependencies(folder):
        if package not in _SDKS and _SERVER_PACKAGE.search(package) and (programs := _programs_of(package, folder)):
            setup = node_setup(folder, for_dev_dependency=True)
            return dependency_finding(package, setup, f"{NODE_PROGRAMS}/{likeliest_program(programs)}")
    return None


def _dependencies(folder: Folder) -> list[str]:
    return [name for key in ("dependencies", "devDependencies") for name in mapping(folder.package_json.get(key))]


def _declared_programs(manifest: dict[str, Any], package: str) -> dict[str, Any]:
    declared = manifest.get("bin")
    return {posixpath.basename(package): declared} if isinstance(declared, str) else mapping(declared)


def _entry(folder: Folder) -> str | None:
    manifest = folder.package_json
    scripts = mapping(manifest.get("scripts"))
    programs = _declared_programs(manifest, "")
    started = re.fullmatch(r"(?:node|tsx) (\S+)", text(scripts.get("start")))
    declared = [programs and programs[likeliest_program(list(programs))], started and started[1], manifest.get("main")]
    for path in map(posixpath.normpath, filter(None, map(text, declared))):
        if path in folder.files or "build" in scripts:  # `npm init` names a main file that may never be written
            return path
    return next(folder.sources(_SOURCES, r"StdioServerTransport|server/stdio|new FastMCP"), None)


def _programs_of(package: str, folder: Folder) -> list[str]:
    """The names of a package's programs, from the lock file or the installed package, or else guessed."""
    try:
        locked = mapping(mapping(json.loads(folder.text("package-lock.json"))).get("packages"))
    except ValueError:
        locked = {}
    place = f"node_modules/{package}"
    if manifest := mapping(locked.get(place)) or read_package_json(folder.path / place):
        return list(_declared_programs(manifest, package))
    return [posixpath.basename(package.replace(OFFICIAL_SCOPE, "mcp-"))]
