"""What a tool call was for, and on which file. Both are guesses from its name and arguments."""

import re
from functools import lru_cache
from posixpath import normpath
from typing import Literal, get_args

from armrunner.events.shell import writes_files
from armrunner.events.tool_names import is_edit_tool, words_in
from armrunner.store.transcript import Step

Purpose = Literal["read", "search", "edit", "verify", "other"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)

_WORDS: dict[Purpose, set[str]] = {
    "search": {"grep", "rg", "glob", "find", "fd", "search", "ls", "list", "tree"},
    "read": {"read", "view", "cat", "head", "tail", "sed", "nl", "od", "xxd", "hexdump", "open"},
}
_VERIFIES = re.compile(
    r"(^|[;&|(\n]|\s-m|\bnpx|\buv run)\s*(pytest|unittest|py_compile|mypy|ruff|tsc|eslint|jest|vitest|make"
    r"|(npm|pnpm|yarn|bun|cargo|go)( run)? (test|build|check|lint|vet))\b"
)
_PATH_ARGUMENT = re.compile(r"(^|\.)(path|paths\[0\]|file|file_?path|file_?name|absolute_path)$", re.IGNORECASE)
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Update|Add|Delete) File: (.+)$", re.MULTILINE)
_FILE_IN_COMMAND = re.compile(r"(?<![^\s'\">])[\w./-]*\w\.[A-Za-z]\w{0,7}(?![^\s'\";|&])")
_PREAMBLE = re.compile(r"^\s*(\S*sh -l?c\s+['\"]?)?(cd \S+\s*(&&|;)\s*)?")
_LONGEST_SEARCHED = 2000


def purpose_of(call: Step) -> Purpose:
    if call.command is None:
        return "read" if call.arguments.get("command") == "view" else _purpose_by_name(call.tool)
    if writes_files(call.command):
        return "edit"
    command = _PREAMBLE.sub("", call.command[:_LONGEST_SEARCHED])
    if _VERIFIES.search(command):
        return "verify"
    return next((purpose for purpose, words in _WORDS.items() if words.intersection(command.split()[:1])), "other")


def target_of(call: Step) -> str:
    """The first file that the call names, or nothing."""
    for name, value in call.arguments.items():
        if value and _PATH_ARGUMENT.search(name):
            return normpath(value)
        if patched := _PATCHED_FILE.search(value):
            return normpath(patched[1].strip())
    named = _FILE_IN_COMMAND.search((call.command or "")[:_LONGEST_SEARCHED])
    return normpath(named[0]) if named else ""


@lru_cache(maxsize=1024)
def _purpose_by_name(tool: str) -> Purpose:
    if is_edit_tool(tool):
        return "edit"
    return next((purpose for purpose, known in _WORDS.items() if words_in(tool) & known), "other")
