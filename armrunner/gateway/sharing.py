"""One block's model responses, each of which serves every arm that sends the same request."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import anyio
from msgspec import Struct
from msgspec.structs import replace

from armrunner.gateway.transfer import Transfer

_KEPT_HEADERS = (b"content-type", b"openai-model")


class Draw(NamedTuple):
    """Names one sample of the model. A try that sends a request twice gets two."""

    key: str
    occurrence: int


class StoredResponse(Struct, frozen=True, kw_only=True):
    headers: dict[str, str]
    body: str
    first_byte: float
    pace: list[tuple[float, int]]
    seconds: float

    @classmethod
    def of(cls, transfer: Transfer) -> "StoredResponse":
        return cls(
            headers={
                name.decode(): value.decode("latin-1") for name, value in transfer.headers if name in _KEPT_HEADERS
            },
            body=transfer.body.decode(errors="surrogateescape"),
            first_byte=round(transfer.first_byte or 0, 3),
            pace=transfer.pace,
            seconds=round(transfer.last_heard - transfer.started, 3),
        )

    async def play(self, transfer: Transfer, *, paced: bool) -> None:
        """Send it as slowly as it came, so that sharing changes no arm's time and spares none a timeout."""

        async def wait_until(seconds: float) -> None:
            if paced:
                await anyio.sleep(max(seconds - transfer.seconds, 0))

        body, sent = self.body.encode(errors="surrogateescape"), 0
        await wait_until(self.first_byte)
        await transfer.begin(200, [(name.encode(), value.encode("latin-1")) for name, value in self.headers.items()])
        for seconds, size in (*self.pace, (self.seconds, len(body))):
            await wait_until(seconds)
            await transfer.write(body[sent:size])
            sent = size


class PackedResponse(NamedTuple):
    """A response as a block keeps it in memory. A stream shrinks a lot, as its events repeat their envelope."""

    without_body: StoredResponse
    body: bytes

    @classmethod
    def of(cls, response: StoredResponse) -> "PackedResponse":
        return cls(replace(response, body=""), zlib.compress(response.body.encode(errors="surrogateescape"), level=3))

    def unpacked(self) -> StoredResponse:
        return replace(self.without_body, body=zlib.decompress(self.body).decode(errors="surrogateescape"))


Responses = dict[Draw, PackedResponse]


class SharedResponses:
    def __init__(self, stored: Responses | None = None, *, is_rehearsal: bool = False) -> None:
        self.is_rehearsal = is_rehearsal
        """Nothing is to be paid for: a trial ends at its first request that has no response here."""
        self.served: list[Draw] = []
        self._stored = dict(stored or {})
        self._in_flight: dict[Draw, tuple[Transfer, anyio.Event]] = {}

    def add(self, responses: Iterable[tuple[Draw, PackedResponse]]) -> None:
        for draw, response in responses:
            self._stored.setdefault(draw, response)

    async def find(self, draw: Draw, transfer: Transfer) -> StoredResponse | None:
        """Return the response, waiting for another trial that has asked for it. On None, the caller is to ask."""
        while draw in self._in_flight:
            leader, ended = self._in_flight[draw]
            transfer.follows, transfer.has_followed = leader, True
            leader.awaited_by += 1
            try:
                await ended.wait()
            finally:
                transfer.follows = None
                leader.awaited_by -= 1
        if draw not in self._stored:
            return None
        if self.is_rehearsal:
            self.served.append(draw)
        return self._stored[draw].unpacked()

    @contextmanager
    def asking(self, draw: Draw, transfer: Transfer) -> Iterator[None]:
        """Have others wait while the provider is asked. They ask for themselves unless its response is added."""
        self._in_flight[draw] = transfer, anyio.Event()
        try:
            yield
        finally:
            self._in_flight.pop(draw)[1].set()
