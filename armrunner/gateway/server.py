"""The HTTP server in front of one trial's scripted model."""

import importlib
import json
import pkgutil
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio
import uvicorn
from msgspec.structs import replace
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from armrunner.events.fields import mapping
from armrunner.gateway import wires
from armrunner.gateway.messages import Answer, Request, Wire
from armrunner.gateway.wires import chat_completions

Model = Callable[[Request], Awaitable[Answer]]
WIRES: list[Wire] = [
    importlib.import_module(f"{wires.__name__}.{module.name}") for module in pkgutil.iter_modules(wires.__path__)
]
_KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key")


class RefusalError(Exception):
    """Raised by a model to have the gateway send an error response with this HTTP status and message."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(status, message)
        self.headers = headers


class Gateway:
    """An ASGI application that answers only those who hold its key."""

    def __init__(self, model: Model, key: str) -> None:
        self._model = model
        self.key = key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(HttpRequest(scope, receive))
        except ClientDisconnect:
            return
        await response(scope, receive, send)

    @asynccontextmanager
    async def serving(self, listener: socket.socket) -> AsyncIterator[None]:
        """Serve in the running loop. `Server.serve` would take over the signals, and wait 0.1 s to stop."""
        config = uvicorn.Config(
            self, lifespan="off", http="h11", ws="none", log_config=None, log_level="critical", timeout_keep_alive=3600
        )
        config.load()
        server = uvicorn.Server(config)
        server.lifespan = config.lifespan_class(config)
        with anyio.CancelScope(shield=True):  # cut short, it would leave the loop accepting on a closed socket
            await server.startup([listener])
        try:
            yield
        finally:
            for listening in server.servers:
                listening.close()
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            for task in server.server_state.tasks:
                task.cancel()

    async def _answer(self, http: HttpRequest) -> Response:
        path = http.url.path
        wire = next((wire for wire in WIRES if http.method == "POST" and wire.serves(path)), None)
        try:
            offered = (http.headers.get(name, "").removeprefix("Bearer ").encode() for name in _KEY_HEADERS)
            if not any(secrets.compare_digest(key, self.key.encode()) for key in offered):
                raise RefusalError(401, "This key belongs to no trial.")
            if not wire:
                raise RefusalError(404, f"The scripted model does not serve {http.method} {path}.")
            data = await http.body()
            request = wire.parse(path, _json_object(data), len(data))
            answer = replace(await self._model(request), offered=request.tools)
        except RefusalError as refusal:
            return JSONResponse((wire or chat_completions).refusal(*refusal.args), refusal.args[0], refusal.headers)
        if request.stream:
            return Response(wire.streamed(answer), media_type="text/event-stream")
        return JSONResponse(wire.whole(answer))


def _json_object(data: bytes) -> dict[str, Any]:
    try:
        return mapping(json.loads(data))
    except ValueError as error:
        raise RefusalError(400, "The request is not JSON.") from error
