"""Adding up an agent's events."""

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
from armrunner.providers.prices import estimate_cost, is_free

_MOST_FAILED_PARTS = 5
_LONGEST_MESSAGE = 300


class TallyFields(TypedDict):
    """The fields of a `Result` that come from the agent's events."""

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


class Tally:
    """Running totals of the events of one round, or of a whole trial."""

    def __init__(self, arm: Arm) -> None:
        self._arm = arm
        self._open_calls: dict[str, str] = {}
        self._open_writes: dict[str, str] = {}
        self._tokens: Usage | None = None
        self._unpriced = False
        self.known_cost = 0.0
        self.cost_estimated = False
        self.model_calls = 0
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
    def tokens(self) -> Usage:
        """The total tokens.

        A bucket that any call left unknown is unknown, as a partial sum would be a wrong number.
        """
        return self._tokens or Usage()

    @property
    def cost(self) -> float | None:
        if self._tokens is None:
            return 0.0 if is_free(self._arm.model) else None
        return None if self._unpriced else round(self.known_cost, 10)

    def result_fields(self) -> TallyFields:
        return TallyFields(
            model_calls=self.model_calls,
            models=list(self.models),
            model_verified=self.verified and bool(self.models),
            tool_calls=dict(self.tool_calls),
            tool_errors=dict(self.tool_errors),
            shell_edits=self.shell_edits,
            failed_parts=list(self._failed_parts),
            tokens=self.tokens,
            cost=self.cost,
            partial_cost=round(self.known_cost, 10) if self.cost is None else 0.0,
            cost_estimated=self.cost_estimated,
        )

    def add(self, event: Event) -> None:
        match event:
            case ModelCall():
                self._go_on()
                self.model_calls += 1
                self.message = event.text
                self._note_model(event)
            case Spend():
                self._spend(event)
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

    def _spend(self, spend: Spend) -> None:
        self._tokens = spend.usage if self._tokens is None else self._tokens + spend.usage
        arm, cost = self._arm, spend.cost
        if arm.price and spend.usage.total is not None:
            cost = None  # the user's own price beats the agent's table
        elif cost is None and is_free(arm.model):
            cost = 0.0
        if cost is None:
            cost = estimate_cost(spend.model or arm.model, arm.price, spend.usage, spend.hour_writes)
            self.cost_estimated |= cost is not None
        self._unpriced |= cost is None
        self.known_cost += cost or 0.0
