"""The keys of an `[[expect]]` entry and of a counter under `[metrics]`."""

import json
import re
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from armrunner.errors import suggest
from armrunner.files import limits
from armrunner.files.tree import is_safe_path

Times = Annotated[int, Meta(ge=0)]
LOADED = "tooling of the arm"
"""The subject of a `with_only` expectation that names no skill."""
_ROLES = ("@read", "@edit", "@write", "@shell")
_COUNTED = ("tool", "skill", "file", "message")
_KEYS_OF_SOME_KINDS = {
    "arguments": ("tool",),
    "failed": ("tool",),
    "matches": ("tool", "file"),
    "before": ("tool", "skill"),
    "min": _COUNTED,
    "max": _COUNTED,
    "turn": (*_COUNTED, "judge"),
}


class Occurrences(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What to count in a trial: calls of a tool, loads of a skill, files, or matches in the final message."""

    tool: str | None = None
    """As its author named it; a glob; or a role such as `@read`."""
    skill: str | None = None
    file: str | None = None
    """A glob, relative to the workspace."""
    message: str | None = None
    """A regular expression."""
    arguments: dict[str, Any] = {}
    """The call has at least these."""
    matches: str | None = None
    """A regular expression, over a call's arguments as JSON or over a file's text."""
    failed: bool | None = None
    """True counts only the calls that failed or were blocked, and False only the others."""
    turn: Annotated[int, Meta(ge=1)] | None = None

    def __post_init__(self) -> None:
        kinds = [key for key in (*_COUNTED, "judge", "command") if key in self.__struct_fields__]
        if len([key for key in kinds if getattr(self, key) is not None]) != 1:
            raise ValueError(f"it needs exactly one of the keys {', '.join(kinds)}")
        if not getattr(self, self.kind).strip():
            raise ValueError(f"`{self.kind}` is empty")
        for key, fitting in _KEYS_OF_SOME_KINDS.items():
            if getattr(self, key, None) not in (None, {}) and self.kind not in fitting:
                raise ValueError(f"`{key}` does not go with `{self.kind}`, only with {' or '.join(fitting)}")
        if self.file is not None and not is_safe_path(self.file):
            raise ValueError(f"'{self.file}' is no path of a file within the workspace. Write it as in out/*.md")
        try:
            json.dumps(self.arguments, allow_nan=False)
        except (TypeError, ValueError):
            raise ValueError("`arguments` holds a value that JSON lacks, such as a date. Put it in quotes") from None
        _check_role(self.tool)
        check_pattern(self.matches)
        check_pattern(self.message, "message")

    @property
    def kind(self) -> str:
        """The key that says what it is about."""
        return next(key for key in (*_COUNTED, "judge", "command") if getattr(self, key, None) is not None)

    @property
    def subject(self) -> str | None:
        """The tool or the skill that it is about, as in `skill pdf`."""
        return f"{self.kind} {self.tool or self.skill}" if self.tool or self.skill else None

    @property
    def conditions(self) -> str:
        """In words, what must hold of a call or a file besides its name."""
        given = ", ".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in self.arguments.items())
        parts = (
            given and f"with {given}",
            self.matches is not None and f"matching /{self.matches}/",
            self.failed is not None and ("failing" if self.failed else "succeeding"),
        )
        return " and ".join(part for part in parts if part)


class Expectation(Occurrences, frozen=True, kw_only=True, omit_defaults=True):
    """One thing that a trial should have done."""

    judge: str | None = None
    """A statement in prose, for a model to decide."""
    name: str | None = None
    weight: Annotated[float, Meta(gt=0, le=1e9)] = 1
    min: Times | None = None
    max: Times | None = None
    before: str | None = None
    """A tool that must not be called before the first occurrence."""
    with_only: bool = False
    """It is left out of comparisons with an arm that loads nothing. Its judge is told what the agent loaded."""

    def __post_init__(self) -> None:
        Occurrences.__post_init__(self)
        if self.max is not None and self.least > self.max:
            raise ValueError("`min` is above `max`, so it can never be met")
        if self.least == 0 and self.max is None and not self.before:
            raise ValueError("min = 0 alone can never fail. To forbid something, write max = 0")
        if self.max == 0 and self.before:
            raise ValueError("`before` does not go with max = 0, which forbids the very thing that must come first")
        _check_role(self.before)

    @property
    def subject(self) -> str | None:
        return LOADED if self.with_only and not self.skill else super().subject

    @property
    def least(self) -> int:
        return self.min if self.min is not None else 0 if self.max == 0 else 1

    @property
    def title(self) -> str:
        """Its name, or else its keys in words."""
        if self.name:
            return self.name
        parts = (
            self.judge or f"{'no ' if self.max == 0 else ''}{self.kind} {getattr(self, self.kind)}",
            self.conditions,
            self.least != (self.max != 0) and f"at least {self.least}",
            self.max and f"at most {self.max}",
            self.before and f"before {self.before}",
            self.turn and f"in turn {self.turn}",
        )
        return " ".join(part for part in parts if part)

    def allows(self, count: int) -> bool:
        return count >= self.least and (self.max is None or count <= self.max)


class Counter(Occurrences, frozen=True, kw_only=True, omit_defaults=True):
    """A number that is taken of every trial."""

    command: str | None = None
    """Prints the number, in place of counting."""
    better: Literal["lower", "higher"] = "lower"


def check_pattern(pattern: str | None, key: str = "matches") -> None:
    """Raise ValueError unless the key's value is a regular expression."""
    if len(pattern or "") > limits.PATTERN_CHARACTERS:
        limit = f"{limits.PATTERN_CHARACTERS:,} characters"
        raise ValueError(f"`{key}` is longer than the limit of {limit}. Use a `check` command")
    try:
        re.compile(pattern or "")
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"`{key}` is no regular expression: {error}") from error


def _check_role(tool: str | None) -> None:
    if tool and tool.startswith("@") and tool not in _ROLES:
        raise ValueError(f"'{tool}' is no role. {suggest(tool, _ROLES).rstrip('.')}")
