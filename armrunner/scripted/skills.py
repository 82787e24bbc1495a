"""How an agent lists its skills to a model, and the call with which the model loads one."""

import html
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from armrunner.arms.arm import Arm
from armrunner.errors import suggest
from armrunner.files.prefixes import common_prefix_length
from armrunner.gateway.messages import Request

_LIST = re.compile(r"<available_skills>\s*<skill>.*?</available_skills>", re.DOTALL)
_ENTRY = re.compile(
    r"<name>(.*?)</name>\s*<description>(.*?)</description>\s*(?:<location>(.*?)</location>)?", re.DOTALL
)


class ListedSkill(NamedTuple):
    name: str
    """As the agent lists it."""
    description: str
    file: str = ""


class SkillTool(NamedTuple):
    """A built-in tool that loads a skill by its name."""

    name: str
    argument: str
    body_follows: bool = False
    """The body is not in the call's result, but in a message after it."""


class SkillRoute(NamedTuple):
    listed_in: Callable[[str], Iterable[ListedSkill]]
    """Finds the skills in the text of a request."""
    tool: SkillTool | None = None
    """Without one, the model reads the skill's file."""
    read: Callable[[str], tuple[str, dict[str, Any]]] | None = None
    """The call that reads a file. Without one, or where its tool is not on offer, the shell does."""

    def listed(self, request: Request) -> Iterable[ListedSkill]:
        return self.listed_in(
            "\n\n".join([request.system, request.user, *(tool.description for tool in request.tools)])
        )


class ScriptSkills(NamedTuple):
    """One arm's skills, for its script."""

    arm: Arm
    route: SkillRoute
    shell_call: Callable[[str], tuple[str, dict[str, Any]]]

    def listed(self, request: Request) -> dict[str, ListedSkill]:
        return {self.arm.skill_called(skill.name): skill for skill in self.route.listed(request)}

    def loading_call(self, name: str, request: Request) -> tuple[str, dict[str, Any]]:
        listed, tool, read = self.listed(request), self.route.tool, self.route.read
        if name not in listed:
            raise LookupError(f"the agent lists no skill '{name}'. {suggest(name, listed)}")
        skill, offered = listed[name], {each.name for each in request.tools}
        if tool:
            return tool.name, {tool.argument: skill.name}
        if read and (call := read(skill.file))[0] in offered:
            return call
        return self.shell_call(f"cat {shlex.quote(skill.file)}")

    def text_added(self, before: Request, after: Request) -> str:
        """What a load gave the model besides its result."""
        follows = self.route.tool and self.route.tool.body_follows
        return after.user[common_prefix_length(before.user, after.user) :] if follows else ""


def listed_as_xml(request: str) -> Iterator[ListedSkill]:
    """Read the list that the Agent Skills standard suggests."""
    for listing in _LIST.findall(request):
        for fields in _ENTRY.findall(listing):
            yield ListedSkill(*map(html.unescape, fields))
