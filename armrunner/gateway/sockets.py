"""The sockets under the HTTP client.

A model sends a packet for every token, and the client's own sockets leave and rejoin the event loop for each read.
These are read all the time. They need no flow control, as requests and responses are kept in memory anyway.
"""

import asyncio
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import anyio
import httpcore2

_NEXT_ADDRESS_AFTER = 0.25


class Sockets(httpcore2.AsyncNetworkBackend):
    async def connect_tcp(
        self, host: str, port: int, timeout: float | None = None, local_address: Any = None, socket_options: Any = None
    ) -> httpcore2.AsyncNetworkStream:
        loop = asyncio.get_running_loop()
        with _connecting(timeout):
            _, connection = await loop.create_connection(
                _Connection, host, port, happy_eyeballs_delay=_NEXT_ADDRESS_AFTER
            )
        return connection


class _Connection(asyncio.Protocol, httpcore2.AsyncNetworkStream):
    _transport: Any

    def __init__(self) -> None:
        self._received = bytearray()
        self._has_news = asyncio.Event()
        self._is_closed = False
        self._error: Exception | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        self._received += data
        self._has_news.set()

    def connection_lost(self, error: Exception | None) -> None:
        self._is_closed, self._error = True, error
        self._has_news.set()

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        """What came before a connection broke is read first, as it may hold the usage."""
        while not (self._received or self._is_closed):
            self._has_news.clear()
            await self._has_news.wait()
        if self._error and not self._received:
            raise httpcore2.ReadError(self._error)
        data = bytes(self._received[:max_bytes])
        del self._received[:max_bytes]
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if not self._transport.is_closing():
            self._transport.write(buffer)

    async def aclose(self) -> None:
        self._transport.abort()

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> Self:
        loop = asyncio.get_running_loop()
        with _connecting(timeout):
            self._transport = await loop.start_tls(self._transport, self, ssl_context, server_hostname=server_hostname)
        return self

    def get_extra_info(self, info: str) -> Any:
        if info == "is_readable":  # of an idle connection, it means that the server has left
            return bool(self._received) or self._is_closed
        return self._transport.get_extra_info(info)


@contextmanager
def _connecting(timeout: float | None) -> Iterator[None]:
    try:
        with anyio.fail_after(timeout):
            yield
    except OSError as error:
        raise httpcore2.ConnectError(str(error) or type(error).__name__) from error
