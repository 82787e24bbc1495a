"""Requests and replies in a form that is the same for every wire protocol."""

import json
from collections.abc import Iterator
from typing import Any, Literal, Protocol

from msgspec import Struct

from armrunner.events import ToolCall, ToolResult, Usage
from armrunner.events.fields import mapping, text

BYTES_PER_TOKEN = 4
KEY_HEADERS = ("authorization", "x-api-key", "x-goog-api-key", "api-key")


class OfferedTool(Struct, frozen=True):
    name: str
    description: str = ""
    schema: dict[str, Any] = {}
    namespace: str = ""
    """The group that the tool was offered in, where the protocol has groups."""
    freeform: bool = False
    """The tool takes plain text, which a call gives as its `input` argument."""


class Request(Struct, frozen=True):
    model: str
    system: str
    user: str
    """Every user message's text. Agents put some of their instructions there."""
    tools: list[OfferedTool]
    results: dict[str, str]
    """The text of each tool result in the conversation, by call id."""
    stream: bool
    size: int
    """The body's length in bytes."""
    opening: str = ""
    """The user's text before the model's first turn, by which a conversation is known."""


class Said(Struct, frozen=True):
    by: Literal["user", "model", "reasoning"]
    text: str


Item = Said | ToolCall | ToolResult
"""One piece of a conversation. A call's arguments are as the protocol has them, which may be JSON in a text."""

Reply = ToolCall | str
"""One tool call, or the final message."""


class Answer(Struct, frozen=True):
    """A reply with the model's name and its usage."""

    reply: Reply
    model: str
    usage: Usage
    offered: list[OfferedTool] = []
    """The request's tools, which the server adds for protocols that call each kind in its own way."""

    @classmethod
    def to(cls, request: Request, reply: Reply) -> "Answer":
        """An answer from the model that the request asked for, with tokens estimated from sizes."""
        written = json.dumps(reply.arguments, ensure_ascii=False) if isinstance(reply, ToolCall) else reply
        usage = Usage(estimate_tokens(request.size), estimate_tokens(len(written.encode())), 0, 0)
        return cls(reply, request.model, usage)


class Reading(Struct, kw_only=True):
    """What a provider's response says about itself."""

    model: str = ""
    usage: Usage = Usage()
    hour_writes: int = 0
    """How many of the cache writes are kept for an hour."""
    cost: float | None = None
    """US dollars, where the provider names them."""
    has_content: bool = False
    calls_tools: bool = False
    is_complete: bool = False
    """Its closing event has come."""
    error: str = ""


class Wire(Protocol):
    """A provider's protocol. Each is a module."""

    def serves(self, path: str) -> bool: ...

    def parse(self, path: str, body: dict[str, Any], size: int) -> Request: ...

    def read(self, events: list[dict[str, Any]]) -> Reading:
        """Read a response: the events of a stream, which may have been cut anywhere, or one whole body."""

    def history(self, body: dict[str, Any]) -> Iterator[Item]:
        """A request's conversation in order, without the system prompt."""

    def written(self, events: list[dict[str, Any]]) -> Iterator[Item]:
        """The text and the tool calls of a response."""

    def whole(self, answer: Answer) -> dict[str, Any]:
        """The body of a response that is not streamed."""

    def streamed(self, answer: Answer) -> str:
        """The body of a streamed response, as server-sent events."""

    def refusal(self, status: int, message: str) -> dict[str, Any]:
        """The body of an error response."""


def estimate_tokens(size: int) -> int:
    """The tokens in so many bytes, rounded up."""
    return -(-size // BYTES_PER_TOKEN)


def error_in(event: dict[str, Any]) -> str:
    """The message of an error in the form that all the protocols share, or an empty text."""
    if not (error := event.get("error")):
        return ""
    details = mapping(error)
    code, message = text(details.get("code") or details.get("type")), text(details.get("message"))
    if not message:
        return text(error) or json.dumps(error)
    return f"{code} {message}" if code.isdigit() else f"{message} ({code})" if code else message
