"""A trial's rounds and tool calls as a bundle describes them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from armrunner.events import Problem, ToolCall, ToolResult
from armrunner.export.bundle.layout import RoundRow, ToolCallRow
from armrunner.export.bundle.tools import category_of, features_of, public_name
from armrunner.store.failures import rules_for
from armrunner.store.folder import RunFolder
from armrunner.store.record import Loadout, RunRecord
from armrunner.store.result import Result, Round
from armrunner.store.trace_reader import TraceEvent, read_events_by_round


def rounds_of(
    trial_id: str, result: Result, record: RunRecord, folder: RunFolder
) -> Iterator[tuple[RoundRow, list[ToolCallRow]]]:
    arm = record.arm(result.arm)
    by_round: dict[int, list[TraceEvent]] = {}
    with suppress(OSError):  # the rounds then say that their calls were not observed
        by_round = read_events_by_round(folder.path / result.trace, arm, record.agent_versions[arm.cli])
    for number, each in enumerate(result.round_details):
        events = by_round.get(number + 1, [])
        round_id, reported = f"{trial_id}::{number}", result.reported_events
        calls = _calls(round_id, events, record.preflight.get(arm.name))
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
            event_errors=sum(isinstance(event, Problem) for _, event, _ in events) if events else None,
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
    if not rules_for(each.failure).scored:
        return "unknown"
    return "eof" if each.eof_pass else "other"


def _calls(round_id: str, events: list[TraceEvent], loadout: Loadout | None) -> list[ToolCallRow]:
    rows: dict[int | None, ToolCallRow] = {}
    for _, event, call in events:
        if isinstance(event, ToolCall):
            name = public_name(event.name, loadout)
            rows[call] = ToolCallRow(round_id, len(rows), name, category_of(event.name), None, features_of(event))
        elif isinstance(event, ToolResult) and call in rows:
            rows[call] = replace(rows[call], outcome="error" if event.error else "completed")
    return list(rows.values())
