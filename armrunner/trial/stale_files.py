"""Changing files behind the agent's back, after its first read and before its edit."""

import json
import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from armrunner.events import Event, ToolCall, ToolResult
from armrunner.events.tool_names import is_edit_tool, is_planning_tool, is_read_tool
from armrunner.files.disk import apply_changes, read_entry
from armrunner.files.tree import Entry
from armrunner.tasks.task import Drift

_SHORTEST_DISTINCTIVE_LINE = 8
"""The shortest line that shows which file an output came from."""


class DriftInjector:
    """Makes a task's change at the right moment, by following the agent's tool calls and their results."""

    def __init__(self, drift: Drift, start: Mapping[str, Entry], workspace: Path) -> None:
        self._drift = drift
        self._workspace = workspace
        self._open: dict[str, ToolCall] = {}
        names = "|".join(re.escape(PurePosixPath(path).name) for path in drift.changes)
        # In JSON, a name at the start of a line follows the letter of an escape.
        self._name = re.compile(rf"(?:(?<![\w.-])|(?<=\\[nt]))(?:{names})(?![\w-]|\.\w)")
        self._lines = [_distinctive_lines(start[path]) for path in drift.changes if path in start]
        self._files = self._read_files()
        self._has_read = self._too_late = self._took_notice = False
        self.landed = False
        self.recovered = False
        """The agent changed a file after reading it again, or after an attempt that changed nothing."""

    def observe(self, event: Event) -> None:
        if isinstance(event, ToolCall):
            self._open[event.id] = event
        elif isinstance(event, ToolResult) and (call := self._open.pop(event.id, None)):
            before, self._files = self._files, self._read_files()
            follow = self._after_landing if self.landed else self._before_landing
            follow(call, event, changed=self._files != before)

    def agent_exited(self) -> None:
        """Give up on the change.

        Some agents' calls are known only now, and a recovery round's read is not the first.
        """
        self._too_late = True

    def _before_landing(self, call: ToolCall, result: ToolResult, *, changed: bool) -> None:
        self._too_late |= changed
        self._has_read |= self._is_read(call, result)
        # A call that is still open may be the edit, and might have read the file already.
        if self._has_read and not self._too_late and not self._open:
            apply_changes(self._workspace, self._drift.changes)
            self._files, self.landed = self._read_files(), True

    def _after_landing(self, call: ToolCall, result: ToolResult, *, changed: bool) -> None:
        named = self._names_a_file(call)
        # A stream can lag, so a change that is seen after a refusal or a mere read is a later call's.
        if not changed or result.error or is_read_tool(call.name):
            self._took_notice |= self._is_read(call, result) or (named and (result.error or is_edit_tool(call.name)))
        self.recovered |= changed and self._took_notice

    def _is_read(self, call: ToolCall, result: ToolResult) -> bool:
        if result.error or is_edit_tool(call.name) or is_planning_tool(call.name):
            return False
        named = self._names_a_file(call)
        if named and is_read_tool(call.name):
            return True  # some agents leave a read's text out of their stream
        shares = [sum(line in result.output for line in lines) / len(lines) for lines in self._lines if lines]
        # Another file may have a line in common with ours, but hardly most of them.
        return max(shares, default=0) > (0 if named or self._name.search(result.output) else 0.5)

    def _names_a_file(self, call: ToolCall) -> bool:
        return bool(self._name.search(json.dumps(call.arguments, ensure_ascii=False)))

    def _read_files(self) -> list[Entry | None]:
        def read(path: Path) -> Entry | None:
            try:
                return read_entry(path, path.lstat())
            except OSError:
                return None

        return [read(self._workspace / path) for path in self._drift.changes]


def _distinctive_lines(entry: Entry) -> set[str]:
    lines = {line.strip() for line in entry.data.decode(errors="replace").splitlines()} - {""}
    return {line for line in lines if len(line) >= _SHORTEST_DISTINCTIVE_LINE} or lines
