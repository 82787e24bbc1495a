"""Requests and replies in a form that is the same for every wire protocol."""

import json
from typing import Any, Protocol

from msgspec import Struct

from armrunner.events import ToolCall, Usage

BYTES_PER_TOKEN = 4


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


class Wire(Protocol):
    """A provider's protocol. Each is a module."""

    def serves(self, path: str) -> bool: ...

    def parse(self, path: str, body: dict[str, Any], size: int) -> Request: ...

    def whole(self, answer: Answer) -> dict[str, Any]:
        """The body of a response that is not streamed."""

    def streamed(self, answer: Answer) -> str:
        """The body of a streamed response, as server-sent events."""

    def refusal(self, status: int, message: str) -> dict[str, Any]:
        """The body of an error response."""


def estimate_tokens(size: int) -> int:
    """The tokens in so many bytes, rounded up."""
    return -(-size // BYTES_PER_TOKEN)
