"""Translating the stream of `opencode run`, with what the probe adds to it."""

from collections.abc import Iterator

from armrunner.agents.protocol import Translator
from armrunner.agents.provider_errors import model_problem, with_status
from armrunner.events import Event, Finished, ModelCall, Problem, Record, Spend, ToolCall, ToolResult, Usage, Wait
from armrunner.events.fields import amount, count, mapping, text

_PLUGIN_THREW = 'message="failed to load plugin"'


class OpenCodeTranslator(Translator):
    """A step is one model answer. OpenCode tells of it piece by piece, and of a tool call only once it has ended."""

    def __init__(self, model: str) -> None:
        self._model = model
        self.begin_round()

    def begin_round(self) -> None:
        self._texts: dict[str, list[str]] = {}
        self._answered: set[str] = set()
        self._running: dict[str, Record] = {}
        self._ended: set[str] = set()
        self._last_log = ""
        self._load_failed = False

    def translate(self, record: Record) -> Iterator[Event]:
        part = mapping(record.get("part"))
        match record.get("type"):
            case "step_finish":
                yield from self._answer(part)
                yield _spend(part)
            case _ if self._load_failed:
                return
            case "text":
                self._texts.setdefault(text(part.get("messageID")), []).append(text(part.get("text")))
            case "probe.tool_start" if text(part.get("id")) not in self._ended:
                self._running[text(part.get("id"))] = part
            case "tool_use" if text(part.get("id")) not in self._ended:
                yield from self._tool(part)
            case "error":
                yield self._error(mapping(record.get("error")))
            case "probe.wait" if seconds := amount(record.get("seconds")):
                yield Wait(seconds)
            case "probe.problem":
                yield _probes_problem(record)
            case "stderr":
                yield from self._log(text(record.get("text")))

    def close(self, exit_code: int | None) -> Iterator[Event]:
        for part in self._running.values():
            yield from self._answer(part)
            yield _call(part)
        # The stream has no closing event, and a step that ends with "stop" need not be the last.
        if exit_code == 0 and self._answered:
            yield Finished()

    def _answer(self, part: Record) -> Iterator[Event]:
        message = text(part.get("messageID"))
        if message not in self._answered and not self._load_failed:
            self._answered.add(message)
            yield ModelCall("\n".join(self._texts.pop(message, [])), self._model, verified=False)

    def _tool(self, part: Record) -> Iterator[Event]:
        self._running.pop(text(part.get("id")), None)
        self._ended.add(text(part.get("id")))
        state, call = mapping(part.get("state")), _call(part)
        bad_exit = call.name == "bash" and mapping(state.get("metadata")).get("exit", 0) != 0  # null after a timeout
        failed = state.get("status") == "error" or part.get("tool") == "invalid" or bad_exit
        yield from self._answer(part)
        yield call
        yield ToolResult(call.id, failed, text(state.get("output")) or text(state.get("error")), bad_exit)

    def _error(self, error: Record) -> Problem:
        data, name = mapping(error.get("data")), text(error.get("name"))
        message = with_status(data.get("statusCode"), text(data.get("message")) or name)
        if name in ("ContextOverflowError", "MessageOutputLengthError", "MessageAbortedError"):
            return Problem("crash", message)
        if name == "UnknownError" and "Model not found" in self._last_log + message:
            return Problem("provider", f"OpenCode has no {self._model}, or no login for it. See `opencode models`.")
        if name == "UnknownError" and "server logs" in message:  # its own fault, or that of a plugin's hook
            return Problem("crash", self._last_log or message)
        return model_problem(message)

    def _log(self, line: str) -> Iterator[Event]:
        if "level=ERROR" in line:
            self._last_log = line[line.find("message=") :]
        if _PLUGIN_THREW in line:
            self._load_failed = True  # no further event keeps the runner from ending it
            yield Problem("arm-not-loaded", f"A plugin did not load:{line.partition(_PLUGIN_THREW)[2]}")
            yield Finished()


def _probes_problem(record: Record) -> Problem:
    message = text(record.get("message"))
    if record.get("kind") == "provider":
        return model_problem(message)
    return Problem("crash" if record.get("kind") == "crash" else "arm-not-loaded", message)


def _call(part: Record) -> ToolCall:
    name, arguments = text(part.get("tool")), mapping(part.get("state")).get("input")
    if name == "invalid":  # stands in for a call to a tool that is not offered, or with arguments that are not JSON
        name = text(mapping(arguments).get("tool")) or name
    return ToolCall(text(part.get("callID")), name, arguments)


def _spend(step: Record) -> Spend:
    """Convert a step's usage. OpenCode writes 0 for unknown: counts that a server left out, or a missing price."""
    tokens = mapping(step.get("tokens"))
    cache, output = mapping(tokens.get("cache")), count(tokens.get("output"))
    if output is not None:
        output += count(tokens.get("reasoning")) or 0
    usage = Usage(count(tokens.get("input")), output, count(cache.get("read")), count(cache.get("write")))
    return Spend(usage if usage.total else Usage(), amount(step.get("cost")) or None)
