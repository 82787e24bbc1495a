"""The HTTP MCP servers that an arm has started for each round."""

import socket
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

from armrunner.agents.files import write_json
from armrunner.agents.mcp_servers import declared_servers
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm

_LAUNCHER = Path(__file__).with_name("http_launcher.py")


def free_ports(arm: Arm) -> dict[str, int]:
    """A port for each such server, by its name."""
    with ExitStack() as held:
        names = [name for name, server in arm.config.mcp.items() if server.url and server.command]
        return {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}


def with_servers_started(context: Context, command: list[str]) -> list[str]:
    """The agent's command, behind one that starts those servers."""
    if not context.ports:
        return command
    servers = [
        {
            "command": server.command,
            "env": server.env,
            "host": urlsplit(server.url).hostname,
            "port": context.ports[name],
        }
        for name, server in declared_servers(context).items()
        if server.url and server.command
    ]
    listed = write_json(context.state / "http-servers.json", servers)
    return [sys.executable, "-I", "-S", str(_LAUNCHER), str(listed), *command]
