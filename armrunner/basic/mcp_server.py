"""The MCP server that offers Python tools to other agents. It is slow to import."""

from typing import Any, TextIO

import anyio
import anyio.to_thread
from mcp import stdio_server, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from armrunner.basic.tool import Result, Tool


def serve(tools: dict[str, Tool], stdin: TextIO, stdout: TextIO) -> None:
    anyio.run(_serve, tools, stdin, stdout)


async def _serve(tools: dict[str, Tool], stdin: TextIO, stdout: TextIO) -> None:
    # Agents send calls in parallel, and two edits of one file must not race.
    one_at_a_time = anyio.CapacityLimiter(1)

    async def list_tools(_context: ServerRequestContext[Any], _page: object) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[
                types.Tool(name=tool.name, description=tool.description, input_schema=tool.parameters)
                for tool in tools.values()
            ]
        )

    async def call_tool(_context: ServerRequestContext[Any], call: types.CallToolRequestParams) -> types.CallToolResult:
        if tool := tools.get(call.name):
            result = await anyio.to_thread.run_sync(tool.call, call.arguments or {}, limiter=one_at_a_time)
        else:
            result = Result(f"There is no tool named {call.name!a}.", error=True)
        return types.CallToolResult(content=[types.TextContent(text=result.output)], is_error=result.error)

    server: Server[Any] = Server("tools", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server(anyio.wrap_file(stdin), anyio.wrap_file(stdout)) as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())
