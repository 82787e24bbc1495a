"""Decides which tools are offered."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct

from armrunner.basic import builtin
from armrunner.basic.config import BUILTIN_TOOLS, Config
from armrunner.basic.errors import LoadError
from armrunner.basic.extensions import load_extensions
from armrunner.basic.functions import function_tool
from armrunner.basic.tool import Tool

if TYPE_CHECKING:
    from armrunner.basic.mcp_client import Connection


class Toolbox(Struct, frozen=True):
    tools: dict[str, Tool]
    servers: "list[Connection]"

    @property
    def server_instructions(self) -> dict[str, str]:
        return {server.name: server.instructions for server in self.servers if server.instructions}

    def check_servers(self) -> None:
        for server in self.servers:
            server.check_alive()


@contextmanager
def open_toolbox(config: Config) -> Iterator[Toolbox]:
    with ExitStack() as stack:
        servers = []
        if config.mcp:
            from armrunner.basic.mcp_client import connected

            servers = stack.enter_context(connected(config.mcp))
        loaded = load_extensions(config.extensions) + [tool for server in servers for tool in server.tools]
        allowed = BUILTIN_TOOLS if config.builtin_tools is None else config.builtin_tools
        own = [function_tool(name, getattr(builtin, name)) for name in BUILTIN_TOOLS if name in allowed]
        yield Toolbox(by_name(_enabled(own, config)) | by_name(_enabled(loaded, config)), servers)


def by_name(tools: list[Tool]) -> dict[str, Tool]:
    named: dict[str, Tool] = {}
    for tool in tools:
        if named.setdefault(tool.name, tool) is not tool:
            raise LoadError(f"Two loaded tools are named {tool.name}.")
    return named


def _enabled(tools: list[Tool], config: Config) -> list[Tool]:
    return [tool for tool in tools if {tool.name, tool.given_name}.isdisjoint(config.disabled_tools)]
