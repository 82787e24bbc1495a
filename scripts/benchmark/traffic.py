"""The model calls that are sent by every route: a 100 KB request, and a reply of 500 events."""

import json
from pathlib import Path
from typing import Any, NamedTuple

from scripts.benchmark.workload import MODEL, write_files

_REQUEST_BYTES = 100_000
MODEL_ID = MODEL.partition("/")[2]


class Phase(NamedTuple):
    calls: int
    """Of each stream, one after another on one connection."""
    gap: float = 0
    """The seconds between a reply's events."""
    streams: int = 1
    events: int = 500


class Figures(NamedTuple):
    """Of one phase. CPU and memory are those of the process that the client calls."""

    first_byte: float
    """The median seconds from sending a request to the first byte of the reply's body."""
    slowest: float
    """The seconds of the longest call."""
    cpu: float
    """Seconds for each call."""
    memory: float
    """Resident MiB at the end."""


def write_plan(folder: Path, phases: list[Phase]) -> None:
    plan = {"request": _request(), "phases": [phase._asdict() for phase in phases]}
    write_files(folder, {"plan.json": json.dumps(plan)})


def read_figures(folder: Path) -> list[Figures]:
    return [Figures(**each) for each in json.loads((folder / "figures.json").read_text())]


def _request() -> dict[str, Any]:
    """A conversation well under way: ten tools, and some seventy files read."""
    parameters = {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]}
    functions = [
        {"name": f"read_{n}", "description": "Read a file. " * 30, "parameters": parameters} for n in range(10)
    ]
    messages: list[dict[str, Any]] = [
        {"role": "system", "content": "You are a coding agent. " * 200},
        {"role": "user", "content": "Read the project."},
    ]
    request = {
        "model": MODEL_ID,
        "stream": True,
        "stream_options": {"include_usage": True},
        "tools": [{"type": "function", "function": function} for function in functions],
        "messages": messages,
    }
    while len(json.dumps(request)) < _REQUEST_BYTES:
        name = f"call_{len(messages)}"
        function = {"name": "read_0", "arguments": json.dumps({"path": f"{name}.js"})}
        text = "".join(f'export const value{line} = "{name}";\n' for line in range(35))
        messages += [
            {"role": "assistant", "tool_calls": [{"id": name, "type": "function", "function": function}]},
            {"role": "tool", "tool_call_id": name, "content": text},
        ]
    return request
