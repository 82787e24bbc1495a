"""What a script is handed: `def run(task, agent)`."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, NamedTuple, Protocol

from armrunner.files.tree import Changes, Entry, with_changes
from armrunner.scripted.edits import Edit, edits_through
from armrunner.tasks.task import Task


class ScriptTask:
    """The task as a script sees it."""

    def __init__(self, task: Task, start: Mapping[str, Entry], workspace: str) -> None:
        self._task = task
        self._start = start
        self.id = task.id
        self.family = task.family
        self.prompts = [task.prompt, *task.turns]
        self.prompt = task.prompt
        """The prompt of the current turn."""
        self.answer = task.known_answer
        """A final message that passes, for a task that grades one."""
        self.drifts = task.drift is not None
        """Whether files change behind the agent's back."""
        self.workspace = PurePosixPath(workspace)
        """A pure path, which cannot read or write: a script acts through the agent's tools alone."""

    @cached_property
    def edits(self) -> list[Edit]:
        """The reference change, in the order in which to make it."""
        restated = [_restating(path, line, self._start[path]) for path, line in self._task.restated.items()]
        return restated + self._edits_through({}, *self._task.detours, self._task.reference or {})

    @cached_property
    def edits_after_drift(self) -> list[Edit]:
        """What a model would do once it had seen a change made behind its back. Without one, `edits`."""
        drift = self._task.drift
        return self._edits_through(drift.changes, drift.reference) if drift else self.edits

    def _edits_through(self, *steps: Changes) -> list[Edit]:
        touched = {path: self._start[path] for step in steps for path in step if path in self._start}
        return edits_through([with_changes(touched, step) for step in steps])


def _restating(path: str, line: int, entry: Entry) -> Edit:
    content = entry.data.decode(errors="surrogateescape")
    text = content.splitlines(keepends=True)[line - 1]
    return Edit(path, text, text, line, line, content)


class ToolOutput(str):
    """What a tool returned to the model."""

    _failed: Callable[[], bool]
    tool: str
    """The agent's name for the tool that was called."""

    def __new__(cls, text: str, failed: Callable[[], bool], tool: str = "") -> "ToolOutput":
        output = super().__new__(cls, text)
        output._failed, output.tool = failed, tool
        return output

    @property
    def failed(self) -> bool:
        """Whether the agent counts the call as an error."""
        return self._failed()


Step = Callable[[Edit], ToolOutput]


class OwnSteps(NamedTuple):
    """The steps of the built-in tools' script that a user's script takes with the arm's own tools instead."""

    read: Step | None = None
    replace: Step | None = None
    write: Step | None = None
    delete: Step | None = None

    def making(self, edit: Edit) -> Step | None:
        """The script's own step for this kind of edit, if it has one."""
        return {"replace": self.replace or self.write, "create": self.write, "delete": self.delete}[edit.kind]


NO_OWN_STEPS = OwnSteps()


class ScriptAgent(Protocol):
    """The agent as a script sees it."""

    @property
    def tools(self) -> list[str]:
        """The tools on offer, as their authors named them."""

    @property
    def descriptions(self) -> dict[str, str]:
        """What the model is told of each of those tools."""

    @property
    def skills(self) -> dict[str, str]:
        """The description of each skill that the request lists to the model, by the name in its front matter."""

    @property
    def arm(self) -> str:
        """The arm's name."""

    @property
    def turn(self) -> int:
        """The prompt that is being answered, from 1. The script is run anew for each."""

    @property
    def round(self) -> int:
        """1, or more in a recovery round of the turn, for which the script is run anew."""

    def call(self, tool: str, /, **arguments: Any) -> ToolOutput:
        """Have the agent run a tool, and return the text that it sends back to the model."""

    def load_skill(self, name: str) -> ToolOutput:
        """Load a listed skill as a model would on this agent, and return the text that the model gets."""

    def anchors(self, tool: str, line: str, more: str | None = None, /, **arguments: Any) -> list[str]:
        """Read a whole file with a tool, page by page, and return each line's anchor.

        The one group of the pattern `line` is an anchor. The named group of `more` is the next page's argument.
        """

    def use_builtins(self, **own: Step) -> str | None:
        """Do the task as the default arm would: with the built-in tools, but for the `OwnSteps` given."""

    def call_verbatim(self, tool: str, arguments: Any) -> ToolOutput:
        """Like `call`, but the name and the arguments are sent as they are, even if no such tool is on offer."""


ScriptFunction = Callable[[ScriptTask, ScriptAgent], str | None]


class BuiltinFunction(Protocol):
    """The script for an agent's built-in tools."""

    def __call__(self, task: ScriptTask, agent: ScriptAgent, own: OwnSteps = ...) -> str: ...
