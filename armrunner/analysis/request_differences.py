"""How two requests differ, in the terms of someone who has changed a tool, a prompt or a hook."""

import json
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from armrunner.analysis.coupling import CauseKind
from armrunner.analysis.stretches import Stretch, differing_stretch
from armrunner.events import ToolCall
from armrunner.gateway.matching import Noise, comparable
from armrunner.gateway.messages import Request
from armrunner.gateway.registry import wire_for

_CONVERSATION_FIELDS = ("messages", "input", "contents")
_MAY_HOLD_NOISE = ("result", "user", "system", "conversation")
"""Elsewhere a number is someone's choice, such as a timeout in a tool's description."""


class Parsed(NamedTuple):
    """A request without what matching passes over."""

    body: dict[str, Any]
    request: Request
    called: dict[str, str]
    """Each tool call's tool, by id."""


class Difference(NamedTuple):
    kind: CauseKind
    subject: str = ""
    stretch: Stretch | None = None
    result_id: str = ""


def parsed(path: str, body: dict[str, Any], noise: Iterable[Noise]) -> Parsed | None:
    if not (wire := wire_for("POST", path)):
        return None
    data = comparable(body, noise)
    body = json.loads(data)
    called = {item.id: item.name for item in wire.history(body) if isinstance(item, ToolCall)}
    return Parsed(body, wire.parse(path, body, len(data)), called)


def telling_difference(before: Parsed, after: Parsed) -> Difference:
    """The first difference that is more than noise, or else the first."""
    noisy = None
    for difference in _in_what_the_model_reads(before, after):
        if not (difference.stretch and difference.stretch.noise):
            return difference
        noisy = noisy or difference
    return noisy or _in_any_field(before.body, after.body)


def _in_what_the_model_reads(before: Parsed, after: Parsed) -> Iterator[Difference]:
    old, new = before.request, after.request
    yield from _between("setting", "model", old.model, new.model)
    # Tools come before the system prompt, which often lists them.
    old_tools, new_tools = ({tool.name: tool for tool in request.tools} for request in (old, new))
    yield from (Difference("tool", name) for name in sorted(old_tools.keys() ^ new_tools.keys()))
    for name, tool in old_tools.items():
        other = new_tools.get(name, tool)
        yield from _between("description", name, tool.description, other.description)
        if tool.schema != other.schema:
            yield from _between("schema", name, _as_text(tool.schema), _as_text(other.schema))
    yield from _between("system", "", old.system, new.system)
    for call_id, result in old.results.items():
        for found in _between("result", before.called.get(call_id, ""), result, new.results.get(call_id, result)):
            yield found._replace(result_id=call_id)
    yield from _between("user", "", old.user, new.user)


def _in_any_field(before: dict[str, Any], after: dict[str, Any]) -> Difference:
    for name in sorted(before.keys() | after.keys()):
        old, new = (_as_text(body[name]) if name in body else "" for body in (before, after))
        if old != new and name in _CONVERSATION_FIELDS:
            items = zip_longest(*(map(_as_text, _listed(body.get(name))) for body in (before, after)), fillvalue="")
            old, new = next((pair for pair in items if pair[0] != pair[1]), (old, new))
            return next(_between("conversation", "", old, new))
        if old != new:
            return next(_between("setting", name, old, new))
    return Difference("unknown")


def _between(kind: CauseKind, subject: str, before: str, after: str) -> Iterator[Difference]:
    if before != after:
        stretch = differing_stretch(before, after)
        yield Difference(kind, subject, stretch if kind in _MAY_HOLD_NOISE else stretch._replace(noise=None))


def _as_text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]
