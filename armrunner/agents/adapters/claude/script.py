"""The script for Claude Code's built-in tools."""

from typing import Any

from armrunner.scripted.builtin import BuiltinScript, Spelling
from armrunner.scripted.interface import NO_OWN_STEPS, OwnSteps, ScriptAgent, ScriptTask, ToolOutput

_PAGE_LINES = 100


def solve(task: ScriptTask, agent: ScriptAgent, own: OwnSteps = NO_OWN_STEPS) -> str:
    script = BuiltinScript(
        read=Spelling("Read", lambda path: {"file_path": path}),
        replace=Spelling("Edit", _edit_arguments),
        write=Spelling("Write", lambda path, content: {"file_path": path, "content": content}),
        shell=Spelling("Bash", lambda command: {"command": command}),
    )
    return script(task, _Paging(agent), own)


def _edit_arguments(path: str, old: str, new: str) -> dict[str, Any]:
    """Return Edit's arguments with LF for CRLF, as Read shows them. Edit puts the file's own endings back."""
    return {"file_path": path, "old_string": old.replace("\r\n", "\n"), "new_string": new.replace("\r\n", "\n")}


class _Paging:
    """An agent that reads a part of a file that is too large for Read, as Edit refuses an unread file."""

    def __init__(self, agent: ScriptAgent) -> None:
        self._agent = agent

    def call(self, tool: str, /, **arguments: Any) -> ToolOutput:
        output = self._agent.call(tool, **arguments)
        if tool == "Read" and output.startswith("File content ("):
            return self._agent.call(tool, **arguments, limit=_PAGE_LINES)
        return output

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)
