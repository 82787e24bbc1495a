"""Putting each child agent into its parent's transcript, under the call that started it."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from armrunner.arms.arm import Arm
from armrunner.events import Record, ToolCall, ToolResult
from armrunner.events.token_counts import NO_TOKENS
from armrunner.store.child_conversations import ChildConversation, child_conversations
from armrunner.store.model_calls import calls_in
from armrunner.store.requests import SavedRequests
from armrunner.store.trace import CALL, CALLING, ROUND, encode_line, read_records
from armrunner.store.transcript import Child, Step, Transcript, TranscriptReader

_REMINDER = re.compile(r"\s*<system-reminder>.*</system-reminder>\s*", re.DOTALL)
"""Claude Code puts several before a prompt. Its parent's trace does not show them either."""


def add_children(transcript: Transcript, trace: Path, requests: Path, arm: Arm, agent_version: str) -> None:
    reader, saved, number = TranscriptReader(arm, agent_version), SavedRequests(requests), 0
    for opening, *records in _rounds(trace):
        (prompt,) = reader.feed(encode_line(opening))  # for the round's paths
        steps = [step for step in transcript.steps if step.round == prompt.round]
        for conversation in child_conversations(calls_in(records), saved) if steps else ():
            number += 1
            child = _child(number, conversation, reader)
            started_by = conversation.started_by and reader.call_step(conversation.started_by)
            ((started_by and _counterpart(started_by, steps)) or steps[0]).children.append(child)
            own = {step.id for step in child.steps if step.id}
            for step in steps:
                if step.id in own and not step.children:
                    step.by_child = number


def _rounds(trace: Path) -> list[list[Record]]:
    """Each round's opening line, followed by the gateway's."""
    rounds: list[list[Record]] = []
    for record in read_records(trace):
        if record.get("type") == ROUND:
            rounds.append([record])
        elif rounds and record.get("type") in (CALLING, CALL):
            rounds[-1].append(record)
    return rounds


def _counterpart(call: Step, steps: list[Step]) -> Step | None:
    """The call as the agent printed it, which may be under another id, or with its arguments tidied."""

    def likeness(step: Step) -> tuple[bool, ...]:
        return step.id == call.id, step.tool.lower() == call.tool.lower(), step.arguments == call.arguments

    alike = [step for step in steps if step.kind == "call" and any(likeness(step)[:2])]
    return max(alike, key=lambda step: (*likeness(step), not step.children), default=None)


def _child(number: int, conversation: ChildConversation, reader: TranscriptReader) -> Child:
    calls = conversation.calls
    is_whole = not any(call.is_cut for call in calls)
    costs = [call.cost for call in calls if call.cost is not None]
    return Child(
        number=number,
        steps=list(_steps(conversation, reader)),
        models=list(dict.fromkeys(call.model for call in calls if call.model)),
        model_calls=sum(not call.error for call in calls),
        tokens=sum((call.usage for call in calls), NO_TOKENS).total if is_whole else None,
        cost=sum(costs) if is_whole and len(costs) == len(calls) else None,
    )


def _steps(conversation: ChildConversation, reader: TranscriptReader) -> Iterator[Step]:
    calls: dict[str, Step] = {}
    number = 0
    for item in (*conversation.history, *conversation.reply):
        if isinstance(item, ToolCall):
            number += 1
            calls[item.id] = replace(reader.call_step(item), round=1, number=number)
            yield calls[item.id]
        elif isinstance(item, ToolResult):
            if item.id in calls:
                reader.add_result(calls[item.id], item)
        elif (
            item.by != "reasoning" and item.text.strip() and not (item.by == "user" and _REMINDER.fullmatch(item.text))
        ):
            yield Step("prompt" if item.by == "user" else "message", 1, reader.portable(item.text))
    if error := conversation.calls[-1].error:
        yield Step("problem", 1, f"provider: {error}", error=True)
