"""The MCP client, which starts an arm's servers and calls their tools. It is slow to import."""

import json
import os
import re
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import Any

import anyio
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import ClientSession, ConnectionClosedError, MCPError, StdioServerParameters, stdio_client, types
from mcp.shared.message import SessionMessage

from armrunner.basic.config import Server
from armrunner.basic.errors import CrashError, LoadError, describe
from armrunner.basic.tool import Result, Tool, valid_unicode

START_SECONDS = 60
LONGEST_NAME = 64


class Connection:
    """One running server. The SDK is asynchronous, so it lives on the portal's thread."""

    def __init__(self, name: str, portal: BlockingPortal) -> None:
        self.tools: list[Tool] = []
        self.instructions = ""
        self.name = name
        self._portal = portal
        self._ended = False

    def check_alive(self) -> None:
        if self._ended:
            raise CrashError(f"The MCP server {self.name} died after its tools were offered.")

    @asynccontextmanager
    async def opened(self, server: Server) -> AsyncIterator[None]:
        relay, relayed = anyio.create_memory_object_stream[SessionMessage | Exception]()
        async with _transport(server) as (incoming, outgoing), anyio.create_task_group() as group:

            async def notice_the_end() -> None:
                # The session reports a dead server only to the next call, which may never come.
                with relay:
                    try:
                        async for message in incoming:
                            await relay.send(message)
                    except anyio.BrokenResourceError:
                        return
                    self._ended = True

            group.start_soon(notice_the_end)
            async with ClientSession(relayed, outgoing) as session:
                with anyio.fail_after(START_SECONDS):
                    await _handshake(session)
                    self.instructions = valid_unicode(session.instructions or "").strip()
                    self.tools = [self._tool(session, listed) for listed in await _listed_tools(session)]
                yield
            group.cancel_scope.cancel()

    def _tool(self, session: ClientSession, listed: types.Tool) -> Tool:
        return Tool(
            name=offered_name(self.name, listed.name),
            given_name=listed.name,
            description=listed.description or "",
            # OpenAI rejects an object schema that has no `properties`.
            parameters={"properties": {}, **listed.input_schema},
            call=partial(self._call, session, listed.name),
        )

    def _call(self, session: ClientSession, name: str, arguments: dict[str, Any]) -> Result:
        encoded = json.dumps(arguments, ensure_ascii=False)
        if valid_unicode(encoded) != encoded:
            return Result("The arguments hold a lone surrogate, which MCP cannot carry.", error=True)

        async def call() -> types.CallToolResult:
            return await session.call_tool(name, arguments)

        try:
            answer = self._portal.call(call)
        except Exception as error:
            self._ended |= isinstance(error, ConnectionClosedError)
            self.check_alive()
            return Result(str(error) or describe(error), error=True)
        return Result(_text(answer), answer.is_error)


@contextmanager
def connected(servers: dict[str, Server]) -> Iterator[list[Connection]]:
    with start_blocking_portal() as portal:
        stack = ExitStack()
        try:
            yield [_connect(name, server, portal, stack) for name, server in servers.items()]
        finally:
            # Closed without the exception in flight, which the SDK's task groups would wrap.
            stack.close()


def offered_name(server: str, tool: str) -> str:
    """Return the name that the model sees. Providers accept only short names of letters, digits, `_` and `-`."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{tool}")
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 9]}_{zlib.crc32(name.encode()):08x}"


def _transport(server: Server) -> AbstractAsyncContextManager[Any]:
    if server.url:
        from mcp.client.streamable_http import streamable_http_client  # slow, and most servers are on stdio

        return streamable_http_client(server.url)
    program, *arguments = server.command
    return stdio_client(StdioServerParameters(command=program, args=arguments, env={**os.environ, **server.env}))


def _connect(name: str, server: Server, portal: BlockingPortal, stack: ExitStack) -> Connection:
    connection = Connection(name, portal)
    try:
        stack.enter_context(portal.wrap_async_context_manager(connection.opened(server)))
    except Exception as error:
        raise LoadError(f"The MCP server {name} failed to start: {describe(error)}") from error
    if not connection.tools:
        raise LoadError(f"The MCP server {name} adds no tool.")
    return connection


async def _handshake(session: ClientSession) -> None:
    """Open the session. MCP 2026-07-28 has no `initialize`, but an older server may not survive anything else first."""
    try:
        await session.initialize()
    except MCPError as refusal:
        try:
            await session.discover()
        except MCPError:
            raise refusal from None


async def _listed_tools(session: ClientSession) -> list[types.Tool]:
    page = await session.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await session.list_tools(params=types.PaginatedRequestParams(cursor=page.next_cursor))
        tools += page.tools
    return tools


def _text(answer: types.CallToolResult) -> str:
    if not answer.content and answer.structured_content is not None:
        return json.dumps(answer.structured_content, ensure_ascii=False)
    return "\n".join(map(_block_text, answer.content))


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink(uri=uri):
            return str(uri)
    return f"[{block.type} content cannot be shown.]"
