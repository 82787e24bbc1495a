"""Finding the requests at which two trials forked. Their files are read no further than that."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from armrunner.gateway.conversations import Role
from armrunner.store.folder import RunFolder, requests_file
from armrunner.store.model_calls import Call, calls_in
from armrunner.store.requests import Exchange, RequestReader
from armrunner.store.trace import CALLING, read_records


class Sent(NamedTuple):
    """A request that one trial sent, and the other did not."""

    call: int
    role: Role
    exchange: Exchange
    reader: RequestReader

    def body(self) -> dict[str, Any]:
        return self.reader.body_of(self.exchange)


class Unshared(NamedTuple):
    """Each trial's requests that the other lacks, up to its first in the agent's own conversation."""

    sides: tuple[list[Sent], list[Sent]]
    at_once: bool
    """The agents' own conversations have no request in common."""


class _Side:
    def __init__(self, requests: Path, trace: Path) -> None:
        self._reader = RequestReader(requests)
        self._exchanges = _as_begun(self._reader)
        self._calls = _calls_begun(trace)
        self._roles: dict[int, Role] = {}
        self.keys: set[str] = set()
        self.unshared: dict[str, Sent] = {}
        self.shared_roles: set[Role] = set()

    def read_on(self, other: "_Side") -> bool:
        """Read one more exchange, unless there is none or the fork may have been reached.

        Requests are known by their keys and not their places, as calls are repeated, and overlap in any order.
        """
        if any(sent.role == "main" for sent in self.unshared.values()) or not (exchange := next(self._exchanges, None)):
            return False
        if exchange.draw and (key := exchange.draw.key) not in self.keys:
            self.keys.add(key)
            if shared := other.unshared.pop(key, None):
                self.shared_roles.add(shared.role)
            else:
                self.unshared[key] = Sent(exchange.call, self._role_of(exchange.call), exchange, self._reader)
        return True

    def _role_of(self, number: int) -> Role:
        while number not in self._roles and (call := next(self._calls, None)):
            self._roles[call.number] = call.role
        return self._roles.get(number, "main")


def unshared_requests(folder: RunFolder, traces: tuple[str, str]) -> Unshared | None:
    """Where the tries with these traces forked. None if the folder lacks the requests of either."""
    sides = []
    for name in traces:
        requests, trace = folder.within(requests_file(name)), folder.within(name)
        if not (requests and trace):
            return None
        sides.append(_Side(requests, trace))
    one, other = sides
    try:
        while one.read_on(other) or other.read_on(one):
            pass
    except OSError:
        return None
    if not (one.keys and other.keys):
        return None
    first, second = (list(side.unshared.values()) for side in sides)
    return Unshared((first, second), at_once="main" not in one.shared_roles | other.shared_roles)


def _as_begun(exchanges: Iterable[Exchange]) -> Iterator[Exchange]:
    """In the order of their calls. An agent may send its next request before the gateway has ended the last."""
    waiting: dict[int, Exchange] = {}
    due = 1
    for exchange in exchanges:
        waiting[exchange.call] = exchange
        while due in waiting:
            yield waiting.pop(due)
            due += 1
    yield from (waiting[number] for number in sorted(waiting))


def _calls_begun(trace: Path) -> Iterator[Call]:
    with suppress(OSError):
        for record in read_records(trace):
            if record.get("type") == CALLING:
                yield from calls_in([record])
