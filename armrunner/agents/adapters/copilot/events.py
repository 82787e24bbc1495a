"""Translating Copilot's JSON stream, and the usage records from its session log."""

import re
from collections.abc import Iterator

from armrunner.agents.protocol import Translator
from armrunner.agents.provider_errors import model_problem, with_status
from armrunner.events import Event, Finished, ModelCall, Problem, Record, Spend, ToolCall, ToolResult, Wait, Working
from armrunner.events.fields import count, mapping, records, text
from armrunner.events.token_counts import split_prompt
from armrunner.providers.names import split_model

USAGE_RECORD = "session.usage_record"
EXTENSION_ERROR = "armrunner.extension_error"
LAST_REFUSAL = "armrunner.last_refusal"
_NO_MODEL = re.compile(r"[Aa]uthenticat|[Mm]odel|[Tt]oken|[Ss]ubscription|[Pp]olicy")


class CopilotTranslator(Translator):
    def __init__(self, model: str, *, retries: int) -> None:
        self._provider = split_model(model)[0]
        self._retries = retries
        self._counted: set[str] = set()
        self.begin_round()

    def begin_round(self) -> None:
        self._started = False
        self._load_failed = False
        self._failures = 0
        self._complaints: list[str] = []

    def trim(self, record: Record) -> Record:
        """Drop the content of partial results, each of which repeats the command's output so far."""
        if record.get("type") != "tool.execution_partial_result":
            return record
        return record | {"data": {"toolCallId": mapping(record.get("data")).get("toolCallId")}}

    def translate(self, record: Record) -> Iterator[Event]:
        data = mapping(record.get("data"))
        if record.get("type") == LAST_REFUSAL:
            if self._failures and (wait := count(data.get("retry_after_ms"))):
                yield Wait(wait / 1000)
        elif record.get("type") != USAGE_RECORD:
            yield from () if self._load_failed else self._event(record, data)
        elif text(record.get("id")) not in self._counted:  # the log holds the earlier rounds too
            self._counted.add(text(record.get("id")))
            yield _spend(mapping(data.get("usage")), self._provider)

    def _event(self, record: Record, data: Record) -> Iterator[Event]:
        match record.get("type"):
            case "session.mcp_servers_loaded":
                yield from self._require(records(data.get("servers")))
            case kind if kind == EXTENSION_ERROR:
                yield _not_started("extension", data)
            case "user.message":
                self._started = True
            case "assistant.message":
                self._failures = 0
                name = text(data.get("model"))
                yield ModelCall(text(data.get("content")), f"{self._provider}/{name}" if name else None, verified=False)
            case "tool.execution_start":
                yield ToolCall(text(data.get("toolCallId")), text(data.get("toolName")), data.get("arguments"))
            case "tool.execution_complete":
                yield from _result(data)
            case "model.call_failure":
                yield from self._failure(data)
            case "assistant.turn_retry" if 0 < self._failures <= self._retries:
                yield Working()  # it waits as told, and says only when it has done so
            case "session.error":
                yield model_problem(with_status(data.get("statusCode"), text(data.get("message"))))
            case "result" if record.get("exitCode") == 0:
                yield Finished()
            case "stderr" if text(record.get("text")).strip() and len(self._complaints) < 5:
                self._complaints.append(text(record.get("text")).strip())

    def close(self, exit_code: int | None) -> Iterator[Event]:
        """Report an exit before the prompt was taken, as when Copilot has no login or lacks the model."""
        if exit_code and not self._started:
            message = " ".join(self._complaints) or f"Copilot exited with status {exit_code} at its start."
            yield Problem("provider" if _NO_MODEL.search(message) else "arm-not-loaded", message)

    def _require(self, servers: list[Record]) -> Iterator[Event]:
        for server in servers:
            if server.get("status") in ("failed", "needs-auth") and not self._started:
                self._load_failed = True  # no further event keeps the runner from ending it
                yield _not_started("MCP server", server)
                yield Finished()

    def _failure(self, data: Record) -> Iterator[Event]:
        """Count a failed request. Copilot would retry for a minute, so `Finished` has the runner end it sooner."""
        status = count(data.get("statusCode"))
        if status is not None and status < 500 and status not in (401, 403, 408, 429):
            return  # it mends the request, or gives up at once
        self._failures += 1
        if self._failures <= self._retries + 1:
            yield model_problem(with_status(status, text(data.get("errorMessage"))))
        if self._failures == self._retries + 1:
            yield Finished()


def _not_started(kind: str, part: Record) -> Problem:
    cause = text(part.get("error")) or text(part.get("status"))
    return Problem("arm-not-loaded", f"The {kind} '{text(part.get('name'))}' did not start: {cause}")


def _result(data: Record) -> Iterator[Event]:
    error = text(mapping(data.get("error")).get("message"))
    bad_exit = bool(mapping(data.get("shellExecution")).get("exitCode"))
    output = error or text(mapping(data.get("result")).get("content"))
    yield ToolResult(text(data.get("toolCallId")), data.get("success") is False or bad_exit, output, bad_exit)
    if mapping(mapping(data.get("toolTelemetry")).get("properties")).get("failure_category") == "disconnected":
        yield Problem("crash", error)


def _spend(usage: Record, provider: str) -> Spend:
    """Convert Copilot's usage. Its input includes the cache, and its `cost` is in requests, not in dollars."""
    whole, output = count(usage.get("inputTokens")), count(usage.get("outputTokens"))
    read, written = count(usage.get("cacheReadTokens")), count(usage.get("cacheWriteTokens"))
    if not whole:
        return Spend()
    model = "" if usage.get("interactionType") == "conversation-agent" else text(usage.get("model"))  # an errand's
    return Spend(split_prompt(whole, output, read, written), model=f"{provider}/{model}" if model else None)
