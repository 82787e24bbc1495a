"""Reading a TOML file's text for what the parser cannot tell: a key's line, a number's spelling, broken limits."""

import re
import tomllib
from functools import lru_cache
from typing import Any

from armrunner.files import limits

KeyPath = tuple[str | int, ...]
"""The keys and list indexes that lead to a value."""

# The closing quotes are optional, so that no text is searched twice.
_STRING_OR_COMMENT = re.compile(
    r'"""(?:[^"\\]+|\\.|"(?!""))*"{0,5}|"(?:[^"\\\n]+|\\.)*"?' r"|'{3}(?:[^']+|'(?!''))*'{0,5}|'[^'\n]*'?|#[^\n]*",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]+){{{limits.NESTING + 1}}}")
_LONG_NUMBER = re.compile(rf"\b\d\w{{{limits.NUMBER_DIGITS}}}")
_MARK = "--line-"
TOO_DEEP = f"tables and lists are nested more than the limit of {limits.NESTING} deep. Flatten them."


def exceeded_limit(text: str) -> tuple[int, str] | None:
    """Return the line and the problem where the parser would run out of stack, memory or digits, or None."""
    bare = _STRING_OR_COMMENT.sub(lambda match: "s" + "\n" * match[0].count("\n"), text)
    if found := _LONG_NUMBER.search(bare):
        problem = f"a number has more than the limit of {limits.NUMBER_DIGITS} digits. If it is text, put it in quotes."
    elif found := _LONG_KEY.search(bare) or _bracket_too_deep(bare):
        problem = TOO_DEEP
    else:
        return None
    return bare.count("\n", 0, found.start()) + 1, problem


def spelling_of(place: KeyPath, text: str) -> str:
    """Return a number as it was typed."""
    item = _document(text)
    for step in place:
        item = item[step]
    return str(item.as_string())


def line_of(place: KeyPath, text: str) -> int | None:
    """Return the line of the innermost key of `place` that the text has.

    No parser reports lines, so the text is parsed with each key's line number added to its name.
    """
    names = "|".join(
        re.escape(step).replace(r"\-", "_").replace("_", "[_-]") for step in place if isinstance(step, str)
    )
    key = re.compile(rf"""(?<![\w\\-])({names})(?=["']?[ \t]*[=.\]])""")
    marked = (key.sub(rf"\g<0>{_MARK}{number}", line) for number, line in enumerate(text.split("\n"), 1))
    try:
        reached: list[tuple[int | None, Any]] = [(None, tomllib.loads("\n".join(marked)))]
    except tomllib.TOMLDecodeError:  # a key that is also a value, such as `true`
        return None
    for step in place:
        reached = _step_into(reached, step) or reached
    return min((line for line, _ in reached if line), default=None)


@lru_cache(maxsize=1)
def _document(text: str) -> Any:
    import tomlkit  # slow to import, and seldom needed

    return tomlkit.parse(text)


def _step_into(reached: list[tuple[int | None, Any]], step: str | int) -> list[tuple[int | None, Any]]:
    """Follow one key or index. The added line numbers split a table into one for each line that names it."""
    if isinstance(step, int):
        return [(line, item) for line, value in reached if isinstance(value, list) for item in value][step : step + 1]
    entries = (
        (key.partition(_MARK), item) for _, value in reached if isinstance(value, dict) for key, item in value.items()
    )
    return [(int(line), item) for (name, _, line), item in entries if line.isdigit() and _same_key(name, step)]


def _same_key(one: str, other: str) -> bool:
    return one.replace("-", "_") == other.replace("-", "_")


def _bracket_too_deep(bare: str) -> re.Match[str] | None:
    depth = 0
    for bracket in re.finditer(r"[][{}]", bare):
        depth += 1 if bracket[0] in "[{" else -1
        if depth > limits.NESTING:
            return bracket
    return None
