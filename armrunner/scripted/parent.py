"""The scripted model of a whole trial: it plays the agent's own conversation, and each child agent's apart."""

from copy import copy

from armrunner.events import Event, ToolCall, ToolResult
from armrunner.gateway.conversations import ERRAND, MAIN, Conversations
from armrunner.gateway.messages import Answer, Request
from armrunner.scripted.interface import ScriptAgent, ScriptFunction, ScriptTask
from armrunner.scripted.player import Player, Stage


class Parent(Player):
    def __init__(
        self, script: ScriptFunction, child_script: ScriptFunction | None, task: ScriptTask, stage: Stage
    ) -> None:
        super().__init__(script, task, stage)
        self._child_script = child_script or _nothing
        self._children: list[Player] = []
        self._conversations = Conversations()
        self._has_called = False

    async def answer(self, request: Request) -> Answer:
        if child := self._child_for(request):
            return await child.answer(request)
        answer = await super().answer(request)
        calls_tools = isinstance(answer.reply, ToolCall)
        self._has_called |= calls_tools
        self._conversations.answered(MAIN if request.tools else ERRAND, calls_tools=calls_tools)
        return answer

    def observe(self, event: Event) -> None:
        call_id = event.id if isinstance(event, ToolResult) else ""
        if child := next((child for child in self._children if child.has_made(call_id)), None):
            child.observe(event)
        else:
            super().observe(event)

    def end_round(self) -> None:
        super().end_round()
        for child in self._children:
            child.end_round()
        self._conversations, self._has_called = Conversations(), False

    def _child_for(self, request: Request) -> Player | None:
        """The child that a request is from. Our calls' ids say so best, as an agent may rewrite its opening."""
        if not request.tools:
            return None
        for child in self._children:
            if any(map(child.has_made, request.results)):
                return child
        role = self._conversations.place(request).role
        if not self._has_called or any(map(self.has_made, request.results)):
            return None
        return self._new_child(request) if role == "child" or self._is_handed_the_prompt(request) else None

    def _is_handed_the_prompt(self, request: Request) -> bool:
        """Whether it opens as the parent does, while the parent's tool runs, and is no retry."""
        ours, theirs = ((each.system, each.user, each.tools, each.results) for each in (self._request, request))
        return isinstance(self._last, ToolCall) and request.opening == self._request.opening and ours != theirs

    def _new_child(self, request: Request) -> Player:
        task = copy(self._task)
        task.prompt = request.opening
        child = Player(self._child_script, task, self._stage, f"child{len(self._children) + 1}_")
        child.turn, child.round = self.turn, self.round
        child.listeners, child.returned, child.faults = self.listeners, self.returned, self.faults
        self._children.append(child)
        return child


def _nothing(task: ScriptTask, agent: ScriptAgent) -> None:
    """A child's script where none was written."""
