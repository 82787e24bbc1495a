"""A trace as a person reads it: prompts, messages, and tool calls joined to their results."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct

from armrunner.agents.registry import agent_of
from armrunner.agents.tool_naming import servers_of
from armrunner.arms.arm import Arm
from armrunner.events import ModelCall, Problem, Record, SkillLoaded, Spend, ToolCall, ToolResult
from armrunner.events.fields import count, text
from armrunner.events.shell import shell_command
from armrunner.events.tool_names import authors_name
from armrunner.store.trace import CALLING, CHECK, EXIT, ROUND, decode_line
from armrunner.store.trace_reader import TraceEvent, TraceReader

_MOST_PRINTED = 100_000
"""Characters kept of a stretch of text that is no event."""
_DEEPEST_ARGUMENT = 3


class Step(Struct):
    """One entry of a transcript."""

    kind: Literal["prompt", "message", "call", "skill", "printed", "problem", "check"]
    round: int
    text: str = ""
    """What was said or printed. For a call, its result, and for a skill's load, the skill's name."""
    error: bool = False
    number: int = 0
    """A call's position among the trial's calls, from 1."""
    tool: str = ""
    arguments: dict[str, str] = {}
    command: str | None = None
    """What a shell tool was asked to run."""
    size: int | None = None
    """The result's bytes. None for a call that got no result."""
    children: "list[Child]" = []
    """The child agents that it started."""
    by_child: int = 0
    """For a child's call that the agent printed among its own, that child's number."""
    turn: int | None = None
    """For a prompt that opens a further turn, that turn."""
    id: str = ""
    """A call's id, as the agent printed it."""
    model_call: int = 0
    """The number of the last model call that the gateway had seen begin."""


class Child(Struct, frozen=True, kw_only=True):
    """A child agent, as the gateway saw it."""

    number: int
    """From 1 within the trial."""
    steps: list[Step]
    models: list[str]
    model_calls: int
    tokens: int | None
    cost: float | None


class Transcript(Struct):
    steps: list[Step] = []
    missing: bool = False
    torn_lines: int = 0
    ended: bool = False
    """The last round's exit is on record."""
    model_calls: int = 0
    contexts: list[int] = []
    """The tokens that went into each request that reported them."""

    @property
    def is_whole(self) -> bool:
        return self.ended and not self.torn_lines

    @property
    def calls(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "call"]


