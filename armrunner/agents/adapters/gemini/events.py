"""Translating Gemini CLI's JSON stream.

The stream names the served model only in its last line, and tells neither a request's tokens nor a command's exit
status, which come from the saved conversation. So a round's events are held back until that has been read: when the
round has ended, unless the trial follows the file.
"""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from armrunner.agents.protocol import Translator
from armrunner.agents.provider_errors import model_problem
from armrunner.events import Event, Finished, ModelCall, Problem, Record, Spend, ToolCall, ToolResult, Usage, Wait
from armrunner.events.fields import count, mapping, records, text
from armrunner.events.token_counts import NO_TOKENS, split_prompt, usage_beyond
from armrunner.providers.names import same_model, split_model

LOAD_FAILURE = (
    r"^[^ ]+ [^ ]+ (.MCP error. |Warning: )"
    r"(Error during discovery for MCP server|Fatal error ensuring MCP server|Skipping extension)"
)
"""A pattern, for both Python and `grep -E`, for a debug line that says a server or an extension failed to load."""
_SHELL = "run_shell_command"
_SHELL_FAILURE = re.compile(
    r"^(Exit Code: -?[1-9]\d*|Signal: \w+)\n(Signal: .*\n)?(Background PIDs: .*\n)?Process Group PGID: \d+\s*(<.*>)?\Z"
    r"|\A(<.*>\n)?Command was automatically cancelled",
    re.MULTILINE,
)
_SERVER_GONE = re.compile(r"MCP error -32000: Connection closed|\bNot connected\b")
_MODELS_OWN_FAULT = re.compile(r"malformed function call|token limit", re.IGNORECASE)
_OWN_WAIT = re.compile(r"Retrying after (\d{1,12})ms\.\.\.$")
_NAMED_WAIT = re.compile(r"\s+retryDelayMs: (\d{1,12})")
"""The provider's wait, as it appears in the error that the CLI gives up on."""
_TOTALS = ("input_tokens", "total_tokens")
_NO_LOGIN = 41
_FIRST_HTTP_EXIT = 400 % 256


