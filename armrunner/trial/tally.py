"""Adding up an agent's events, and its model calls as the gateway saw them."""

from collections import Counter
from typing import TypedDict

from armrunner.arms.arm import Arm
from armrunner.events import (
    Event,
    Finished,
    ModelCall,
    PartFailed,
    Problem,
    Spend,
    ToolCall,
    ToolResult,
    Usage,
    Working,
)
from armrunner.events.shell import shell_command, writes_files, wrote_nothing
from armrunner.providers.names import split_model
from armrunner.trial.call_totals import CallTotals
from armrunner.trial.spending import ReportedSpending

_MOST_FAILED_PARTS = 5
_LONGEST_MESSAGE = 300
_MOST_DISAGREEMENT = 1.1
"""An agent may count a provider's rarer kinds of tokens in a way of its own."""


class TallyFields(TypedDict):
    """The fields of a `Result` that come from the agent's events and its model calls."""

    model_calls: int
    models: list[str]
    model_verified: bool
    tool_calls: dict[str, int]
    tool_errors: dict[str, int]
    shell_edits: int
    failed_parts: list[str]
    tokens: Usage
    cost: float | None
    partial_cost: float
    cost_estimated: bool
    gateway: bool
    child_calls: int
    side_models: list[str]
    silent: bool
    paid: float | None
    shared_calls: int
    shared_tokens: int
    shared_cost: float


class Tally:
    """Running totals of the events of one round, or of a whole trial."""

    def __init__(self, arm: Arm) -> None:
        self._open_calls: dict[str, str] = {}
        self._open_writes: dict[str, str] = {}
        self._reported = ReportedSpending(arm)
        self.calls = CallTotals()
        self.model_calls = 0
        """By the agent's own account."""
        self.models: dict[str, None] = {}
        self.verified = True
        self.tool_calls: Counter[str] = Counter()
        self.tool_errors: Counter[str] = Counter()
        self.shell_edits = 0
        self._failed_parts: dict[str, None] = {}
        self._last_call: object = None
        self.same_calls = 0
        """How many of the latest tool calls are alike."""
        self.message = ""
        self.problem: Problem | None = None
        self.finished = False
        self.may_go_on = False

    @property
    def is_metered(self) -> bool:
        """Whether the gateway's figures count. They do not where the agent reports much that it never saw."""
        if not self.calls.count:
            return False
        seen, reported = self.calls.tokens.total, self._reported.tokens.total
        return seen is None or (reported or 0) <= seen * _MOST_DISAGREEMENT

    @property
    def answers(self) -> int:
        return self.calls.answered if self.is_metered else self.model_calls

    @property
    def served_models(self) -> list[str]:
        """The models of the agent's own conversation. One that it names without its provider keeps that spelling."""
        seen = self.calls.models if self.is_metered else []
        return [bare if (bare := split_model(name)[1]) in self.models else name for name in seen] or list(self.models)

    @property
    def tokens(self) -> Usage:
        return self.calls.tokens if self.is_metered else self._reported.tokens

    @property
    def cost(self) -> float | None:
        return self._priced.cost

    @property
    def cost_estimated(self) -> bool:
        is_apportioned = self._is_priced_by_the_agent and 0 < self.calls.shared < self.calls.count
        return self._priced.cost_estimated or is_apportioned

    @property
    def known_cost(self) -> float:
        return max(self.calls.known_cost, self._reported.known_cost) if self.cost is None else self.cost

    @property
    def likely_cost(self) -> float:
        """The known cost, with a guess for the calls whose usage the provider left out."""
        return max(self.known_cost, self.calls.known_cost + self.calls.guessed_cost)

    @property
    def _priced(self) -> CallTotals | ReportedSpending:
        return self.calls if self.is_metered and not self._is_priced_by_the_agent else self._reported

    @property
    def _is_priced_by_the_agent(self) -> bool:
        """The agent may know a price that we do not. That serves if it is for the very same tokens."""
        calls, reported = self.calls, self._reported
        are_the_same = calls.tokens.total is not None and calls.tokens.total == reported.tokens.total
        return calls.cost is None and reported.cost is not None and are_the_same

    def result_fields(self) -> TallyFields:
        calls, is_metered = self.calls, self.is_metered
        models = self.served_models
        return TallyFields(
            model_calls=self.answers,
            models=models,
            model_verified=(calls.verified if is_metered else self.verified) and bool(models),
            tool_calls=dict(self.tool_calls),
            tool_errors=dict(self.tool_errors),
            shell_edits=self.shell_edits,
            failed_parts=list(self._failed_parts),
            tokens=self.tokens,
            cost=self.cost,
            partial_cost=round(self.known_cost, 10) if self.cost is None else 0.0,
            cost_estimated=self.cost_estimated,
            gateway=is_metered,
            child_calls=calls.of_children,
            side_models=calls.side_models,
            silent=is_metered and not (self.model_calls or self.tool_calls),
            paid=self._paid,
            shared_calls=calls.shared,
            shared_tokens=calls.shared_tokens,
            shared_cost=round(self._shared_cost, 10),
        )

    @property
    def _paid(self) -> float | None:
        if not self.calls.shared:
            return self.cost
        if self._is_priced_by_the_agent:
            return round(self.known_cost - self._shared_cost, 10)
        return self.calls.paid if self.is_metered else None

    @property
    def _shared_cost(self) -> float:
        """An agent's figure does not say which calls were shared, so it is divided by their tokens."""
        calls = self.calls
        if calls.shared_cost and not self._is_priced_by_the_agent:
            return calls.shared_cost
        tokens = max(calls.known_tokens.total or 0, self._reported.tokens.total or 0, 1)
        return self.known_cost * calls.shared_tokens / tokens if calls.cost is None else 0.0

    def add(self, event: Event) -> None:
        match event:
            case ModelCall():
                self._go_on()
                self.model_calls += 1
                self.message = event.text
                self._note_model(event)
            case Spend():
                self._reported.add(event)
            case ToolCall():
                self._go_on()
                self._open_calls[event.id] = event.name
                self.tool_calls[event.name] += 1
                call = (event.name, event.arguments)
                self.same_calls, self._last_call = self.same_calls + 1 if call == self._last_call else 1, call
                if (command := shell_command(event)) and writes_files(command):
                    self._open_writes[event.id] = command
                    self.shell_edits += 1  # until its result says otherwise: not every call gets one
            case ToolResult():
                name = self._open_calls.pop(event.id, "unknown")
                if event.error:
                    self.tool_errors[name] += 1
                if command := self._open_writes.pop(event.id, None):
                    self.shell_edits -= wrote_nothing(command, event)
            case PartFailed() if len(self._failed_parts) < _MOST_FAILED_PARTS:
                self._failed_parts[event.message[:_LONGEST_MESSAGE]] = None
            case Problem() if not self.problem or self.problem.kind == "provider":
                self.problem, self.finished = event, False
            case Finished():
                self.finished, self.may_go_on = True, event.may_go_on
            case Working():
                self.finished = False

    def _note_model(self, call: ModelCall) -> None:
        self.verified &= call.verified and call.model is not None
        if call.model:
            self.models[call.model] = None

    def _go_on(self) -> None:
        """Note that the agent is at work again, and so has got over a refused request."""
        self.finished = False
        if self.problem and self.problem.is_forgivable:
            self.problem = None
