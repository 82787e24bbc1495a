"""Translating Pi's JSON stream."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from armrunner.agents.files import parse_object
from armrunner.agents.protocol import Translator
from armrunner.agents.provider_errors import model_problem
from armrunner.events import (
    Event,
    Finished,
    ModelCall,
    PartFailed,
    Problem,
    Record,
    SkillLoaded,
    Spend,
    ToolCall,
    ToolResult,
    Usage,
    Wait,
    Working,
)
from armrunner.events.fields import amount, count, items, joined_text, mapping, text

_PROBE_MARK = "ARMRUNNER_TOOLS "
_WAIT_MARK = "ARMRUNNER_WAIT "
_DONE_MARK = "ARMRUNNER_DONE "
_BUCKETS = ("input", "output", "cacheRead", "cacheWrite")
_SERVER_GONE = re.compile(r"^MCP.{0,60}(closed|exited|not connected)|^Connection closed")
_EXPANDED_SKILL = re.compile(r'<skill name="([^"]+)" location="')
_NO_MODEL = re.compile(r"API key|[Mm]odel.*not found|Unknown provider|No models|[Aa]uthenticat")


class PiTranslator(Translator):
    def __init__(self, *, legacy: bool) -> None:
        self._legacy = legacy
        self.begin_round()

    def begin_round(self) -> None:
        self._starts = 0
        self._probed_starts = 0
        self._ended = False
        self._shut_down = False
        self._stop_reason = ""
        self._complaints: list[str] = []

    def is_probe_line(self, line: str) -> bool:
        return line.startswith((_PROBE_MARK, _WAIT_MARK, _DONE_MARK))

    def trim(self, record: Record) -> Record:
        if record.get("type") != "message_update":
            return record
        # The earlier line repeats the whole message twice in each delta: 104 MB for a 20 KB reply.
        delta = {key: value for key, value in mapping(record.get("assistantMessageEvent")).items() if key != "partial"}
        return {key: value for key, value in record.items() if key != "message"} | {"assistantMessageEvent": delta}

    def translate(self, record: Record) -> Iterator[Event]:
        match record.get("type"):
            case "agent_start":
                self._starts += 1
                if self._ended:
                    self._ended = False
                    yield Working()
            case "message_end" if mapping(record.get("message")).get("role") == "assistant":
                yield from self._assistant(record["message"])
            case "message_end":
                yield from _commanded_skill(mapping(record.get("message")))
                yield from _side_spend(mapping(record.get("message")))
            case "entry_appended":
                yield from _side_spend(mapping(record.get("entry")))
            case "compaction_end" if "usage" in mapping(record.get("result")):
                yield _spend(mapping(record["result"]["usage"]))
            case "tool_execution_start":
                yield ToolCall(text(record.get("toolCallId")), text(record.get("toolName")), record.get("args"))
            case "tool_execution_end":
                yield from _result(record)
            case "agent_end" if self._stop_reason not in ("error", "aborted") and not record.get("willRetry"):
                self._ended = True
                yield Finished(may_go_on=not self._shut_down)
            case "stderr":
                yield from self._stderr(text(record.get("text")))

    def close(self, exit_code: int | None) -> Iterator[Event]:
        if self._legacy and 0 < self._starts < self._probed_starts:
            yield Spend()  # it went on after it had stopped printing, at a cost that nobody knows
        if self._legacy and exit_code == 0 and not self._ended and self._has_answered:
            yield Finished()  # it stops printing without waiting for an extension's handler of `agent_end`
        if exit_code and not self._starts:  # it could not load an extension or reach a model
            message = next((line for line in self._complaints if line.startswith("Error")), "")
            message = message or " ".join(self._complaints[:2]) or f"Pi exited with status {exit_code} at its start."
            no_model = _NO_MODEL.search(message) and "extension" not in message
            yield Problem("provider" if no_model else "arm-not-loaded", message)

    @property
    def _has_answered(self) -> bool:
        return self._stop_reason not in ("", "toolUse")

    def _assistant(self, message: Record) -> Iterator[Event]:
        self._stop_reason = text(message.get("stopReason"))
        spend = _spend(mapping(message.get("usage")))
        if self._stop_reason in ("error", "aborted"):
            if spend.usage.total:
                yield spend
            cause = text(message.get("errorMessage")) or "The request was aborted."
            yield model_problem(cause) if self._stop_reason == "error" else Problem("crash", cause)
            return
        # Pi keeps the server's name only where it differs, and only for some protocols.
        reporting = ("openai-completions",) if self._legacy else ("openai-completions", "anthropic-messages")
        served = text(message.get("responseModel"))
        name = served or text(message.get("model"))
        model = f"{text(message.get('provider'))}/{name}" if name else None
        yield ModelCall(joined_text(message.get("content")), model, bool(served) or message.get("api") in reporting)
        yield spend

    def _stderr(self, line: str) -> Iterator[Event]:
        if line.startswith(_PROBE_MARK):
            self._probed_starts += 1
            for server in items(parse_object(line.removeprefix(_PROBE_MARK)).get("silent")):
                yield Problem("arm-not-loaded", f"The MCP server '{text(server)}' did not start, or has no tools.")
        elif line.startswith(_WAIT_MARK):
            if seconds := amount(parse_object(line.removeprefix(_WAIT_MARK)).get("seconds")):
                yield Wait(seconds)
        elif line.startswith(_DONE_MARK):
            self._shut_down = True
            if self._ended or self._has_answered:
                yield Finished()
        elif line.startswith("Extension error") and not self._probed_starts:
            yield Problem("arm-not-loaded", line)
        elif line.startswith("Extension error") and len(self._complaints) < 50:
            self._complaints.append(line)  # it may yet be why Pi exits
            yield PartFailed(line)
        elif line.strip() and len(self._complaints) < 50:
            self._complaints.append(line.strip())


def _result(record: Record) -> Iterator[Event]:
    result, tool = mapping(record.get("result")), text(record.get("toolName"))
    # The earlier line leaves the outer flag false when an extension returns an error.
    failed = record.get("isError") is True or result.get("isError") is True
    output = joined_text(result.get("content"))
    yield ToolResult(text(record.get("toolCallId")), failed, output)
    if failed and tool.startswith("mcp__") and _SERVER_GONE.search(output):
        yield Problem("crash", f"The MCP server behind {tool} died: {output}")


def _commanded_skill(message: Record) -> Iterator[SkillLoaded]:
    """Pi puts a skill's body in place of the `/skill:name` that a prompt starts with."""
    if message.get("role") == "user" and (skill := _EXPANDED_SKILL.match(joined_text(message.get("content")))):
        yield SkillLoaded(skill[1])


def _side_spend(holder: Record) -> Iterator[Spend]:
    """Yield what was spent outside the conversation: by a tool, by a sub-agent, or to keep the cache warm."""
    spend = _spend(mapping(holder.get("usage")))
    provider, model = text(holder.get("provider")), text(holder.get("model"))
    if spend.usage.total or spend.cost:
        yield replace(spend, model=f"{provider}/{model}" if provider and model else None)


def _spend(usage: Record) -> Spend:
    """Convert Pi's usage. It writes 0 for unknown: counts that a server left out, or a missing price."""
    tokens = Usage(*(count(usage.get(bucket)) for bucket in _BUCKETS))
    hour_writes = count(usage.get("cacheWrite1h")) or 0
    return Spend(
        tokens if tokens.total else Usage(),
        amount(mapping(usage.get("cost")).get("total")) or None,
        hour_writes=hour_writes,
    )
