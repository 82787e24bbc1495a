"""Starting and stopping the gateway."""

import asyncio
import socket

import anyio

from armrunner.gateway.scripted_server import ScriptedServer
from armrunner.gateway.serving import serving


def test_an_agent_that_connects_and_ends_before_the_gateway_is_up_causes_no_error():
    errors = []

    async def serve_too_late():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: errors.append(context))
        with socket.create_server(("127.0.0.1", 0)) as listener, anyio.CancelScope() as round_:
            socket.create_connection(listener.getsockname()).close()
            round_.cancel()
            async with serving(ScriptedServer(None, "key"), listener):
                await anyio.sleep_forever()
        await anyio.wait_all_tasks_blocked()

    anyio.run(serve_too_late)

    assert errors == []
