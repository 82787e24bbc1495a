"""Traces as trajectories in Harbor's Agent Trajectory Interchange Format."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from armrunner.analysis.results import RunResults
from armrunner.errors import Announce, UsageError
from armrunner.events import ModelCall, Problem, SkillLoaded, Spend, ToolCall, ToolResult, Usage
from armrunner.events.fields import text
from armrunner.export.destination import new_folder
from armrunner.providers.names import is_scripted
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.result import Result
from armrunner.store.trace import ROUND, read_records
from armrunner.store.trace_reader import TraceEvent, read_events_by_round
from armrunner.store.transcript import read_transcript

VERSION = "ATIF-v1.8"
Table = dict[str, Any]


def write_trajectories(folder: RunFolder, out: Path, announce: Announce) -> int:
    """Write a trajectory for each trial that has a trace, and return their number."""
    run_results, written = RunResults.read(folder), 0
    with new_folder(out) as draft:
        for key, result in run_results.latest.items():
            if not (trajectory := trajectory_of(result, run_results.record, folder.path / result.trace)):
                announce(f"Left out {result.arm} {result.task}#{result.attempt}: its trace is missing or has no round.")
                continue
            if not trajectory["extra"]["whole"]:
                announce(
                    f"The trajectory of {result.arm} {result.task}#{result.attempt} is partial: its trace is torn."
                )
            path = draft / Path(next(folder.tries(key)).trace).relative_to("traces").with_suffix(".json")
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(trajectory, indent=1) + "\n")
            written += 1
        if not written:
            raise UsageError(
                f"{folder.path} has no trace to export. Run some trials with: armrunner --resume {folder.argument}"
            )
    return written


def trajectory_of(result: Result, record: RunRecord, trace: Path) -> Table | None:
    prompts = [text(r.get("prompt")) for r in read_records(trace) if r.get("type") == ROUND] if trace.is_file() else []
    if not prompts:
        return None
    arm = record.arm(result.arm)
    version = record.agent_versions[arm.cli]
    events = read_events_by_round(trace, arm, version)
    steps = [step for number, prompt in enumerate(prompts, 1) for step in _round_steps(prompt, events.get(number, []))]
    totals = _tokens(result.tokens) | _known(cost_usd=result.cost, steps=len(steps))
    return {
        "schema_version": VERSION,
        "session_id": f"{record.created_at}/{result.arm}/{result.task}#{result.attempt}",
        "agent": {"name": arm.agent, "version": version, "model_name": arm.model},
        "steps": [{"step_id": number} | step for number, step in enumerate(steps, 1)],
        "final_metrics": {f"total_{name}": value for name, value in totals.items()},
        "extra": {
            "arm": result.arm,
            "arm_version": result.arm_version,
            "task": result.task,
            "attempt": result.attempt,
            "status": result.status,
            "failure": result.failure,
            "score": result.score,
            "expectations": [{"name": e.name, "met": e.met, "detail": e.detail} for e in result.expectations],
            "metrics": result.metrics,
            "started_at": result.started_at,
            "whole": read_transcript(trace, arm, version).is_whole,
            "scripted": is_scripted(arm.model),
        },
    }


def _round_steps(prompt: str, events: list[TraceEvent]) -> Iterator[Table]:
    asked: Table = {"source": "user", "message": prompt}
    steps: list[Table] = []
    step_of_call: dict[int | None, Table] = {}  # a result belongs to its call's step, however late it comes
    for _, event, index in events:
        if isinstance(event, ModelCall):
            steps.append({"source": "agent", "message": event.text} | _known(model_name=event.model))
        elif isinstance(event, SkillLoaded):
            (steps[-1] if steps else asked).setdefault("extra", {}).setdefault("skills_loaded", []).append(event.name)
        elif isinstance(event, Problem):
            steps.append({"source": "system", "message": event.message, "extra": {"error": event.kind}})
        elif isinstance(event, ToolCall):
            step = _agent_step(steps)
            arguments = event.arguments if isinstance(event.arguments, dict) else _known(input=event.arguments)
            call = {"tool_call_id": event.id, "function_name": event.name, "arguments": arguments}
            step.setdefault("tool_calls", []).append(call)
            step_of_call[index] = step
        elif isinstance(event, ToolResult):
            call_id = event.id if index in step_of_call else None
            step = step_of_call.get(index) or _agent_step(steps)
            outcome = _known(source_call_id=call_id, content=event.output, extra={"error": event.error})
            step.setdefault("observation", {"results": []})["results"].append(outcome)
    answers = [step for step in steps if step["source"] == "agent"]
    usages = [event.usage for _, event, _ in events if isinstance(event, Spend) and event.usage.total]
    if len(usages) == len(answers):  # some agents give only a total, which is no one step's
        for step, usage in zip(answers, usages, strict=True):
            step["metrics"] = _tokens(usage)
    yield from (asked, *steps)


def _agent_step(steps: list[Table]) -> Table:
    if not steps or steps[-1]["source"] != "agent":
        steps.append({"source": "agent", "message": ""})
    return steps[-1]


def _tokens(usage: Usage) -> Table:
    """The usage in ATIF's fields, which count cached tokens as part of the prompt."""
    prompt = None if usage.input is None else usage.prompt
    return _known(prompt_tokens=prompt, completion_tokens=usage.output, cached_tokens=usage.cache_read)


def _known(**values: object) -> Table:
    return {name: value for name, value in values.items() if value is not None}
