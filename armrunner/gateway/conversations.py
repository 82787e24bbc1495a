"""Telling an agent's own conversation from those of its child agents, and from its errands."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from armrunner.gateway.messages import Request

Role = Literal["main", "child", "errand"]
"""An errand offers the model no tools: a title, a summary, a check for loops."""


class Conversation(NamedTuple):
    role: Role
    number: int = 0
    """Of a child agent, from 1 within its round."""


MAIN, ERRAND = Conversation("main"), Conversation("errand")


class Conversations:
    """Sorts one round's requests. A conversation is known by how it opens."""

    def __init__(self, is_own_model: Callable[[str], bool] = lambda _: True, *, has_tools: bool = True) -> None:
        self._is_own_model = is_own_model
        self._has_tools = has_tools
        self._known: dict[int, Conversation] = {}
        self._main_tools: list[str] | None = None
        self._children = 0
        self._may_be_compacted = False

    def place(self, request: Request) -> Conversation:
        if self._has_tools and not request.tools:
            return ERRAND
        opening, tools = hash(request.opening), [tool.name for tool in request.tools]
        if opening not in self._known:
            goes_on = self._main_tools is None or (self._may_be_compacted and tools == self._main_tools)
            is_main = goes_on and self._is_own_model(request.model)
            self._children += not is_main
            self._known[opening] = MAIN if is_main else Conversation("child", self._children)
        if self._known[opening] == MAIN:
            self._main_tools, self._may_be_compacted = tools, False
        return self._known[opening]

    def answered(self, conversation: Conversation, *, calls_tools: bool) -> None:
        """A child starts after a tool call. A new opening after plain text is the conversation's own summary."""
        if conversation.role != "child":
            self._may_be_compacted = not calls_tools
