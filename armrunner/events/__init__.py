"""The events that every agent's stream is translated into. Nothing after an adapter knows which CLI ran."""

from typing import Any, Literal

from msgspec import Struct

Record = dict[str, Any]
"""One line of a trace, as the agent wrote it."""


class Usage(Struct, frozen=True):
    """Tokens in disjoint buckets. None is unknown, never zero."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(self.buckets(), other.buckets(), strict=True)
        return Usage(*(None if ours is None or theirs is None else ours + theirs for ours, theirs in pairs))

    def buckets(self) -> tuple[int | None, int | None, int | None, int | None]:
        return self.input, self.output, self.cache_read, self.cache_write

    @property
    def prompt(self) -> int:
        """The known tokens that went in, cached or not."""
        return (self.input or 0) + (self.cache_read or 0) + (self.cache_write or 0)

    @property
    def total(self) -> int | None:
        """All buckets together. An agent that reports no cache buckets counts those tokens as input."""
        if self.input is None or self.output is None:
            return None
        return self.prompt + self.output


class ModelCall(Struct, frozen=True):
    """The model answered."""

    text: str = ""
    model: str | None = None
    verified: bool = True
    """Whether `model` is the server's word, rather than the agent's echo of its own request."""


class Spend(Struct, frozen=True):
    """Tokens and dollars that no earlier Spend has counted."""

    usage: Usage = Usage()
    cost: float | None = None
    model: str | None = None
    """As `provider/id`, where the tokens went to another model than the arm's."""
    hour_writes: int = 0
    """How many of the cache writes are kept for an hour, which costs more."""


class ToolCall(Struct, frozen=True):
    id: str
    name: str
    arguments: Any = None


class ToolResult(Struct, frozen=True):
    id: str
    error: bool = False
    output: str = ""
    bad_exit: bool = False
    """A command ran and failed. Set by the agents that tell so apart from the output."""


class SkillLoaded(Struct, frozen=True):
    """A skill's body reached the model."""

    name: str
    """As in its SKILL.md, without a plugin's prefix."""
    call: str | None = None
    """The id of the tool call that loaded it, if one did. That call's result holds the skill's text."""


class PartFailed(Struct, frozen=True):
    """A hook or a handler of the arm's broke, and the agent went on without it."""

    message: str


class Problem(Struct, frozen=True):
    """Something went wrong."""

    kind: Literal["provider", "arm-not-loaded", "crash", "runner"]
    message: str
    is_overflow: bool = False

    @property
    def is_forgivable(self) -> bool:
        """The agent may get over it: by asking again, or by compacting its conversation."""
        return self.kind == "provider" or self.is_overflow


class Finished(Struct, frozen=True):
    """The agent's closing event."""

    may_go_on: bool = False
    """Something is still under way that may change files or wake the agent, so it must be left to end by itself."""


class Working(Struct, frozen=True):
    """The agent takes up its work again, after a closing event or a wait."""


class Wait(Struct, frozen=True):
    """The provider wants no request for so long."""

    seconds: float


Event = ModelCall | Spend | ToolCall | ToolResult | SkillLoaded | PartFailed | Problem | Finished | Working | Wait
