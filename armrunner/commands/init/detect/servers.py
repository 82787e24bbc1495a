"""What the detectors of MCP servers share."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from armrunner.commands.init.detect.finding import Finding
from armrunner.settings.schema import ArmConfig, McpServer

OFFICIAL_SCOPE = "@modelcontextprotocol/"
_WAYS_TO_STDIO = {
    r"""(command|add_parser)\(\s*(name\s*=\s*)?["']stdio["']|\.command\b.*\n(\s*@.*\n)*\s*(async )?def stdio\(""": [
        "stdio"
    ],
    r"""["']--stdio["']""": ["--stdio"],
    r"""["']--transport\b[^)]*default\s*=\s*["'](?!stdio)""": ["--transport", "stdio"],
}
"""Signs in a server's source that it speaks over stdio only when told to, with the arguments that tell it."""


def stdio_arguments(sources: Iterable[str]) -> list[list[str]]:
    texts = [text for text in sources if "stdio" in text]
    return [words for sign, words in _WAYS_TO_STDIO.items() if any(re.search(sign, text) for text in texts)]


def server_finding(
    what: str, package: str, setup: str | None, *servers: McpServer, stdio: Sequence[list[str]] = ()
) -> Finding:
    """A finding that tries each server with and without the workspace as its argument.

    Some servers must be told their folder, and others refuse any argument. Those in `stdio` are tried first.
    """
    arguments: list[list[str]] = [[], ["{workspace}"]]
    if "filesystem" in package:  # these start without a folder, and then refuse every path
        arguments.reverse()
    variants = (McpServer([*server.command, *more], server.env) for server in servers for more in (*stdio, *arguments))
    return Finding("mcp", what, [ArmConfig(setup=setup, mcp={server_name(package): server}) for server in variants])


def dependency_finding(package: str, setup: str | None, program: str) -> Finding:
    found = server_finding(f"the MCP server {package} among the dependencies", package, setup, McpServer([program]))
    return replace(found, is_for_developers=True)


def server_name(package: str) -> str:
    """A short name for the server, as it is part of each tool's name in every request."""
    words = re.findall(r"[a-z0-9]+", package.lower().removeprefix(OFFICIAL_SCOPE))
    return "-".join([word for word in words if word not in ("mcp", "server")][-2:]) or "tools"


def likeliest_program(names: list[str]) -> str:
    return min(names, key=lambda name: ("mcp" not in name, "serve" not in name))
