"""The script for an agent's built-in tools, given how that agent spells each kind of call."""

import base64
import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from armrunner.scripted.edits import Edit
from armrunner.scripted.interface import NO_OWN_STEPS, OwnSteps, ScriptAgent, ScriptTask, ToolOutput
from armrunner.scripted.patches import as_patch

# Below Linux's limit on one argument, and a multiple of 4 so that each piece of base64 stands alone.
_SHELL_PIECE = 96_000


class Spelling(NamedTuple):
    """How one agent makes one kind of call: the tool's name, and a function that builds its arguments."""

    tool: str
    arguments: Callable[..., dict[str, Any]]
    declines: str | None = None
    """Words in the tool's answer that send the script on to the next best tool."""


@dataclass(frozen=True)
class BuiltinScript:
    """Reads each file once, then makes each edit with the best tool that the arm allows.

    Where files change behind its back, it answers a refusal by reading again and trying once more.
    """

    read: Spelling | None = None
    """Its arguments are built from the path."""
    replace: Spelling | None = None
    """Its arguments are built from the path, the old text and the new."""
    write: Spelling | None = None
    """Its arguments are built from the path and the content."""
    shell: Spelling | None = None
    """Its arguments are built from the command."""
    patch: Spelling | None = None
    """Its arguments are built from the text of a patch."""
    refusal: str | None = None
    """A pattern in a refused edit's text, for an agent that reports outcomes only when its round ends."""

    def __call__(self, task: ScriptTask, agent: ScriptAgent, own: OwnSteps = NO_OWN_STEPS) -> str:
        made = set()
        for edit, output in self._make(task.edits, task, agent, own):
            if task.drifts and self._is_refusal(output):
                rest = [each for each in task.edits_after_drift if (each.path, each.old, each.new) not in made]
                list(self._make(rest, task, agent, own))
                break
            made.add((edit.path, edit.old, edit.new))
        return task.answer or "done"

    def _make(
        self, edits: list[Edit], task: ScriptTask, agent: ScriptAgent, own: OwnSteps
    ) -> Iterator[tuple[Edit, ToolOutput]]:
        """Make the edits, and yield what each call of an editing tool returned."""
        last_edits = {edit.path: edit for edit in edits}
        seen = set()
        for edit in edits:
            path, own_step = str(task.workspace / edit.path), own.making(edit)
            if edit.path not in seen and edit.kind == "replace":
                reader = own.read(edit).tool if own.read else None
                # A built-in tool may refuse a file that its own reader has not seen, unless the arm's replaces that.
                if not (reader and (own_step or (self.read and reader == self.read.tool))):
                    _attempt(agent, self.read, path)
            seen.add(edit.path)
            is_last = edit is last_edits[edit.path]
            if not own_step:
                if (output := self._make_one(edit, path, agent, is_last=is_last)) is not None:
                    yield edit, output
            elif is_last or own.replace or edit.kind != "replace":
                yield edit, own_step(edit)

    def _make_one(self, edit: Edit, path: str, agent: ScriptAgent, *, is_last: bool) -> ToolOutput | None:
        """Make one edit, and return the tool's output. None where no editing tool was called."""
        output = _attempt(agent, self.patch, as_patch(edit)) if self.patch else None
        if output is None and edit.kind == "replace":
            output = _attempt(agent, self.replace, path, edit.old, edit.new)
            if output is None and not is_last:
                return None  # a whole file is written once, in its final form
        if output is None and edit.kind != "delete":
            output = _attempt(agent, self.write, path, edit.content)
        if output is None:
            for command in _shell_commands(edit):
                _attempt(agent, self.shell, command)
        return output

    def _is_refusal(self, output: ToolOutput) -> bool:
        return bool(re.search(self.refusal, output)) if self.refusal else output.failed


def _attempt(agent: ScriptAgent, spelling: Spelling | None, *values: str) -> ToolOutput | None:
    """Make the call, and return its output. None if the tool is not on offer, or declines."""
    if not spelling or spelling.tool not in agent.tools:
        return None
    output = agent.call(spelling.tool, **spelling.arguments(*values))
    return None if spelling.declines and spelling.declines in output else output


def _shell_commands(edit: Edit) -> list[str]:
    path = shlex.quote(f"./{edit.path}")
    if edit.kind == "delete":
        return [f"rm {path}"]
    encoded = base64.b64encode(edit.content.encode(errors="surrogateescape")).decode()
    pieces = (encoded[start : start + _SHELL_PIECE] for start in range(0, len(encoded), _SHELL_PIECE))
    return [f'mkdir -p "$(dirname {path})" && : > {path}', *(f"echo {piece} | base64 -d >> {path}" for piece in pieces)]
