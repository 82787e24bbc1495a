"""Telling from its text whether a shell command writes files. It is a guess, and errs both ways."""

import re

from armrunner.events import ToolCall, ToolResult
from armrunner.events.fields import items, mapping, text
from armrunner.events.tool_names import is_shell_tool

_QUOTED = re.compile(r"'[^']*'|\"(?:[^\"\\]|\\.)*\"")
_SHELL_WRITES = re.compile(
    r"(?<![-=<>2])>{1,2}\s*(?!&|/dev/|/tmp/[^/\s]*(\s|$))[^\s>=]"
    r"|\b(sed|perl)\b[^|;&\n]*\s(-[a-zA-Z0-9]*i|--in-place)"
    r"|(^|[|;&(\n]|\bxargs|\bdo|\bthen|-exec)\s*(tee|patch|apply_patch|git apply|git mv|mv|cp|rm|touch|truncate|ed)\s"
)
_PROGRAM_WRITES = re.compile(r"\.write_(text|bytes)\(|\bopen\([^)]*,\s*\\?['\"](w|a|r\+)b?\\?['\"]|\bwriteFile")
_SEVERAL_COMMANDS = re.compile(r"&&|\|\||[;\n]\s*\S")
_HOW_IT_ENDED = re.compile(
    r"^\W?((command|process) )?(exit(ed with)?( exit)? (code|status):? -?\d"
    r"|timed out|killed after|signal: |was automatically cancelled)",
    re.IGNORECASE | re.MULTILINE,
)


def shell_command(call: ToolCall) -> str | None:
    if not is_shell_tool(call.name):
        return None
    arguments = mapping(call.arguments)
    command = arguments.get("command", arguments.get("cmd"))
    return text(items(command)[-1] if items(command) else command)  # a list is ["bash", "-lc", command]


def writes_files(command: str) -> bool:
    return bool(_SHELL_WRITES.search(_QUOTED.sub("x", command)) or _PROGRAM_WRITES.search(command))


def wrote_nothing(command: str, result: ToolResult) -> bool:
    """It was blocked, or the write itself failed. In `sed -i ... && make test`, the failure may have come later."""
    ran = result.bad_exit or _HOW_IT_ENDED.search(result.output)
    return result.error and not (ran and _SEVERAL_COMMANDS.search(command))
