"""A trial's rounds and tool calls as a bundle describes them."""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from armrunner.events import Event, Problem, ToolCall, ToolResult
from armrunner.export.bundle.layout import RoundRow, ToolCallRow
from armrunner.export.bundle.tools import category_of, features_of, public_name
from armrunner.store.folder import RunFolder
from armrunner.store.record import Loadout, RunRecord
from armrunner.store.result import Result, Round, status_of
from armrunner.store.trace import read_events


def rounds_of(
    trial_id: str, result: Result, record: RunRecord, folder: RunFolder
) -> Iterator[tuple[RoundRow, list[ToolCallRow]]]:
    arm = record.arm(result.arm)
    events: dict[int, list[Event]] = defaultdict(list)
    with suppress(OSError):  # the rounds then say that their calls were not observed
        for number, event in read_events(folder.path / result.trace, arm, record.agent_versions[arm.agent]):
            events[number - 1].append(event)
    for number, each in enumerate(result.round_details):
        round_id, reported = f"{trial_id}::{number}", result.reported_events
        calls = _calls(round_id, events[number], record.preflight.get(arm.name))
        row = RoundRow(
            round_id=round_id,
            trial_id=trial_id,
            round=number,
            exact_passed=each.failure is None,
            normalized_passed=each.eof_pass,
            difference=_difference(each),
            timed_out=each.failure == "timeout",
            provider_failure=each.failure == "provider",
            exit_code=each.exit_code,
            seconds=each.seconds,
            tool_call_count=each.tool_calls if reported else None,
            model_round_count=each.model_calls or None,
            event_errors=sum(isinstance(event, Problem) for event in events[number]) if events[number] else None,
            cost_usd=each.cost,
            input_tokens=each.tokens.input,
            output_tokens=each.tokens.output,
            cache_read_tokens=each.tokens.cache_read,
            cache_write_tokens=each.tokens.cache_write,
            total_tokens=each.tokens.total,
            failed_tool_calls=each.tool_errors if reported else None,
            invalid_tool_calls=None,
            tool_calls_observed=reported and len(calls) == each.tool_calls,
        )
        yield row, calls


def _difference(each: Round) -> Literal["pass", "eof", "other", "unknown"]:
    if each.failure is None:
        return "pass"
    if status_of(each.failure) == "error":
        return "unknown"
    return "eof" if each.eof_pass else "other"


def _calls(round_id: str, events: list[Event], loadout: Loadout | None) -> list[ToolCallRow]:
    rows: list[ToolCallRow] = []
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for event in events:
        if isinstance(event, ToolCall):
            waiting[event.id].append(len(rows))
            name = public_name(event.name, loadout)
            rows.append(ToolCallRow(round_id, len(rows), name, category_of(event.name), None, features_of(event)))
        elif isinstance(event, ToolResult) and waiting[event.id]:
            index = waiting[event.id].popleft()
            rows[index] = replace(rows[index], outcome="error" if event.error else "completed")
    return rows
