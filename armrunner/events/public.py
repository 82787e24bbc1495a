"""Events as users get them, in the Python API and in a check's $ARMRUNNER_EVENTS."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from armrunner import events


@dataclass(frozen=True, kw_only=True)
class Event:
    """One thing that an agent did, in the same terms whichever agent it was."""

    type: str
    """`model`, `tool_call`, `tool_result`, `skill_load` or `error`. Later releases may add types."""
    round: int
    """The agent's process, from 1. Each further turn and each recovery adds one."""
    turn: int = 1
    """The task's prompt that it answers."""
    text: str = ""
    """What the model said, what the tool returned, or the error's message."""
    tool: str | None = None
    call_id: str | None = None
    """Shared by a call, its result, and the skill that it loaded."""
    arguments: Any = None
    failed: bool = False
    """For a tool's result: whether the agent counts it as an error."""
    skill: str | None = None


class PlacedEvent(NamedTuple):
    """An event, with its place in the trial."""

    round: int
    turn: int
    event: events.Event


def public_events(placed: Iterable[PlacedEvent]) -> Iterator[Event]:
    tools: dict[str, str] = {}
    for number, turn, event in placed:
        public = partial(Event, round=number, turn=turn)
        match event:
            case events.ModelCall(text):
                yield public(type="model", text=text)
            case events.ToolCall(call_id, name, arguments):
                tools[call_id] = name
                yield public(type="tool_call", tool=name, call_id=call_id, arguments=arguments)
            case events.ToolResult(call_id, failed, text):
                yield public(type="tool_result", tool=tools.get(call_id), call_id=call_id, text=text, failed=failed)
            case events.SkillLoaded(name, by_call):
                yield public(type="skill_load", skill=name, call_id=by_call)
            case events.Problem(_, message):
                yield public(type="error", text=message)
