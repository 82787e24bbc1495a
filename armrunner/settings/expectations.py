"""The keys of an `[[expect]]` entry and of a counter under `[metrics]`."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

Times = Annotated[int, Meta(ge=0)]


class Occurrences(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What to count in a trial: calls of a tool, loads of a skill, or files."""

    tool: str | None = None
    """As its author named it; a glob; or a role such as `@read`."""
    skill: str | None = None
    file: str | None = None
    """A glob, relative to the workspace."""
    arguments: dict[str, Any] = {}
    """The call has at least these."""
    matches: str | None = None
    """A regular expression, over a call's arguments as JSON or over a file's text."""
    failed: bool | None = None
    """True counts only the calls that failed or were blocked, and False only the others."""
    turn: Annotated[int, Meta(ge=1)] | None = None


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

    @property
    def least(self) -> int:
        return self.min if self.min is not None else 0 if self.max == 0 else 1


class Counter(Occurrences, frozen=True, kw_only=True, omit_defaults=True):
    """A number that is taken of every trial."""

    command: str | None = None
    """Prints the number, in place of counting."""
    better: Literal["lower", "higher"] = "lower"