class TranscriptReader:
    """Takes a trace line by line, so that one still being written can be followed."""

    def __init__(self, arm: Arm, agent_version: str) -> None:
        self.transcript = Transcript()
        self._arm = arm
        self._agent = agent_of(arm)
        self._reader = TraceReader(arm, agent_version)
        self._servers = servers_of(arm)
        self._calls: list[Step] = []
        self._turn: int | None = None
        self._model_call = 0
        # These differ from trial to trial, and would make equal calls look different.
        self._places = {str(arm.root): "{arm}"} if arm.root else {}

    def feed(self, line: bytes) -> list[Step]:
        """Read one line, and return the steps that it adds. A call comes twice: when made, and with its result."""
        with suppress(ValueError, RecursionError):
            if isinstance(record := decode_line(line), dict):
                return list(self._read(record))
        self.transcript.torn_lines += bool(line.strip())
        return []

    @property
    def _round(self) -> int:
        return self._reader.round

    def _read(self, record: Record) -> Iterator[Step]:
        kind = record.get("type")
        printed = self.portable(record.get("text")) if kind in ("stdout", "stderr") else ""
        if printed.strip() and not self._reader.translator.is_probe_line(printed):
            yield self._printed(printed)
        yield from filter(None, map(self._take, self._reader.read(record)))
        if kind == ROUND:
            yield self._begin_round(record)
        elif kind == CHECK:
            yield self._add(Step("check", self._round, self.portable(record.get("output")), not record.get("passed")))
        elif kind == EXIT:
            yield from self._end_round(record)
        elif kind == CALLING:
            self._model_call = count(record.get("number")) or self._model_call

    def _begin_round(self, record: Record) -> Step:
        self.transcript.ended = False
        if root := self._arm.seen_at(text(record.get("snapshot"))).root:
            self._places[str(root)] = "{arm}"
        if workspace := text(record.get("workspace")):
            scratch = workspace.rpartition("/")[0] or workspace
            self._places |= {f"{workspace}/": "", workspace: ".", scratch: ".."}
        if workdir := text(record.get("workdir")):  # where a Harbor task's agent sees the workspace
            self._places[f"{workdir}/"] = ""
        turn, before = count(record.get("turn")), self._turn
        self._turn = turn
        prompt = self.portable(record.get("prompt"))
        return self._add(Step("prompt", self._round, prompt, turn=turn if turn != before else None))

    def _end_round(self, record: Record) -> Iterator[Step]:
        self.transcript.ended = True
        if record.get("timed_out") or record.get("code"):
            cause = "The round timed out." if record.get("timed_out") else f"The agent exited with {record['code']}."
            yield self._add(Step("problem", self._round, cause, error=True))

    def _take(self, traced: TraceEvent) -> Step | None:
        match event := traced.event:
            case ModelCall():
                self.transcript.model_calls += 1
                if event.text.strip():
                    return self._add(Step("message", self._round, self.portable(event.text)))
            case Spend(usage=usage) if usage.prompt:
                self.transcript.contexts.append(usage.prompt)
            case ToolCall():
                self._calls.append(call := self.call_step(event))
                return self._add(call)
            case ToolResult() if traced.call is not None:
                return self.add_result(self._calls[traced.call], event)
            case SkillLoaded():
                return self._add(Step("skill", self._round, event.name))
            case Problem():
                return self._add(Step("problem", self._round, f"{event.kind}: {self.portable(event.message)}", True))
        return None

    def add_result(self, call: Step, result: ToolResult) -> Step:
        call.text, call.error = self._agent.readable_output(self.portable(result.output)), result.error
        call.size = len(result.output.encode(errors="replace"))
        return call

    def call_step(self, event: ToolCall) -> Step:
        command = shell_command(event)
        return Step(
            "call",
            self._round,
            number=len(self._calls) + 1,
            id=event.id,
            tool=authors_name(event.name, self._servers),
            arguments={name: self.portable(value) for name, value in _flattened(event.arguments or {})},
            command=command and self.portable(command),
        )

    def _printed(self, line: str) -> Step:
        steps = self.transcript.steps
        if not steps or steps[-1].kind != "printed":
            self._add(Step("printed", self._round, line))
        elif (kept := len(steps[-1].text)) < _MOST_PRINTED:
            rest = "\n[the rest is only in the trace]" if kept + len(line) >= _MOST_PRINTED - 1 else ""
            steps[-1].text += f"\n{line}{rest}"
        return Step("printed", self._round, line)

    def _add(self, step: Step) -> Step:
        step.model_call = self._model_call
        self.transcript.steps.append(step)
        return step

    def portable(self, value: object) -> str:
        """The text with the trial's own folders replaced by names that are the same in every trial."""
        local = text(value)
        for place, name in self._places.items():
            local = local.replace(place, name)
        return local


def read_transcript(trace: Path, arm: Arm, agent_version: str) -> Transcript:
    reader = TranscriptReader(arm, agent_version)
    try:
        with trace.open("rb") as file:
            for line in file:
                reader.feed(line)
    except OSError:
        return Transcript(missing=True)
    return reader.transcript


def _flattened(value: object, name: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each argument as a name and a text.

    Nested strings get names such as `edits[0].old`, so that they can be read without JSON's escapes.
    """
    if isinstance(value, dict) and (value or not depth) and depth < _DEEPEST_ARGUMENT:
        for key, item in value.items():
            yield from _flattened(item, f"{name}.{text(key)}" if name else text(key), depth + 1)
    elif isinstance(value, list) and value and depth < _DEEPEST_ARGUMENT:
        for index, item in enumerate(value):
            yield from _flattened(item, f"{name}[{index}]", depth + 1)
    else:
        yield name or "input", value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
