"""The conversations of a trial's child agents, rebuilt from its requests."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from armrunner.events import ToolCall
from armrunner.events.fields import items, mapping
from armrunner.gateway.messages import Item, Said
from armrunner.gateway.reading import events_in, json_in
from armrunner.gateway.registry import wire_for
from armrunner.store.model_calls import Call
from armrunner.store.requests import SavedRequests


@dataclass
class ChildConversation:
    started_by: ToolCall | None
    """The parent's call, if one is known."""
    calls: list[Call] = field(default_factory=list)
    history: list[Item] = field(default_factory=list)
    """That of its last request."""
    reply: list[Item] = field(default_factory=list)


def child_conversations(calls: Iterable[Call], saved: SavedRequests) -> list[ChildConversation]:
    """The children of one round, given its model calls in the order in which they began."""
    exchanges = {exchange.call: exchange for exchange in saved.exchanges}
    children: list[ChildConversation] = []
    parents_turns: list[list[ToolCall]] = []
    for call in calls:
        exchange = exchanges.get(call.number)
        if call.role == "errand" or not (exchange and (wire := wire_for("POST", exchange.path))):
            continue
        events = [] if call.error else list(events_in(exchange.response.body.encode(errors="replace")))
        reply = list(map(_decoded, wire.written(events))) if events else []
        if call.role == "main":
            parents_turns.append([item for item in reply if isinstance(item, ToolCall)])
            continue
        history = list(map(_decoded, wire.history(saved.body_of(exchange))))
        if not (child := _continued(history, [each for each in children if each.calls[0].child == call.child])):
            taken = [each.started_by for each in children]
            children.append(child := ChildConversation(_starter(history, parents_turns, taken)))
        child.calls.append(call)
        child.history, child.reply = history, reply
    return children if parents_turns else []  # with no parent, these calls were the agent's own


def _continued(history: list[Item], alike: list[ChildConversation]) -> ChildConversation | None:
    """The child that a request goes on with. The gateway gives one number to all that open alike."""
    if all(isinstance(item, Said) and item.by == "user" for item in history):
        return next((child for child in alike if not child.reply), None)  # a retry
    ids = _call_ids(history)
    return max(reversed(alike), key=lambda child: len(ids & _call_ids([*child.history, *child.reply])), default=None)


def _starter(history: list[Item], turns: list[list[ToolCall]], taken: list[ToolCall | None]) -> ToolCall | None:
    """The call whose arguments the child's prompt quotes most of, or else one of the parent's latest turn.

    An earlier call may have started it in the background. That is believed only where it is quoted in whole lines.
    """
    prompt = "\n".join(["", *(item.text for item in history if isinstance(item, Said) and item.by == "user"), ""])
    *earlier, latest = turns or [[]]

    def quoted(call: ToolCall, around: str = "") -> int:
        texts = filter(None, map(str.strip, _texts_in(call.arguments)))
        return max((len(text) for text in texts if around + text + around in prompt), default=0)

    background = [call for turn in reversed(earlier) for call in turn if call not in taken and quoted(call, "\n")]
    return max([*latest, *background], key=lambda call: (quoted(call), call not in taken), default=None)


def _call_ids(history: list[Item]) -> set[str]:
    return {item.id for item in history if isinstance(item, ToolCall)}


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    for each in (*mapping(value).values(), *items(value)):
        yield from _texts_in(each)


def _decoded(item: Item) -> Item:
    if not (isinstance(item, ToolCall) and isinstance(item.arguments, str)):
        return item
    arguments = json_in(item.arguments.encode())
    return replace(item, arguments=arguments) if isinstance(arguments, dict) else item
