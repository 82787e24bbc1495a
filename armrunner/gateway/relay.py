"""The HTTP server in front of a provider, which puts the real key in the place of a trial's token."""

import re
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

import anyio
from anyio.abc import TaskGroup
from starlette.requests import ClientDisconnect, Request
from starlette.types import Receive, Scope, Send

from armrunner.gateway.messages import KEY_HEADERS
from armrunner.gateway.registry import wire_for
from armrunner.gateway.transfer import Headers, Outgoing, Transfer, header
from armrunner.gateway.wires import chat_completions

Answerer = Callable[[Outgoing, Transfer], Awaitable[None]]
_KEY_HEADERS = [name.encode() for name in KEY_HEADERS]
_NEEDED_BY_CALLS = re.compile(
    r"GET .*/models(/[\w.:@-]+)?|POST .*(/count_tokens|/input_tokens|:countTokens|/alpha/search)"
)
_PLAIN_TARGET = re.compile(rb"(?!.*(/\.|//|\\|%2[ef]|%5c|%25))/[^;#]*", re.IGNORECASE)
"""A path that no server can read as another."""
_LONGEST_SILENCE = 5
_LONGEST_READING_ON = 120
_AFTER_AN_INTERRUPT = 5
_POLL_SECONDS = 0.02


class Relay:
    """An ASGI application. A response is read to its end even if the agent has gone, as it is billed all the same."""

    _reading: TaskGroup

    def __init__(self, answer: Answerer, keys: Mapping[str, str]) -> None:
        """`keys` has each real key by its token. Without any, the agent sends its own credential."""
        self._answer = answer
        self._keys = {token.encode(): key.encode() for token, key in keys.items()}
        self._open: dict[Transfer, anyio.CancelScope] = {}

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        async with anyio.create_task_group() as self._reading:
            try:
                yield
            finally:
                await self._read_on()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            body = await Request(scope, receive).body()
        except ClientDisconnect:
            return
        target = b"?".join(filter(None, (scope["raw_path"], scope["query_string"])))
        outgoing = Outgoing(scope["method"], target, list(map(self._with_key, scope["headers"])), body)
        transfer, done = Transfer(send), anyio.Event()
        if refusal := self._refusal(outgoing, scope["headers"]):
            wire = wire_for(outgoing.method, outgoing.path) or chat_completions
            await transfer.refuse(refusal[0], wire.refusal(*refusal))
            await transfer.end()
            return
        self._open[transfer] = anyio.CancelScope(shield=True)
        self._reading.start_soon(self._pass, outgoing, transfer, done)
        try:
            await done.wait()
        finally:
            transfer.agent_left()

    async def _pass(self, outgoing: Outgoing, transfer: Transfer, done: anyio.Event) -> None:
        try:
            with self._open[transfer]:
                await self._answer(outgoing, transfer)
                await transfer.end()
        finally:
            del self._open[transfer]
            done.set()

    async def _read_on(self) -> None:
        """Wait for the responses that are still coming, and for those that another trial awaits."""
        left = anyio.current_time()

        def is_worth_it(transfer: Transfer) -> bool:
            waited = anyio.current_time() - left
            is_coming = min(transfer.silence, waited) < _LONGEST_SILENCE and waited < _LONGEST_READING_ON
            return is_coming or transfer.awaited_by > 0

        async def wait() -> None:
            while any(map(is_worth_it, self._open)):
                await anyio.sleep(_POLL_SECONDS)

        try:
            await wait()
        finally:
            with anyio.move_on_after(_AFTER_AN_INTERRUPT, shield=True):  # which may have cut the wait short
                await wait()
            for scope in self._open.values():
                scope.cancel()

    def _with_key(self, pair: tuple[bytes, bytes]) -> tuple[bytes, bytes]:
        name, value = pair
        scheme, space, given = value.rpartition(b" ")
        return (name, scheme + space + self._keys[given]) if name in _KEY_HEADERS and given in self._keys else pair

    def _refusal(self, outgoing: Outgoing, given: Headers) -> tuple[int, str] | None:
        if header(given, b"upgrade").lower() == "websocket":
            return 426, "Use HTTP."  # the CLIs then do so at once
        if not outgoing.target.startswith(b"/"):
            return 400, "The gateway is no proxy."
        if not self._keys:
            return None
        offered = (value.rpartition(b" ")[2] for name, value in given if name in _KEY_HEADERS)
        if not any(secrets.compare_digest(each, token) for each in offered for token in self._keys):
            return 401, "This key belongs to no trial."
        method, path = outgoing.method, outgoing.path
        is_needed = wire_for(method, path) or _NEEDED_BY_CALLS.fullmatch(f"{method} {path}")
        if not (is_needed and _PLAIN_TARGET.fullmatch(outgoing.target.partition(b"?")[0])):
            return 403, f"With `pass_keys = false`, a trial may only call its model, and not {method} {path}."
        return None
