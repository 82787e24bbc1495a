"""The trace's file format: an agent's stream as JSON lines, with a few lines of our own."""

import json
import math
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import jsonlines
import msgspec

from armrunner.events import Record

ROUND = "armrunner.round"
EXIT = "armrunner.exit"
CHECK = "armrunner.check"
CALLING = "armrunner.calling"
CALL = "armrunner.call"

_ASCII = json.JSONEncoder(separators=(",", ":"), allow_nan=False)
_DECODER = json.JSONDecoder()
_OPENING = re.compile(r'\{\s*"')
_MOST_OPENINGS = 32
"""Each may take a reading of the whole line."""


class Trace:
    """A trace that is being written. Lines reach the file at each `flush`."""

    def __init__(self, file: BinaryIO) -> None:
        self.write = jsonlines.Writer(file, dumps=encode_line).write
        self.flush = file.flush


def encode_line(value: object) -> bytes:
    """A value as one line of JSON.

    It is ASCII, as a lone surrogate cannot be written any other way and U+2028 splits lines for some readers.
    """
    try:
        line = msgspec.json.encode(value)
        if line.isascii():
            return line
    except UnicodeError:
        pass
    return _ASCII.encode(msgspec.to_builtins(value)).encode()


def decode_line(line: bytes) -> Any:
    """The value in one line of JSON.

    msgspec is the quicker by far, but refuses some of what agents write: lone surrogates, NaN, bad UTF-8.
    """
    try:
        return msgspec.json.decode(line)
    except ValueError:
        return json.loads(line.decode(errors="replace"), parse_constant=lambda name: None, parse_float=_finite)


def _finite(digits: str) -> float:
    if math.isinf(number := float(digits)):
        raise ValueError(f"{digits} is too large a number")
    return number


def read_records(path: Path) -> Iterator[Record]:
    """The JSON objects in a file, without torn lines. It reads bytes, as a torn line may end inside a character."""
    with path.open("rb") as file:
        yield from jsonlines.Reader(file, loads=json.loads).iter(type=dict, skip_invalid=True)


def parse_line(stream: str, line: bytes) -> Record:
    """The record for a line of output: a JSON object on stdout as it is, and anything else wrapped as text."""
    if stream == "stdout" and line.lstrip().startswith(b"{"):
        try:
            record: Record = decode_line(line)
        except (ValueError, RecursionError):
            pass
        else:
            return record
    return {"type": stream, "text": line.decode(errors="replace").removesuffix("\r")}


def split_at_events(line: bytes, is_event: Callable[[Record], bool]) -> list[bytes]:
    """Split a line in which events and other text ran together. Any other line stays whole."""
    if b'"type"' not in line:
        return [line]
    said, parts, start = line.decode(errors="replace").rstrip(), [], 0
    for opening in islice(_OPENING.finditer(said), _MOST_OPENINGS):
        if opening.start() < start:
            continue
        with suppress(ValueError, RecursionError):
            record, end = _DECODER.raw_decode(said, opening.start())
            if is_event(record) and (opening.start() == start or said[end : end + 1] in ("", "{")):
                parts += [said[start : opening.start()], said[opening.start() : end]]
                start = end
    return [part.encode() for part in (*parts, said[start:]) if part] if parts else [line]
