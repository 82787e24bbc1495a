"""What the detectors of MCP servers share."""

import re

from armrunner.commands.init.detect.finding import Finding
from armrunner.settings.schema import ArmConfig, McpServer

OFFICIAL_SCOPE = "@modelcontextprotocol/"


def server_finding(what: str, package: str, setup: str | None, *servers: McpServer) -> Finding:
    """A finding that tries each server with and without the workspace as its argument.

    Some servers must be told their folder, and others refuse any argument.
    """
    arguments: list[list[str]] = [[], ["{workspace}"]]
    if "filesystem" in package:  # these start without a folder, and then refuse every path
        arguments.reverse()
    variants = (McpServer([*server.command, *more], server.env) for server in servers for more in arguments)
    return Finding(what, [ArmConfig(setup=setup, mcp={server_name(package): server}) for server in variants])


def dependency_finding(package: str, setup: str | None, program: str) -> Finding:
    return server_finding(f"the MCP server {package} among the dependencies", package, setup, McpServer([program]))


def server_name(package: str) -> str:
    """A short name for the server, as it is part of each tool's name in every request."""
    words = re.findall(r"[a-z0-9]+", package.lower().removeprefix(OFFICIAL_SCOPE))
    return "-".join([word for word in words if word not in ("mcp", "server")][-2:]) or "tools"


def likeliest_program(names: list[str]) -> str:
    return min(names, key=lambda name: ("mcp" not in name, "serve" not in name))
