"""A try's file under requests/: each model call's request and response.

A request repeats the conversation so far. So each part of one, such as a message or a tool, is written once, on a line
of its own, and a call names its parts by runs of their numbers.
"""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from armrunner.gateway.sharing import Draw, StoredResponse
from armrunner.store.trace import encode_line, read_records

_Runs = list[tuple[int, int]]
"""The first number of each run, and the one after its last."""


class Exchange(Struct, frozen=True, kw_only=True):
    call: int
    """The number of its call in the trace."""
    path: str
    request: dict[str, int | _Runs]
    """Each field of the body: the number of its part, or for a list those of its items."""
    response: StoredResponse
    draw: Draw | None = None
    """None without coupling."""
    shareable: bool = False
    """The response is a whole answer, and nothing in it is masked."""


class RequestLog:
    def __init__(self, path: Path, mask: Callable[[Any], Any]) -> None:
        self._path = path
        self._mask = mask
        self._numbers: dict[bytes, int] = {}

    def write(
        self, call: int, path: str, body: dict[str, Any], response: StoredResponse, draw: Draw | None, *, is_whole: bool
    ) -> None:
        lines: list[object] = []

        def number_of(part: Any) -> int:
            digest = hashlib.sha256(encode_line(part)).digest()
            if digest not in self._numbers:
                self._numbers[digest] = len(self._numbers)
                lines.append({"part": self._numbers[digest], "value": self._mask(part)})
            return self._numbers[digest]

        fields = {
            name: _as_runs(map(number_of, value)) if isinstance(value, list) else number_of(value)
            for name, value in body.items()
        }
        masked = msgspec.structs.replace(response, body=self._mask(response.body))
        shareable = is_whole and masked == response
        lines.append(Exchange(call=call, path=path, request=fields, response=masked, draw=draw, shareable=shareable))
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.writelines(encode_line(line) + b"\n" for line in lines)


class RequestReader:
    """A try's exchanges, in the order in which they ended, read as they are asked for. A missing file has none."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._parts: dict[int, Any] = {}

    def __iter__(self) -> Iterator[Exchange]:
        for record in read_records(self._path) if self._path.is_file() else ():
            if isinstance(record.get("part"), int):
                self._parts[record["part"]] = record.get("value")
                continue
            with suppress(msgspec.ValidationError):
                yield msgspec.convert(record, Exchange)

    def body_of(self, exchange: Exchange) -> dict[str, Any]:
        """The request as it was sent, but for what is masked."""

        def value_of(field: int | _Runs) -> Any:
            if isinstance(field, int):
                return self._parts.get(field)
            return [
                self._parts.get(number) for first, end in field for number in range(first, min(end, len(self._parts)))
            ]

        return {name: value_of(field) for name, field in exchange.request.items()}


class SavedRequests(RequestReader):
    """All of a try's exchanges."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.exchanges = list(self)


def _as_runs(numbers: Iterator[int]) -> _Runs:
    runs: _Runs = []
    for number in numbers:
        first = runs.pop()[0] if runs and runs[-1][1] == number else number
        runs.append((first, number + 1))
    return runs
