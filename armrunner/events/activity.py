"""What an agent did, gathered from its events: the calls with their results, the skill loads and the messages."""

from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from armrunner.events import Event, ModelCall, SkillLoaded, ToolCall, ToolResult
from armrunner.events.tool_names import ToolNames


@dataclass(eq=False)
class Call:
    turn: int
    tool: str
    """As its author named it."""
    aliases: frozenset[str]
    """All that it may be called in an expectation: that name, the agent's own for it, and its roles."""
    arguments: Any
    output: str = ""
    failed: bool | None = None
    """None until it has a result."""
    loaded_skill: bool = False
    """Its output is a skill's text."""


@dataclass(frozen=True)
class Load:
    turn: int
    skill: str


@dataclass
class Activity:
    """Takes one trial's events in order."""

    names: ToolNames = field(default_factory=ToolNames)
    steps: list[Call | Load] = field(default_factory=list)
    messages: dict[int, str] = field(default_factory=dict)
    """The last message of each turn."""
    turn: int = 1
    last_turn: int = 1
    stop_after: int | None = None
    """Whatever follows so many model calls of the last turn is left out, however long the agent took to end."""
    model_calls: int = 0
    is_at_limit: bool = False
    _calls_before_this_turn: int = 0
    _unanswered: dict[str, deque[Call]] = field(default_factory=lambda: defaultdict(deque))
    _latest: dict[str, Call] = field(default_factory=dict)

    @property
    def is_unknown(self) -> bool:
        """Whether the agent reported nothing, so that the lack of a call proves nothing."""
        return not (self.model_calls or self.steps)

    def begin_round(self, turn: int) -> None:
        if turn != self.turn:
            self._calls_before_this_turn = self.model_calls
        self.turn = turn
        self._unanswered.clear()  # the next process may use the same ids

    def add(self, event: Event) -> None:
        if isinstance(event, ModelCall) and self.turn == self.last_turn:
            self.is_at_limit = self.model_calls - self._calls_before_this_turn == self.stop_after
        if self.is_at_limit:
            return
        match event:
            case ModelCall(text):
                self.model_calls += 1
                self.messages[self.turn] = text
            case ToolCall(call_id, name, arguments):
                call = Call(self.turn, self.names.authors(name), self.names.aliases(name), arguments)
                self.steps.append(call)
                self._unanswered[call_id].append(call)
                self._latest[call_id] = call
            case ToolResult(call_id, failed, output) if self._unanswered[call_id]:
                call = self._unanswered[call_id].popleft()
                call.output, call.failed = output, failed
            case SkillLoaded(name, by_call):
                self.steps.append(Load(self.turn, name))
                if by_call in self._latest:
                    self._latest[by_call].loaded_skill = True
