"""Translating Codex's JSON stream and session files.

The stream says only how a round ended. It has no event for a model's answer, omits the calls that Codex
rejects, and adds up tokens over all rounds but without sub-agents, so the rest comes from the session files.
"""

import json
import re
from collections.abc import Iterator

from armrunner.agents.adapters.codex.rollouts import ROLLOUT, SKILL
from armrunner.agents.protocol import Translator
from armrunner.agents.provider_errors import model_problem
from armrunner.basic.retry_after import parse_retry_after
from armrunner.events import (
    Event,
    Finished,
    ModelCall,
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
from armrunner.events.fields import amount, count, joined_text, mapping, text
from armrunner.events.token_counts import split_prompt
from armrunner.gateway.wires.responses import namespaced
from armrunner.providers.names import split_model

LOG_FILTER = "error,opentelemetry_sdk=off,opentelemetry_otlp=off,codex_http_client::client=debug"
"""For RUST_LOG: Codex's default, and a line for each response, which alone shows a Retry-After."""
_RESPONSE = "armrunner.response"
_HTTP_LOG = re.compile(r"DEBUG .*codex_http_client::client: ")
_MODEL_REFUSED = re.compile(r"url=\S+/responses\S* status=(429|5\d\d)\b.*\"retry-after\": \"([^\"]*)")
_REJECTION = re.compile(r"ERROR .*codex_core::tools::router: error=(.*)")
_REROUTED = re.compile(r"model rerouted: \S+ -> (\S+)")
_DEAD_SERVERS = re.compile(r"required MCP servers failed to initialize: (.*)")
_FAILED_COMMAND = re.compile(r"^(Process exited with code|Exit code:) -?[1-9]", re.MULTILINE)
_SERVER_GONE = re.compile(r"Transport closed|Broken pipe")
_STATUS = re.compile(r"(?:unexpected status|last status:) (?=\d{3})")


class CodexTranslator(Translator):
    def __init__(self, model: str, *, ends_with_hooks: bool = False) -> None:
        self._ends_with_hooks = ends_with_hooks
        self._provider, self._requested = split_model(model)
        self.begin_round()

    def begin_round(self) -> None:
        self._started = False
        self._recorded = False
        self._waiting = False
        self._ending: Finished | Problem | None = None
        self._served = ""
        self._complaints: list[str] = []
        self._rejections: set[str] = set()
        self._failed_calls: set[str] = set()
        self._answers: dict[str, list[Record]] = {}
        """By thread, the parts of the answer that is under way."""
        self._closing_thread = ""

    def is_at_work(self) -> bool:
        return not (self._waiting or self._ending)

    def trim(self, record: Record) -> Record:
        """Keep only Retry-After of a logged response, so that cookies and the account's ids stay out of the trace."""
        if record.get("type") != "stderr" or not _HTTP_LOG.search(line := text(record.get("text"))):
            return record
        refused = _MODEL_REFUSED.search(line)
        return {"type": _RESPONSE} | ({"retry_after": parse_retry_after(refused[2])} if refused else {})

    def translate(self, record: Record) -> Iterator[Event]:
        match record.get("type"):
            case "thread.started":
                self._started = True
            case "item.completed" if mapping(record.get("item")).get("type") == "error":
                if rerouted := _REROUTED.match(text(record["item"].get("message"))):
                    self._served = rerouted[1]
            case "turn.completed":
                self._ending = Finished()
                yield Finished(may_go_on=self._ends_with_hooks)
            case "turn.failed":
                self._ending = _refusal(text(mapping(record.get("error")).get("message")))
                yield self._ending
            case "stderr":
                self._stderr(text(record.get("text")))
            case kind if kind == _RESPONSE:
                yield from self._response(amount(record.get("retry_after")))
            case kind if kind == ROLLOUT:
                self._recorded = True
                yield from self._rollout(text(record.get("thread")), record.get("kind"), mapping(record.get("payload")))

    def close(self, exit_code: int | None) -> Iterator[Event]:
        for thread in list(self._answers):
            yield from self._end_answer(thread)
        if isinstance(self._ending, Finished) and not self._recorded:
            yield Problem("runner", "Codex left no session file, so its tool calls and tokens are unknown.")
        elif self._ending:
            yield self._ending  # again, as the session files' events came after it
        elif exit_code and not self._started:
            complaint = " ".join(self._complaints) or f"Codex exited with status {exit_code} at its start."
            dead = _DEAD_SERVERS.search(complaint)
            yield Problem("arm-not-loaded", f"An MCP server did not start: {dead[1]}" if dead else complaint)

    def _response(self, retry_after: float | None) -> Iterator[Event]:
        if self._waiting and not self._ending:
            yield Working()
        self._waiting = bool(retry_after)
        if retry_after:
            yield Wait(retry_after)

    def _stderr(self, line: str) -> None:
        if rejection := _REJECTION.search(line):
            self._rejections.add(rejection[1].strip())
        elif (self._complaints or line.startswith("Error")) and len(self._complaints) < 5:
            self._complaints.append(line.strip())

    def _rollout(self, thread: str, kind: object, payload: Record) -> Iterator[Event]:
        if self._ending and thread != self._closing_thread:  # or a sub-agent that was cut off would have the last word
            yield from self._end_answer(self._closing_thread)
            self._closing_thread = thread
        item_type = text(payload.get("type"))
        if kind == "token_usage_record":
            yield from self._model_call(thread, _usage(mapping(payload.get("usage"))))
        elif kind == SKILL:
            yield SkillLoaded(text(payload.get("name")))
        elif item_type == "task_started":
            yield from self._end_answer(thread)
        elif kind == "event_msg":
            yield from self._outcome(mapping(payload.get("item")))
        elif item_type.endswith("_output"):
            yield from self._end_answer(thread)
            yield self._result(text(payload.get("call_id")), joined_text(payload.get("output")))
        elif item_type == "message" or item_type.endswith("_call"):
            self._answers.setdefault(thread, []).append(payload)

    def _end_answer(self, thread: str) -> Iterator[Event]:
        """Yield an answer that no count of tokens followed: the server sent none, or it was cut off."""
        if thread in self._answers:
            yield from self._model_call(thread, Usage())

    def _model_call(self, thread: str, usage: Usage) -> Iterator[Event]:
        answer = self._answers.pop(thread, [])
        messages = [joined_text(item.get("content")) for item in answer if item["type"] == "message"]
        model = f"{self._provider}/{self._served or self._requested}"
        yield ModelCall(messages[-1] if messages else "", model, verified=bool(self._served))
        yield Spend(usage)
        for item in answer:
            if item["type"] != "message":
                yield from _call(item)

    def _outcome(self, item: Record) -> Iterator[Event]:
        if item.get("status") in ("failed", "declined"):
            self._failed_calls.add(text(item.get("id")))
        if item.get("type") == "McpToolCall" and _SERVER_GONE.search(text(mapping(item.get("error")).get("message"))):
            server, tool = text(item.get("server")), text(item.get("tool"))
            yield Problem("crash", f"The MCP server '{server}' died during or before a call of {tool}.")

    def _result(self, call_id: str, output: str) -> ToolResult:
        """Return a call's result. Codex gives no error flag, and only stderr shows that a call never ran."""
        rejected = output.partition("\n")[0].strip() in self._rejections
        header, has_header, _ = output.partition("\nOutput:")
        exited_badly = bool(has_header and _FAILED_COMMAND.search(header))
        return ToolResult(call_id, rejected or exited_badly or call_id in self._failed_calls, output)


def _call(item: Record) -> Iterator[Event]:
    call_id = text(item.get("call_id") or item.get("id"))
    if "name" not in item:  # the provider ran it, as with web_search, and no result follows
        yield ToolCall(call_id, item["type"].removesuffix("_call"), item.get("action"))
        yield ToolResult(call_id, item.get("status") == "failed")
        return
    try:
        arguments = {"input": item["input"]} if "input" in item else json.loads(text(item.get("arguments")))
    except (ValueError, RecursionError):
        arguments = item.get("arguments")
    yield ToolCall(call_id, namespaced(text(item.get("namespace")), text(item["name"])), arguments)


def _usage(usage: Record) -> Usage:
    """Convert Codex's counts, in which the input includes both cache buckets and the output includes reasoning."""
    prompt, output = count(usage.get("input_tokens")), count(usage.get("output_tokens"))
    if not prompt:
        return Usage()
    read, written = (count(usage.get(name)) or 0 for name in ("cached_input_tokens", "cache_write_input_tokens"))
    return split_prompt(prompt, output, read, written)


def _refusal(message: str) -> Problem:
    if status := _STATUS.search(message):
        message = message[status.end() :]
    elif "experiencing high demand" in message:  # Codex's words for any 500
        message = f"500 {message}"
    return model_problem(message)
