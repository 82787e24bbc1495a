"""The HTTP server in front of one trial's scripted model."""

import json
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from msgspec.structs import replace
from starlette.requests import ClientDisconnect
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from armrunner.events.fields import mapping
from armrunner.gateway.messages import KEY_HEADERS, Answer, Request
from armrunner.gateway.registry import wire_for
from armrunner.gateway.wires import chat_completions

Model = Callable[[Request], Awaitable[Answer]]


class RefusalError(Exception):
    """Raised by a model to have the server send an error response with this HTTP status and message."""

    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(status, message)
        self.headers = headers


class ScriptedServer:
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

    async def _answer(self, http: HttpRequest) -> Response:
        path = http.url.path
        wire = wire_for(http.method, path)
        try:
            offered = (http.headers.get(name, "").removeprefix("Bearer ").encode() for name in KEY_HEADERS)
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
