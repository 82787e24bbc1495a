"""The graders of a `claude plugin eval` case, as the keys of expectations that hold on any agent."""

import re
from collections.abc import Iterator
from typing import Any

from armrunner.errors import UsageError
from armrunner.events.tool_names import authors_name
from armrunner.tasks.evals.cases import python_pattern

Table = dict[str, Any]
_ROLES = {"Read": "@read", "Edit": "@edit", "Write": "@write", "Bash": "@shell"}
_COMMON_KEYS = ("type", "name", "weight", "arm")
_KEYS = {
    "regex": ("pattern", "flags", "match", "target"),
    "tool_used": ("tool", "input_match", "min", "max"),
    "tool_order": ("before", "after"),
    "file_exists": ("path", "exists"),
    "llm": ("criteria", "focus"),
}
_ONE_SKILL = re.compile(
    r'(?:"skill"(?:\\s\*)?:(?:\\s\*| )?")?(?:\(\?:[^()]+:\)\?|\([^()]+:\)\?|[\w-]+:)?(?P<name>\w[\w-]*)(?:"|\\b)?'
)
"""The usual ways to write a pattern for the Skill tool's arguments that names one skill."""


class _UnsupportedError(Exception):
    pass


def expectation_keys(grader: Table, where: str, skills: list[str]) -> Iterator[Table]:
    """Raises UsageError for a grader that armrunner cannot run. `skills` are the plugin's."""
    kind, name = grader.get("type"), grader.get("name")
    try:
        if not isinstance(kind, str) or kind not in _KEYS:
            raise _UnsupportedError(f"is of the type '{kind}'")
        if unknown := [key for key in grader if key not in (*_COMMON_KEYS, *_KEYS[kind])]:
            raise _UnsupportedError(f"has the key `{unknown[0]}`")
        parts = _parts(kind, grader, skills)
    except _UnsupportedError as error:
        raise UsageError(
            f"{where}: the grader '{name or kind}' {error}, which armrunner cannot run. Rewrite it."
        ) from error
    weight = grader.get("weight", 1)
    for part in parts:
        share = weight / len(parts) if isinstance(weight, int | float) else weight
        yield {"name": name, "weight": share, "with_only": grader.get("arm") == "with-only"} | part


def _parts(kind: str, grader: Table, skills: list[str]) -> list[Table]:
    if kind == "regex":
        return [_regex(grader)]
    if kind == "tool_used":
        return [_calls(grader, skills) | {"min": grader.get("min"), "max": grader.get("max")}]
    if kind == "file_exists":
        return [{"file": _text(grader, "path"), "max": 0 if grader.get("exists") is False else None}]
    if kind == "llm":
        return [_statement(grader)]
    first, second = (_calls(_as_table(grader.get(key)), skills) for key in ("before", "after"))
    if second.get("matches") or "tool" not in second:
        raise _UnsupportedError("has an `after` that is more than a tool's name")
    return [first | {"before": second["tool"]}, second]  # both must be called


def _regex(grader: Table) -> Table:
    pattern = python_pattern(_text(grader, "pattern"), str(grader.get("flags") or ""))
    wanted = str(grader.get("match") or "contains")
    if not (count := re.fullmatch(r"contains|not_contains|count:(\d{1,9})", wanted)):
        raise _UnsupportedError(f"has match: {wanted}")
    bounds = dict.fromkeys(("min", "max"), int(count[1])) if count[1] else {"max": 0} if wanted != "contains" else {}
    match grader.get("target") or "last_message":
        case "last_message":
            return {"message": pattern} | bounds
        case {"source": "file", "path": str(path)} if not count[1]:
            return {"file": re.sub(r"([*?[])", r"[\1]", path.removeprefix("./")), "matches": pattern} | bounds
        case target:
            raise _UnsupportedError(f"{'counts in' if count[1] else 'looks at'} the target {target}")


def _statement(grader: Table) -> Table:
    criteria = _text(grader, "criteria").strip()
    match grader.get("focus") or "last_message":
        case "last_message":
            return {"judge": f"The final message meets these criteria: {criteria}"}
        case {"source": "file", "path": str(path)}:
            return {"judge": f"The file {path} meets these criteria: {criteria}"}
        case "trace" | "files":
            return {"judge": f"The agent's work meets these criteria: {criteria}"}
        case focus:
            raise _UnsupportedError(f"looks at {focus}")


def _calls(grader: Table, skills: list[str]) -> Table:
    tool, pattern = _text(grader, "tool"), _text(grader, "input_match") if grader.get("input_match") else ""
    if tool == "Skill" and not pattern:
        return {"skill": "*"}
    named = _ONE_SKILL.fullmatch(pattern) if tool == "Skill" and pattern else None
    # Without its closing quote, the pattern would also match a skill with a longer name.
    if named and (pattern.endswith('"') or [skill for skill in skills if named["name"] in skill] == [named["name"]]):
        return {"skill": named["name"]}
    return {"tool": _ROLES.get(tool) or authors_name(tool), "matches": python_pattern(pattern) if pattern else None}


def _as_table(matcher: object) -> Table:
    return matcher if isinstance(matcher, dict) else {"tool": matcher}


def _text(grader: Table, key: str) -> str:
    if not isinstance(value := grader.get(key), str | int) or not str(value).strip():
        raise _UnsupportedError(f"has no text for `{key}`")
    return str(value)
