"""A trial's trace as graders and users read it: by turn, and with tools under their authors' names."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from armrunner.agents.registry import agent_of
from armrunner.agents.tool_naming import tool_names_of
from armrunner.arms.arm import Arm
from armrunner.events.activity import Activity
from armrunner.events.fields import text
from armrunner.events.public import Event, PlacedEvent, public_events
from armrunner.grading.prose.blinding import Blinding
from armrunner.store.trace import ROUND, read_records
from armrunner.store.trace_reader import TraceReader
from armrunner.tasks.task import Task


@dataclass(frozen=True)
class SavedTrace:
    path: Path
    arm: Arm
    agent_version: str
    rounds: int | None = None
    """How many rounds to read, if not all."""

    def events(self) -> Iterator[Event]:
        return public_events(self._placed())

    def activity(self, task: Task) -> Activity:
        activity, latest = blank_activity(self.arm, task), 0
        for number, turn, event in self._placed():
            if number != latest:
                activity.begin_round(turn)
                latest = number
            activity.add(event)
        return activity

    def blinding(self) -> Blinding:
        first = next((record for record in read_records(self.path) if record.get("type") == ROUND), {})
        workspace = Path(first["workspace"]) if isinstance(first.get("workspace"), str) else None
        return Blinding.of(self.arm, workspace, agent_of(self.arm).readable_output, text(first.get("snapshot")))

    def _placed(self) -> Iterator[PlacedEvent]:
        return takewhile(lambda each: self.rounds is None or each.round <= self.rounds, self._all_placed())

    def _all_placed(self) -> Iterator[PlacedEvent]:
        reader, turn = TraceReader(self.arm, self.agent_version), 1
        for record in read_records(self.path):
            if record.get("type") == ROUND and isinstance(record.get("turn"), int):
                turn = record["turn"]
            yield from (PlacedEvent(traced.round, turn, traced.event) for traced in reader.read(record))


def blank_activity(arm: Arm, task: Task) -> Activity:
    return Activity(tool_names_of(arm), last_turn=len(task.prompts), stop_after=task.stop_after)