class GeminiTranslator(Translator):
    def __init__(self, model: str, *, ends_with_hooks: bool = False) -> None:
        self._ends_with_hooks = ends_with_hooks
        self._provider = split_model(model)[0]
        self.begin_round()

    def begin_round(self) -> None:
        self._started = False
        self._steps: list[ModelCall | ToolCall | ToolResult] = []
        self._open_answer: int | None = None
        self._passed_on = 0
        """How many of the steps have become events."""
        self._tool_names: dict[str, str] = {}
        self._saved: dict[str, Record] = {}
        self._subagent_calls: set[tuple[str, int]] = set()
        self._waiting = False
        self._result: Record = {}
        self._complaint = ""
        self._named_wait: Wait | None = None

    def is_at_work(self) -> bool:
        return not (self._waiting or self._result)

    def translate(self, record: Record) -> Iterator[Event]:
        match record.get("type"):
            case "init":
                self._started = True
            case "message" if record.get("role") == "assistant":
                self._answer(text(record.get("content")))
            case "tool_use":
                self._answer("")
                call_id, name = text(record.get("tool_id")), text(record.get("tool_name"))
                self._steps.append(ToolCall(call_id, name, record.get("parameters")))
            case "tool_result":
                self._open_answer = None
                output = text(mapping(record.get("error")).get("message")) or text(record.get("output"))
                self._steps.append(ToolResult(text(record.get("tool_id")), record.get("status") == "error", output))
                yield from self._whole_steps()
            case "error":
                self._notice(text(record.get("severity")), text(record.get("message")))
            case "stderr" if self._started:
                yield from self._log(text(record.get("text")))
            case "stderr" if re.match(r"(?!Warning|YOLO)\S", line := text(record.get("text"))):
                self._complaint = f"{self._complaint} {line}".strip()[:1000]
            case "result":
                self._result = record
                if record.get("status") == "success":
                    yield Finished(may_go_on=self._ends_with_hooks)
            case "saved_answer":
                self._saved[text(record.get("id")) or str(len(self._saved))] = record
                yield from self._whole_steps()
            case "load_failure":
                yield Problem("arm-not-loaded", text(record.get("text")))

    def close(self, exit_code: int | None) -> Iterator[Event]:
        yield from self._step_events(ended=True)
        yield from self._spending()
        if self._result.get("status") == "success":
            yield Finished()
        elif exit_code is not None and (problem := self._problem(exit_code)):  # it complains, too, when we stop it
            if self._named_wait and problem.kind == "provider":
                yield self._named_wait
            yield problem

    def _notice(self, severity: str, message: str) -> None:
        if severity == "error":
            self._complaint = message
        elif message.startswith("Agent execution blocked"):
            self._open_answer = None  # a hook has sent the model back to work

    def _log(self, line: str) -> Iterator[Event]:
        if waiting := _OWN_WAIT.search(line):
            self._waiting = True
            yield Wait(int(waiting[1]) / 1000)
        elif named := _NAMED_WAIT.match(line):
            self._named_wait = Wait(int(named[1]) / 1000)

    def _answer(self, words: str) -> None:
        self._waiting = False
        if self._open_answer is None:
            self._open_answer = len(self._steps)
            self._steps.append(ModelCall())
        if isinstance(answer := self._steps[self._open_answer], ModelCall):
            self._steps[self._open_answer] = ModelCall(answer.text + words)

    def _used_models(self) -> dict[str, Record]:
        """Return the statistics by model. The first is the conversation's; side calls and sub-agents use others."""
        models = mapping(mapping(self._result.get("stats")).get("models"))
        return {text(name): used for name, used in models.items() if mapping(used).get("total_tokens")}

    def _whole_steps(self) -> Iterator[Event]:
        """Where the saved conversation is followed, either it or the stream may be the last to tell of a step."""
        if not self._result and any(answer.get("id") for answer in self._saved.values()):
            yield from self._step_events(ended=False)

    def _step_events(self, *, ended: bool) -> Iterator[Event]:
        """Yield the steps that are new. Until the round has ended, stop at the first that is not yet whole."""
        served = next(iter(self._used_models()), None)
        outputs = {text(call.get("id")): text(call.get("output")) for _, call in self._saved_calls(subagent=False)}
        for step in self._steps[self._passed_on :]:
            may_grow = isinstance(step, ModelCall) and self._passed_on == len(self._steps) - 1
            if not ended and (may_grow or (isinstance(step, ToolResult) and step.id not in outputs)):
                break
            self._passed_on += 1
            if isinstance(step, ModelCall):
                yield replace(step, model=served)
            elif isinstance(step, ToolCall):
                self._tool_names[step.id] = step.name
                yield step
            else:
                whole = replace(step, output=outputs.get(step.id) or step.output)
                yield from _result_events(self._tool_names.get(step.id, ""), whole)
        yield from self._subagent_events()

    def _subagent_events(self) -> Iterator[Event]:
        for place, call in self._saved_calls(subagent=True):
            if place not in self._subagent_calls:
                self._subagent_calls.add(place)
                call_id, name = text(call.get("id")), text(call.get("name"))
                result = ToolResult(call_id, call.get("status") in ("error", "cancelled"), text(call.get("output")))
                yield ToolCall(call_id, name, call.get("args"))
                yield from _result_events(name, result)

    def _saved_calls(self, *, subagent: bool) -> Iterator[tuple[tuple[str, int], Record]]:
        """Yield each call after its answer's id and its place there."""
        for key, answer in self._saved.items():
            if bool(answer.get("subagent")) == subagent:
                yield from (((key, number), call) for number, call in enumerate(records(answer.get("calls"))))

    def _spending(self) -> Iterator[Spend]:
        """Yield each request's tokens, as prices rise with its size, and then what only the totals hold."""
        spends = [spend for spend in map(self._saved_spend, self._saved.values()) if spend.usage.total]
        totals = _usage(mapping(self._result.get("stats")), *_TOTALS)
        rest = usage_beyond(totals, sum((spend.usage for spend in spends), NO_TOKENS))
        for name, used in list(self._used_models().items())[1:]:
            errands = _usage(used, *_TOTALS)
            is_saved = any(same_model(text(answer.get("model")), name) for answer in self._saved.values())
            if errands.total and not is_saved and not usage_beyond(errands, rest).total:
                spends.append(Spend(errands, model=f"{self._provider}/{name}"))
                rest = usage_beyond(rest, errands)
        if rest.total:
            spends.append(Spend(rest))
        yield from spends or ([Spend()] if self._steps else [])

    def _saved_spend(self, answer: Record) -> Spend:
        model = text(answer.get("model")) if answer.get("subagent") else ""
        usage = _usage(mapping(answer.get("tokens")), "input", "total")
        return Spend(usage, model=f"{self._provider}/{model}" if model else None)

    def _problem(self, exit_code: int) -> Problem | None:
        if not self._started:
            message = self._complaint or f"Gemini CLI exited with status {exit_code} at its start."
            return Problem("provider" if exit_code == _NO_LOGIN else "arm-not-loaded", message)
        if not self._result:
            return None
        error = mapping(self._result.get("error"))
        message = text(error.get("message")) or self._complaint
        if exit_code >= _FIRST_HTTP_EXIT:  # it exits with the HTTP status, of which only the low byte survives
            return model_problem(f"{exit_code + 256} {message}")
        if re.match(r"Fatal(?!Auth)", text(error.get("type"))) or _MODELS_OWN_FAULT.search(message):
            return Problem("crash", message)
        return model_problem(message)


def _result_events(tool: str, result: ToolResult) -> Iterator[Event]:
    yield replace(result, error=True) if tool == _SHELL and _SHELL_FAILURE.search(result.output) else result
    if result.error and tool.startswith("mcp_") and _SERVER_GONE.search(result.output):
        yield Problem("crash", f"The MCP server behind {tool} has died.")


def _usage(tokens: Record, prompt_key: str, total_key: str) -> Usage:
    """Convert counts in which the prompt includes the cache, and only the total has thinking and Google's tools."""
    prompt, total, cached = (count(tokens.get(key)) for key in (prompt_key, total_key, "cached"))
    if prompt is None or total is None:
        return Usage()
    prompt += count(tokens.get("tool")) or 0
    return split_prompt(prompt, max(total - prompt, 0), cached or 0, 0)
