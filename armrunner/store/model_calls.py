"""The gateway's lines in a trace: one as a model call begins, and one as it ends."""

from collections.abc import Iterable
from contextlib import suppress

import msgspec
from msgspec import Struct

from armrunner.events import Record, Usage
from armrunner.gateway.conversations import Role
from armrunner.store.trace import CALL, CALLING


class Call(Struct, frozen=True, kw_only=True, tag_field="type", tag=CALL):
    number: int
    """From 1, in the order in which the trial's calls began."""
    role: Role = "main"
    child: int = 0
    model: str | None = None
    """As `provider/id`, by the provider's own word."""
    status: int = 0
    error: str | None = None
    usage: Usage = Usage()
    cost: float | None = None
    cost_estimated: bool = False
    guessed_cost: float = 0
    """Where `cost` is unknown, what the budgets count in its place."""
    is_cut: bool = False
    """It did not end, so more may have been billed than `usage` and `cost` say."""
    first_byte: float | None = None
    seconds: float = 0
    shared: bool = False
    """Another trial, or an earlier try, paid for the response."""


def calls_in(records: Iterable[Record]) -> list[Call]:
    """The calls of a trace. One that began and never ended was cut."""
    calls: dict[int, Call] = {}
    for record in records:
        if record.get("type") in (CALL, CALLING):
            with suppress(msgspec.ValidationError):
                call = msgspec.convert({"is_cut": True} | record | {"type": CALL}, Call)
                calls[call.number] = call
    return list(calls.values())
