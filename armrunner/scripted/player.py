"""Playing a script against an agent: each `agent.call` is one reply, and returns with the next request."""

import asyncio
import queue
import re
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from armrunner.errors import suggest
from armrunner.events import Event, ToolCall, ToolResult, fields
from armrunner.events.tool_names import authors_name, plain
from armrunner.gateway.messages import Answer, Reply, Request
from armrunner.scripted.edits import Edit
from armrunner.scripted.interface import BuiltinFunction, OwnSteps, ScriptFunction, ScriptTask, Step, ToolOutput
from armrunner.scripted.loading import describe_fault
from armrunner.scripted.skills import ScriptSkills

_PATIENCE = 5
_NO_REQUEST = Request("", "", "", [], {}, stream=False, size=0)


class _TrialEnded(BaseException):
    """Unwinds a script whose agent has gone."""


class Stage(NamedTuple):
    """What all the conversations of one trial have in common."""

    arm: str
    path: str | None
    """The script's file, if the user wrote it."""
    servers: list[str]
    builtin: BuiltinFunction
    skills: ScriptSkills


class Player:
    """The scripted model of one conversation, and the `agent` that its script sees."""

    def __init__(self, script: ScriptFunction, task: ScriptTask, stage: Stage, id_prefix: str = "call_") -> None:
        self._script = script
        self._task = task
        self._stage = stage
        self._builtins_first = False
        self._request = _NO_REQUEST
        """The latest of the conversation."""
        self._offered: list[str] = []
        self._id_prefix = id_prefix
        self._calls = 0
        self._last: Reply | None = None
        self._results: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        self._replies: asyncio.Queue[Reply] = asyncio.Queue()
        self._answering = asyncio.Lock()
        self._loop = asyncio.get_running_loop()
        self._thread: threading.Thread | None = None
        self._failures: list[bool] = []
        self._reported = threading.Condition()
        self.listeners: list[Callable[[Event], None]] = []
        """Functions that are told of each call and its result, while the agent waits for the next reply."""
        self.returned: list[str] = []
        self.arm = stage.arm
        self.turn = 1
        self.round = 1
        self.first_request: Request | None = None
        self.faults: list[str] = []

    @property
    def fault(self) -> str | None:
        """What the script raised first."""
        return next(iter(self.faults), None)

    @property
    def tools(self) -> list[str]:
        return [authors_name(name, self._stage.servers) for name in self._offered]

    @property
    def descriptions(self) -> dict[str, str]:
        described = {tool.name: tool.description for tool in self._request.tools}
        return {tool: described[self._resolve(tool)] for tool in self.tools}

    @property
    def skills(self) -> dict[str, str]:
        return {
            name: " ".join(skill.description.split())
            for name, skill in self._stage.skills.listed(self._request).items()
        }

    def load_skill(self, name: str) -> ToolOutput:
        before = self._request
        output = self.call_verbatim(*self._stage.skills.loading_call(name, before))
        return ToolOutput(output + self._stage.skills.text_added(before, self._request), lambda: output.failed)

    def call(self, tool: str, /, **arguments: Any) -> ToolOutput:
        return self.call_verbatim(self._resolve(tool), arguments)

    def call_verbatim(self, tool: str, arguments: Any) -> ToolOutput:
        if threading.current_thread() is not self._thread:
            raise _TrialEnded
        results = self._results
        self._calls += 1
        self._send(ToolCall(f"{self._id_prefix}{self._calls}", tool, _sendable(arguments)))
        if (text := results.get()) is None:
            raise _TrialEnded
        return ToolOutput(text, partial(self._has_failed, self._calls), tool)

    def anchors(self, tool: str, line: str, more: str | None = None, /, **arguments: Any) -> list[str]:
        found: list[str] = []
        page: dict[str, Any] | None = {}
        while page is not None:
            output = self.call(tool, **arguments | page)
            found += re.findall(line, output, re.MULTILINE)
            hint = re.search(more, output, re.MULTILINE) if more else None
            following = hint and {name: int(v) if v.isdigit() else v for name, v in hint.groupdict().items()}
            if following == page:
                raise ValueError("`more` must have a named group, whose value differs from page to page")
            page = following
        return found

    def observe(self, event: Event) -> None:
        """Note whether each call failed. Not every protocol tells the model so, but the agent's stream does."""
        if isinstance(event, ToolResult):
            with self._reported:
                self._failures.append(event.error)
                self._reported.notify_all()

    def use_builtins(self, **own: Step) -> str | None:
        if unknown := next((name for name in own if name not in OwnSteps._fields), None):
            raise TypeError(f"use_builtins has no step '{unknown}'. {suggest(unknown, OwnSteps._fields)}")
        steps = OwnSteps(**{name: partial(self._take_own_step, step) for name, step in own.items()})
        self._builtins_first = True
        try:
            return self._stage.builtin(self._task, self, steps)
        finally:
            self._builtins_first = False

    def has_made(self, call_id: str) -> bool:
        """Whether this is the id of one of its calls. Gemini CLI puts the tool's name before an id."""
        _, prefix, number = call_id.rpartition(self._id_prefix)
        return bool(prefix) and number.isdigit()

    async def answer(self, request: Request) -> Answer:
        return Answer.to(request, await self._reply(request))

    async def _reply(self, request: Request) -> Reply:
        async with self._answering:
            if self._offered and not request.tools:
                return "ok"  # the agent's own errand, such as a title
            self.first_request = self.first_request or request
            self._request = request
            self._offered = [tool.name for tool in request.tools]
            if self._thread is None:
                self._thread = threading.Thread(target=self._play, daemon=True)
                self._thread.start()
            elif isinstance(self._last, ToolCall) and self._last.id in request.results:
                self._deliver(self._last, request.results[self._last.id])
            elif self._last is not None:
                return self._last  # a retry
            self._last = None
            self._last = await self._replies.get()
            return self._last

    def begin_round(self, turn: int, prompt: str) -> None:
        """A further round of the same turn is a recovery, in which the task's prompt stays what it was."""
        if turn != self.turn:
            self.turn, self.round, self._task.prompt = turn, 1, prompt

    def end_round(self) -> None:
        self._results.put(None)
        self._results, self._replies, self._answering = queue.SimpleQueue(), asyncio.Queue(), asyncio.Lock()
        self._thread = self._last = None
        self.round += 1

    def _take_own_step(self, step: Step, edit: Edit) -> ToolOutput:
        self._builtins_first = False
        output = step(edit)
        self._builtins_first = True
        if not isinstance(output, ToolOutput):
            raise TypeError("a step given to use_builtins must return what agent.call returned")
        return output

    def _deliver(self, call: ToolCall, text: str) -> None:
        self.returned.append(text)
        for listener in self.listeners:
            listener(call)
            listener(ToolResult(call.id, output=text))
        self._results.put(text)

    def _has_failed(self, call: int) -> bool:
        with self._reported:
            if not self._reported.wait_for(lambda: len(self._failures) >= call, _PATIENCE):
                raise LookupError("this agent does not report a call's outcome as it ends; test the text instead")
            return self._failures[call - 1]

    def _play(self) -> None:
        try:
            message = self._script(self._task, self)
        except _TrialEnded:
            return
        except BaseException as error:  # user code, which may even call exit()
            self.faults.append(describe_fault(error, self._stage.path))
            message = "The script failed."
        if threading.current_thread() is self._thread:
            self._send(_sendable(str(message or "done")))

    def _send(self, reply: Reply) -> None:
        with suppress(RuntimeError):  # the run has ended
            self._loop.call_soon_threadsafe(self._replies.put_nowait, reply)

    def _resolve(self, tool: str) -> str:
        """The agent's name for a tool. An arm's own tool comes before a built-in one of the same name."""
        if self._builtins_first and tool in self._offered:
            return tool
        prefixed = [
            name
            for name in self._offered
            if name != tool and plain(authors_name(name, self._stage.servers)) == plain(tool)
        ]
        if prefixed or tool in self._offered:
            return prefixed[0] if prefixed else tool
        raise LookupError(f"the agent offers no tool '{tool}'. {suggest(tool, self.tools)}")


def _sendable(value: Any) -> Any:
    """The value as plain JSON, with undecodable bytes replaced as a model would have seen them."""
    if isinstance(value, dict):
        return {str(key): _sendable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_sendable(item) for item in value]
    if value is None or isinstance(value, int | float):
        return value
    return fields.text(str(value))
