"""A stand-in for a paid provider: it speaks every protocol, records what it is sent, and can misbehave."""

import socket
from contextlib import ExitStack
from typing import NamedTuple

import anyio
from anyio.from_thread import start_blocking_portal

from armrunner.events import ToolCall, Usage
from armrunner.gateway.messages import Answer
from armrunner.gateway.scripted_server import RefusalError, ScriptedServer
from armrunner.gateway.serving import serving

KEY = "dummy-key-for-tests"
USAGE = Usage(input=600, output=50, cache_read=400, cache_write=0)


class Slowly(NamedTuple):
    """A reply that takes the model so long."""

    seconds: float
    reply: object


class Provider:
    def __init__(self):
        self.requests = []
        self.replies = []
        """Given out in turn, then "done". A (tool, arguments) pair calls the offered tool whose name ends so.
        A RefusalError is raised."""
        self.status = 200
        self.served_model = None
        self.answered = 0

    def __enter__(self):
        self._stack = ExitStack()
        listener = self._stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        portal = self._stack.enter_context(start_blocking_portal())
        self.server = ScriptedServer(self._answer, KEY)
        self._stack.enter_context(portal.wrap_async_context_manager(serving(self.server, listener)))
        self.host = f"127.0.0.1:{listener.getsockname()[1]}"
        self.url = f"http://{self.host}/v1"
        return self

    def __exit__(self, *error):
        self._stack.close()

    @property
    def config(self):
        """For armrunner.toml; the models are then mock/<id>, with the key in MOCK_KEY."""
        return f'[providers.mock]\nbase_url = "{self.url}"\napi_key_env = "MOCK_KEY"\n'

    @property
    def everything_sent(self):
        return "\n".join(repr(request) for request in self.requests)

    async def _answer(self, request):
        self.requests.append(request)
        if self.status != 200:
            raise RefusalError(self.status, "The test refuses this request.")
        reply = self.replies.pop(0) if self.replies else "done"
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Slowly):
            await anyio.sleep(reply.seconds)
            reply = reply.reply
        if isinstance(reply, RefusalError):
            raise reply
        self.answered += 1
        if isinstance(reply, tuple):
            name = max((tool.name for tool in request.tools if tool.name.endswith(reply[0])), key=len)
            reply = ToolCall(f"call_{self.answered}", name, reply[1])
        return Answer(reply, self.served_model or request.model, USAGE)
