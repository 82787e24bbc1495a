"""A trial's tool calls and their results, read back from its trace."""

from pathlib import Path

from msgspec.structs import replace

from armrunner.arms.arm import Arm
from armrunner.events import ModelCall, ToolCall, ToolResult
from armrunner.events.fields import text
from armrunner.scripted.replay import RecordedTrial, Step
from armrunner.store.trace import read_records
from armrunner.store.trace_reader import read_events


def read_recorded_trial(trace: Path, arm: Arm, agent_version: str, *, passed: bool) -> RecordedTrial:
    steps: list[Step] = []
    messages = {}
    for round_number, event, call in read_events(trace, arm, agent_version):
        if isinstance(event, ModelCall):
            messages[round_number] = event.text
        elif isinstance(event, ToolCall):
            steps.append(Step(round_number, event.name, {} if event.arguments is None else event.arguments, "", False))
        elif isinstance(event, ToolResult) and call is not None:
            steps[call] = replace(steps[call], output=event.output, error=event.error)
    first = next(iter(read_records(trace)), {})
    workspace, root = text(first.get("workspace")), arm.seen_at(text(first.get("snapshot"))).root
    return RecordedTrial(steps, messages, passed, str(Path(workspace).parent) if workspace else "", str(root or ""))
