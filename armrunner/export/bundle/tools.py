"""What a bundle says of a tool call: its kind, never its text."""

import re

from armrunner.events import ToolCall
from armrunner.events.shell import shell_command, writes_files
from armrunner.events.tool_names import authors_name, is_edit_tool, is_shell_tool, plain, words_in
from armrunner.store.record import Loadout

UNLISTED = "unlisted"
_CATEGORIES = {
    "planning/control": {"todo", "todos", "plan", "task", "agent", "skill", "intent"},
    "search": {"grep", "glob", "find", "search", "ls", "list", "rg"},
    "read": {"read", "view", "cat"},
    "native-code": {"python", "js", "repl", "eval"},
}
_COMMON_WORDS = {
    "edit",
    "write",
    "patch",
    "apply",
    "replace",
    "create",
    "insert",
    "file",
    "text",
    "bash",
    "shell",
}.union(*_CATEGORIES.values())
_FEATURES = {
    "search": "grep|rg|ag",
    "read": "cat|head|tail|nl|sed -n",
    "byte-check": "xxd|od|hexdump|wc",
    "checksum": r"sha\d*sum|md5sum|cksum",
    "compare": "diff|cmp",
    "list": "ls|find|tree",
    "file-operation": "cp|mv|rm|mkdir|touch",
    "script": "python3?|node|perl|ruby|awk",
    "test-or-build": "pytest|make|tsc|npm|cargo|go (test|build)",
}


def public_name(name: str, loadout: Loadout | None) -> str:
    """The tool's name if it is known from elsewhere, else `unlisted`. A model can put any text where a name goes."""
    offered = loadout.tools if loadout else []
    known = {plain(spelling) for tool in offered for spelling in (tool, authors_name(tool))}
    return name if plain(name) in known or set(name.lower().split("_")) <= _COMMON_WORDS else UNLISTED


def category_of(name: str) -> str:
    if is_shell_tool(name):
        return "command"
    if is_edit_tool(name):
        return "mutation"
    words = words_in(name)
    return next((category for category, marks in _CATEGORIES.items() if words & marks), "other")


def features_of(call: ToolCall) -> list[str]:
    command = shell_command(call) or ""
    found = [name for name, programs in _FEATURES.items() if re.search(rf"(^|[\s|;&(])({programs})(\s|$)", command)]
    return [*found, *(["likely-workspace-write"] if writes_files(command) else [])]
