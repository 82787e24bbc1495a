"""A request on its way to a provider, and the response on its way back."""

import json
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import unquote

Headers = list[tuple[bytes, bytes]]
Send = Callable[[dict[str, Any]], Awaitable[None]]
_PACE_SECONDS = 0.25
_KEEP_ALIVE = re.compile(rb'(:[^\n]*+|event: ping|data: \{"type": ?"ping"\}|\s)*+')
"""What a provider sends while it has nothing to say."""


class Outgoing(NamedTuple):
    method: str
    target: bytes
    """The path and the query, as the agent wrote them."""
    headers: Headers
    body: bytes

    @property
    def path(self) -> str:
        return unquote(self.target.partition(b"?")[0])


class Transfer:
    """A response, which is passed on to the agent as it arrives and is kept for the record."""

    def __init__(self, send: Send) -> None:
        self._send: Send | None = send
        self._chunks: list[bytes] = []
        self._size = 0
        self.started = self.last_heard = time.monotonic()
        self.status = 0
        """0 until the provider has answered."""
        self.headers: Headers = []
        self.first_byte: float | None = None
        self.pace: list[tuple[float, int]] = []
        """A few times a second: the seconds so far, and the bytes that had come by then."""
        self.broken = ""
        """Why the connection failed, if it did."""
        self.may_be_billed = False
        """Its status is ours, for a connection that was lost after the request had been sent."""
        self.awaited_by = 0
        """How many other trials wait to share it."""
        self.follows: Transfer | None = None
        """The other trial's transfer that this one waits for."""
        self.has_followed = False

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    @property
    def silence(self) -> float:
        """The seconds since the provider was last heard from."""
        return time.monotonic() - max(self.last_heard, self.follows.last_heard if self.follows else 0)

    @property
    def body(self) -> bytes:
        return decompressed(self.headers, b"".join(self._chunks))

    def restart(self) -> float:
        """Count the time from now, and return the seconds that it has spent waiting for another trial."""
        waited, self.started = self.seconds if self.has_followed else 0, time.monotonic()
        self.last_heard = self.started
        return waited

    @property
    def is_unwanted(self) -> bool:
        """Whether the agent that asked has ended."""
        return self._send is None

    def agent_left(self) -> None:
        self._send = None

    async def begin(self, status: int, headers: Headers) -> None:
        self.status, self.headers, self.first_byte = status, headers, self.seconds
        self.last_heard = time.monotonic()
        await self._pass_on({"type": "http.response.start", "status": status, "headers": headers})

    async def write(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._size += len(chunk)
        if not _KEEP_ALIVE.fullmatch(chunk):
            self.last_heard = time.monotonic()
        if not self.pace or self.seconds - self.pace[-1][0] >= _PACE_SECONDS:
            self.pace.append((round(self.seconds, 3), self._size))
        await self._pass_on({"type": "http.response.body", "body": chunk, "more_body": True})

    async def end(self) -> None:
        """End the response. A broken one is left open, so that the agent's connection breaks too."""
        if not self.broken:
            await self._pass_on({"type": "http.response.body"})

    async def refuse(self, status: int, body: dict[str, Any]) -> None:
        """Answer in the provider's place."""
        await self.begin(status, [(b"content-type", b"application/json")])
        await self.write(json.dumps(body).encode())

    async def _pass_on(self, message: dict[str, Any]) -> None:
        if self._send:
            await self._send(message)


def header(headers: Headers, name: bytes) -> str:
    return next((value.decode("latin-1") for key, value in headers if key == name), "")


def decompressed(headers: Headers, body: bytes) -> bytes:
    """A body without its content encoding. One that cannot be decoded is empty."""
    if not (encoding := header(headers, b"content-encoding")):
        return body
    import httpx2  # slow

    with suppress(httpx2.DecodingError):
        return httpx2.Response(200, headers={"content-encoding": encoding}, content=body).content
    return b""
