"""Translating Claude Code's JSON stream."""

from collections.abc import Iterator

from armrunner.agents.adapters.claude.arguments import StreamedArguments
from armrunner.agents.adapters.claude.background import Background
from armrunner.agents.adapters.claude.spending import Spending
from armrunner.agents.protocol import Translator
from armrunner.agents.provider_errors import model_problem, with_status
from armrunner.events import (
    Event,
    Finished,
    ModelCall,
    PartFailed,
    Problem,
    Record,
    ToolCall,
    ToolResult,
    Wait,
    Working,
)
from armrunner.events.fields import count, items, joined_text, mapping, records, text
from armrunner.providers.names import LONG_CONTEXT_SUFFIX

_LONGEST_OWN_BACK_OFF_MS = 1500
"""A longer delay before one of its first two retries is the provider's Retry-After."""
_LONGEST_RETRY_WAIT_MS = 10_000
_BLOCKS_ON_PURPOSE = 2


class ClaudeTranslator(Translator):
    def __init__(self, model: str) -> None:
        self._model = model
        self.begin_round()

    def begin_round(self) -> None:
        self._spending = Spending(self._model)
        self._background = Background()
        self._arguments = StreamedArguments()
        self._started = False
        self._answered = False
        self._retry_after_ms = 0
        self._complaint = ""
        self._streaming = ""
        """The id of the message that stream events belong to."""
        self._pending: dict[str, ModelCall] = {}
        self._emitted: set[str] = set()
        self._tool_names: dict[str, str] = {}

    def trim(self, record: Record) -> Record:
        if record.get("type") == "stream_event":  # the ids are several times the size of a delta
            return {key: record[key] for key in ("type", "event") if key in record}
        if "originalFile" in (result := mapping(record.get("tool_use_result"))):  # the whole file, with every edit
            return record | {"tool_use_result": {key: value for key, value in result.items() if key != "originalFile"}}
        return record

    def translate(self, record: Record) -> Iterator[Event]:
        was_busy = self._background.is_busy
        self._background.follow(record)
        if self._answered and self._background.is_busy != was_busy:
            yield Finished(may_go_on=not was_busy)
        match record.get("type"), record.get("subtype"):
            case "system", "init":
                yield from self._init(record)
            case "system", "api_retry":
                yield from self._retry(record)
            case "system", "hook_response" if (
                record.get("outcome") == "error" and record.get("exit_code") != _BLOCKS_ON_PURPOSE
            ):
                said = text(record.get("stderr")).strip().rpartition("\n")[2] or text(record.get("outcome"))
                yield PartFailed(f"A {text(record.get('hook_event'))} hook: {said}")
            case "stream_event", _:
                yield from self._stream_event(mapping(record.get("event")))
            case "assistant", _:
                yield from self._assistant(mapping(record.get("message")))
            case "user", _:
                yield from self._tool_results(record)
            case "result", _:
                yield from self._emit_answers(*self._pending)
                yield from self._spending.settle(record)
                if record.get("is_error") is True:
                    yield _failure(record)
                    if self._retry_after_ms:  # it does not say what the last refusal asked for
                        yield Wait(self._retry_after_ms / 1000)
                self._answered = True
                yield Finished(may_go_on=self._background.is_busy)
            case "stderr", _ if not text(record.get("text")).startswith("[claude-code:"):
                self._complaint = self._complaint or text(record.get("text")).strip()

    def close(self, exit_code: int | None) -> Iterator[Event]:
        yield from self._emit_answers(*self._pending)
        yield from self._spending.close()
        if exit_code and not self._started:
            cause = self._complaint or f"exit status {exit_code}"
            yield Problem("arm-not-loaded", f"Claude Code did not start: {cause}")

    def _init(self, record: Record) -> Iterator[Event]:
        if self._started:  # it comes again when a background task wakes the agent
            if self._answered:
                self._answered = False
                yield Working()
            return
        self._started = True
        self._spending.model = f"anthropic/{text(record.get('model')).removesuffix(LONG_CONTEXT_SUFFIX)}"
        for error in records(record.get("plugin_errors")) + records(record.get("mcp_server_errors")):
            name = text(error.get("plugin") or error.get("name"))
            yield Problem("arm-not-loaded", f"Claude Code could not load '{name}': {text(error.get('message'))}")
        for server in records(record.get("mcp_servers")):
            if (status := text(server.get("status"))) != "connected":
                yield Problem(
                    "arm-not-loaded", f"The MCP server '{text(server.get('name'))}' did not start ({status})."
                )

    def _retry(self, record: Record) -> Iterator[Event]:
        yield Problem("provider", with_status(record.get("error_status"), text(record.get("error"))))
        delay = count(record.get("retry_delay_ms")) or 0
        self._retry_after_ms = delay if delay > _LONGEST_OWN_BACK_OFF_MS else 0
        if self._retry_after_ms:
            yield Wait(delay / 1000)
        if delay > _LONGEST_RETRY_WAIT_MS:
            yield Finished()  # the runner does the waiting, outside the trial's time

    def _stream_event(self, event: Record) -> Iterator[Event]:
        self._arguments.follow(event)
        match event.get("type"):
            case "message_start":
                self._retry_after_ms = 0
                message = mapping(event.get("message"))
                self._streaming = text(message.get("id"))
                self._emitted.discard(self._streaming)  # some servers give every message the same id
                self._spending.forget(self._streaming)
                yield from self._assistant(message)
            case "message_delta":
                yield from self._emit_answers(self._streaming)
                yield from self._spending.message(self._streaming, mapping(event.get("usage")))

    def _assistant(self, message: Record) -> Iterator[Event]:
        """Translate one block of an answer. The answer's text is complete at its first tool call."""
        message_id, model = text(message.get("id")), text(message.get("model"))
        if model == "<synthetic>":  # Claude Code's own notice of an error
            return
        yield from self._spending.message(message_id, mapping(message.get("usage")))
        blocks = records(message.get("content"))
        if blocks and message_id not in self._emitted:
            yield from self._emit_answers(
                *(other for other in self._pending if other not in (message_id, self._streaming))
            )
            earlier = self._pending.get(message_id, ModelCall()).text
            said = "\n".join(filter(None, [earlier, joined_text(blocks)]))
            self._pending[message_id] = ModelCall(said, model or None)
        for block in blocks:
            if block.get("type") == "tool_use":
                yield from self._emit_answers(message_id)
                call = ToolCall(text(block.get("id")), text(block.get("name")) or "unknown", self._arguments.of(block))
                self._tool_names[call.id] = call.name
                yield call

    def _emit_answers(self, *message_ids: str) -> Iterator[Event]:
        for message_id in message_ids:
            if answer := self._pending.pop(message_id, None):
                self._emitted.add(message_id)
                yield answer

    def _tool_results(self, record: Record) -> Iterator[Event]:
        # Claude Code excuses the status 1 of grep, diff and the like, which other agents' shells do not.
        excused = bool(mapping(record.get("tool_use_result")).get("returnCodeInterpretation"))
        unreachable = any(
            meta.get("mcp_error_source") == "downstream_unreachable" for meta in records(record.get("tool_result_meta"))
        )
        for block in records(mapping(record.get("message")).get("content")):
            if block.get("type") == "tool_result":
                call_id, output = text(block.get("tool_use_id")), joined_text(block.get("content"))
                yield ToolResult(call_id, excused or block.get("is_error") is True, output)
                if unreachable and "timed out" not in output:  # a slow tool gets the same mark
                    tool = self._tool_names.get(call_id, "a tool")
                    yield Problem("crash", f"The MCP server of {tool} stopped: {output}")


def _failure(result: Record) -> Problem:
    reason = text(result.get("terminal_reason"))
    message = text(result.get("result")) or " ".join(map(text, items(result.get("errors")))) or reason
    if reason == "api_error" and "output token maximum" not in message:
        return model_problem(with_status(result.get("api_error_status"), message))
    return Problem("crash", message)
