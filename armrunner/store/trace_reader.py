"""Reading a trace back as events, with each tool result joined to its call."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from armrunner.agents.registry import agent_of
from armrunner.arms.arm import Arm
from armrunner.events import Event, Record, ToolCall, ToolResult
from armrunner.store.trace import CALL, CALLING, CHECK, EXIT, ROUND, read_records


class TraceEvent(NamedTuple):
    round: int
    """From 1."""
    event: Event
    call: int | None = None
    """The index, among the trial's tool calls, of the call that the event is or answers. None for any other event."""


class TraceReader:
    """Takes one trace's records in order, so that a trace that is still being written can be followed."""

    def __init__(self, arm: Arm, agent_version: str) -> None:
        self.translator = agent_of(arm).translator(arm, agent_version)
        self.round = 0
        self._calls = 0
        # By id. Results can come out of order, and ids can repeat, above all from one round to the next.
        self._unanswered: dict[str, deque[int]] = defaultdict(deque)
        self._from_earlier_rounds: dict[str, deque[int]] = defaultdict(deque)

    def read(self, record: Record) -> Iterator[TraceEvent]:
        """The events that the record adds."""
        kind = record.get("type")
        if kind == ROUND:
            self._begin_round()
        elif kind == EXIT:
            yield from map(self._joined, self.translator.close(record.get("code")))
        elif kind not in (CHECK, CALLING, CALL):
            yield from map(self._joined, self.translator.translate(record))

    def _begin_round(self) -> None:
        self.translator.begin_round()
        self.round += 1
        for call_id, calls in self._unanswered.items():
            self._from_earlier_rounds[call_id] += calls
        self._unanswered.clear()

    def _joined(self, event: Event) -> TraceEvent:
        call = None
        if isinstance(event, ToolCall):
            call, self._calls = self._calls, self._calls + 1
            self._unanswered[event.id].append(call)
        elif isinstance(event, ToolResult):
            calls = self._unanswered[event.id] or self._from_earlier_rounds[event.id]
            call = calls.popleft() if calls else None
        return TraceEvent(self.round, event, call)


def read_events(path: Path, arm: Arm, agent_version: str) -> Iterator[TraceEvent]:
    """The events of a trace file. Torn lines are passed over."""
    return events_of(read_records(path), arm, agent_version)


def events_of(records: Iterable[Record], arm: Arm, agent_version: str) -> Iterator[TraceEvent]:
    reader = TraceReader(arm, agent_version)
    for record in records:
        yield from reader.read(record)


def read_events_by_round(path: Path, arm: Arm, agent_version: str) -> dict[int, list[TraceEvent]]:
    rounds = defaultdict(list)
    for traced in read_events(path, arm, agent_version):
        rounds[traced.round].append(traced)
    return dict(rounds)
