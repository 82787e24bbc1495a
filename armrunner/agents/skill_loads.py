"""Telling from an agent's tool calls when a skill's body has reached the model.

A file can be read by any tool, through any path. So a read is known by what came back, and not by what was asked for.
"""

import json
import re
from collections.abc import Iterable, Iterator

from armrunner.agents.invocations import INVOKED
from armrunner.agents.protocol import Translator
from armrunner.arms.arm import Arm, SkillMark
from armrunner.events import Event, ModelCall, Record, SkillLoaded, ToolCall, ToolResult
from armrunner.events.fields import mapping, text
from armrunner.events.tool_names import is_edit_tool, is_shell_tool
from armrunner.scripted.skills import SkillTool


class WithSkillLoads(Translator):
    """An adapter's translator, with a `SkillLoaded` after each result that loaded a skill."""

    def __init__(self, stream: Translator, arm: Arm, tool: SkillTool | None = None) -> None:
        self.stream = stream
        self.sends_closing_event = stream.sends_closing_event
        self._arm = arm
        self._tool = tool
        self._open_calls: dict[str, ToolCall] = {}
        self._latest: SkillLoaded | None = None
        self._invoked = ""
        """The skill that the prompt began with, until the model's first answer shows that it has arrived."""

    def translate(self, record: Record) -> Iterator[Event]:
        if record.get("type") == INVOKED:
            self._invoked = text(record.get("skill"))
            return iter(())
        return self._with_loads(self.stream.translate(record))

    def close(self, exit_code: int | None) -> Iterator[Event]:
        return self._with_loads(self.stream.close(exit_code))

    def begin_round(self) -> None:
        self._open_calls, self._latest, self._invoked = {}, None, ""
        self.stream.begin_round()

    def is_event(self, record: Record) -> bool:
        return self.stream.is_event(record)

    def is_probe_line(self, line: str) -> bool:
        return self.stream.is_probe_line(line)

    def trim(self, record: Record) -> Record:
        return self.stream.trim(record)

    def is_at_work(self) -> bool:
        return self.stream.is_at_work()

    def _with_loads(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if isinstance(event, SkillLoaded):
                yield from self._load(self._arm.skill_called(event.name), event.call)
                continue
            if self._invoked and isinstance(event, ModelCall | ToolCall):
                yield from self._load(self._invoked, None)
                self._invoked = ""
            yield event
            if isinstance(event, ModelCall):
                self._latest = None
            elif isinstance(event, ToolCall):
                self._open_calls[event.id], self._latest = event, None
            elif isinstance(event, ToolResult) and (call := self._open_calls.pop(event.id, None)):
                for name in self._loaded_by(call, event):
                    yield from self._load(name, call.id)

    def _load(self, name: str, call: str | None) -> Iterator[SkillLoaded]:
        """Yield a load, but only once where the agent also announces a file that it has read."""
        load, latest = SkillLoaded(name, call), self._latest
        is_repeat = latest and latest.name == load.name and (latest.call == call or None in (latest.call, call))
        if load.name and not is_repeat:
            self._latest = load
            yield load

    def _loaded_by(self, call: ToolCall, result: ToolResult) -> list[str]:
        if self._tool and call.name == self._tool.name:
            listed_name = text(mapping(call.arguments).get(self._tool.argument))
            return [] if result.error else [self._arm.skill_called(listed_name)]
        shown = [skill for skill in self._arm.skills if _shows(result.output, skill)]
        # `cat SKILL.md; false` fails, and has shown the skill all the same.
        if not shown or is_edit_tool(call.name) or (result.error and not is_shell_tool(call.name)):
            return []
        # Skills may open alike, and a short one's words may turn up anywhere.
        asked = json.dumps(call.arguments, ensure_ascii=False)
        named = [skill for skill in shown if _is_named(skill, asked, result.output)]
        is_plain = "SKILL.md" in asked and len(shown) == 1
        return list(dict.fromkeys(skill.name for skill in (shown if is_plain else named)))


def _shows(output: str, skill: SkillMark) -> bool:
    """Line by line, as most tools put a number before each."""
    return bool(skill.opening) and all(line in output for line in skill.opening)


def _is_named(skill: SkillMark, asked: str, output: str) -> bool:
    in_front_matter = rf"\bname:\s*[\"']?{re.escape(skill.name)}(?![\w.-])"
    in_path = rf"(?<![\w.-]){re.escape(skill.folder)}/SKILL\.md"
    return f'"{skill.name}"' in asked or bool(re.search(in_front_matter, output) or re.search(in_path, asked))
