"""One block's model responses, each of which serves every arm that sends the same request."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import anyio
from msgspec import Struct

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


Responses = dict[Draw, StoredResponse]


class SharedResponses:
    def __init__(self, stored: Responses | None = None, *, is_rehearsal: bool = False) -> None:
        self.is_rehearsal = is_rehearsal
        """Nothing is to be paid for: a trial ends at its first request that has no response here."""
        self.served: list[Draw] = []
        self._stored = dict(stored or {})
        self._in_flight: dict[Draw, tuple[Transfer, anyio.Event]] = {}

    def add(self, responses: Iterable[tuple[Draw, StoredResponse]]) -> None:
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
        if draw in self._stored and self.is_rehearsal:
            self.served.append(draw)
        return self._stored.get(draw)

    @contextmanager
    def asking(self, draw: Draw, transfer: Transfer) -> Iterator[None]:
        """Have others wait while the provider is asked. They ask for themselves unless its response is added."""
        self._in_flight[draw] = transfer, anyio.Event()
        try:
            yield
        finally:
            self._in_flight.pop(draw)[1].set()
