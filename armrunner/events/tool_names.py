"""Tool names without the prefixes that agents add."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache

_EDIT_WORDS = {"edit", "write", "patch", "replace", "create", "insert"}
_NOT_FILES = {"todo", "todos", "stdin", "bash", "task", "directory", "memory"}


@dataclass(frozen=True)
class ToolNames:
    """The names by which a user may know the tools of one arm."""

    servers: Sequence[str] = ()
    roles: Mapping[str, Sequence[str]] | None = None
    """The built-in tools of each role, such as `@read`. None for an agent of which only the names tell."""

    def authors(self, name: str) -> str:
        return authors_name(name, self.servers)

    def aliases(self, name: str) -> frozenset[str]:
        return frozenset({name, self.authors(name), *self._roles_of(name)})

    def _roles_of(self, name: str) -> list[str]:
        if self.roles is not None:
            return [role for role, tools in self.roles.items() if name in tools]
        writes = not words_in(name).isdisjoint({"write", "create"})
        guesses = {
            "@read": is_read_tool(name),
            "@edit": is_edit_tool(name) and not writes,
            "@write": is_edit_tool(name) and writes,
            "@shell": is_shell_tool(name),
        }
        return [role for role, fits in guesses.items() if fits]


def plain(name: str) -> str:
    """Some agents turn every other character into an underscore."""
    return re.sub(r"\W", "_", name)


def is_named(pattern: str, aliases: Iterable[str]) -> bool:
    """Whether a user's name, glob or role stands for the tool with these aliases."""
    if pattern.startswith("@"):
        return pattern in aliases
    loose = re.sub(r"[-. /:]", "_", pattern)
    names = (name for name in aliases if not name.startswith("@"))
    return any(fnmatchcase(name, pattern) or fnmatchcase(plain(name), loose) for name in names)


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
