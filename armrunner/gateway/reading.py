"""Reading a provider's response, whole or cut short, and saying what went wrong with it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from armrunner.events import Usage
from armrunner.events.fields import mapping, records
from armrunner.gateway.messages import Reading, Wire
from armrunner.gateway.transfer import Transfer, header
from armrunner.gateway.wires.chat_completions import END_OF_STREAM

_LONGEST_MESSAGE = 1000
_DATA = re.compile(rb"^data: ?(.*)", re.MULTILINE)


def json_in(data: bytes) -> Any:
    """The value in a body, or None if it is not JSON."""
    try:
        return msgspec.json.decode(data)
    except (ValueError, RecursionError):
        with suppress(ValueError, RecursionError):  # msgspec refuses a lone surrogate, which a cut text may end in
            return json.loads(data)
    return None


def read_response(wire: Wire, transfer: Transfer) -> Reading:
    """Read a transfer that has ended. `error` is set for anything but a whole answer."""
    body, status = transfer.body, transfer.status
    reading = wire.read(list(events_in(body)))
    reading.model = header(transfer.headers, b"openai-model") or reading.model
    if not reading.usage.total:  # some servers write zero for unknown
        reading.usage = Usage()
    if not status:
        reading.error = f"The provider did not answer within {transfer.seconds:.0f} s."
    elif status != 200:
        said = reading.error or body[:_LONGEST_MESSAGE].decode(errors="replace")
        reading.error = said if said.startswith(str(status)) else f"{status} {said}"
    elif not reading.error:
        reading.error = _flaw(reading, transfer.broken)
    reading.error = reading.error[:_LONGEST_MESSAGE]
    return reading


def _flaw(reading: Reading, broken: str) -> str:
    has_usage = reading.usage.total is not None
    if broken and not (reading.is_complete and has_usage):
        return f"The provider broke off its response: {broken}"
    if not (reading.has_content or has_usage):
        return "The provider answered 200 with no content and no usage."
    return "" if reading.is_complete else "The provider's response ended before its closing event."


def events_in(body: bytes) -> Iterator[dict[str, Any]]:
    if (whole := json_in(body)) is not None:
        yield from records(whole) or [mapping(whole)]
        return
    for event in body.replace(b"\r\n", b"\n").split(b"\n\n"):
        data = b"\n".join(_DATA.findall(event))
        if data.strip() == b"[DONE]":
            yield END_OF_STREAM
        elif data:
            yield mapping(json_in(data))
