"""The manual's pages, and the commands and files that a page tells its reader to type."""

import re
import shlex
from typing import NamedTuple

from tests.support.repo import CHECKOUT

MANUAL = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/**/*.md"))]
GUIDES = CHECKOUT / "docs/guides"
_STEP = re.compile(r"^ *```(?P<block>(?s:.*?))```|^    armrunner (?P<command>(?:.*\\\n)*.*)", re.MULTILINE)
_FILE = re.compile(r"\w+\n# (?P<adds>Add to )?(?P<path>\S+\.\w+)\n(?P<text>.*)", re.DOTALL)


class Command(NamedTuple):
    """An indented line that begins with `armrunner`. The comment `# exits N` gives its status."""

    arguments: list[str]
    status: int


class File(NamedTuple):
    """A fenced block that begins with the comment `# PATH` or `# Add to PATH`."""

    path: str
    text: str
    adds: bool


def steps_of(page):
    for step in _STEP.finditer(page.read_text()):
        if line := step["command"]:
            status = re.search(r"# exits (\d+)", line)
            yield Command(shlex.split(line.replace("\\\n", ""), comments=True), int(status[1]) if status else 0)
        elif file := _FILE.fullmatch(step["block"]):
            yield File(file["path"], file["text"], bool(file["adds"]))


def commands_of(page):
    return [step for step in steps_of(page) if isinstance(step, Command)]
