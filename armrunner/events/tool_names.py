"""Tool names without the prefixes that agents add."""

import re
from collections.abc import Iterable
from functools import lru_cache

_EDIT_WORDS = {"edit", "write", "patch", "replace", "create", "insert"}
_NOT_FILES = {"todo", "todos", "stdin", "bash", "task", "directory", "memory"}


def plain(name: str) -> str:
    """Some agents turn every other character into an underscore."""
    return re.sub(r"\W", "_", name)


def authors_name(name: str, servers: Iterable[str] = ()) -> str:
    for server in sorted(servers, key=len, reverse=True):
        if length := _prefix_length(name, server):
            return name[length:]
    return re.sub(r"^mcp__.+?__", "", name)


def is_served_by(name: str, server: str) -> bool:
    return _prefix_length(name, server) > 0


def is_shell_tool(name: str) -> bool:
    return not words_in(name).isdisjoint({"bash", "shell", "powershell", "exec"})


def is_read_tool(name: str) -> bool:
    return not words_in(name).isdisjoint({"read", "view"})


def is_planning_tool(name: str) -> bool:
    return not words_in(name).isdisjoint({"todo", "todos", "todowrite", "plan", "task"})


def is_edit_tool(name: str) -> bool:
    """By its name, which is all that agents tell of a tool."""
    return not words_in(name).isdisjoint(_EDIT_WORDS) and words_in(name).isdisjoint(_NOT_FILES)


@lru_cache(maxsize=1024)
def words_in(name: str) -> frozenset[str]:
    return frozenset(word.lower() for word in re.findall(r"[A-Z]?[a-z]+", authors_name(name)))


def _prefix_length(name: str, server: str) -> int:
    prefix = re.match(rf"(mcp_{{1,2}})?{plain(server)}_{{1,2}}", plain(name))
    return prefix.end() if prefix else 0
