"""Where a trial's tokens went: a field of its result."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

SYSTEM, TOOLS, USER, EARLIER_OUTPUT = "system", "tools", "user", "earlier_output"
RESULTS = "results:"
"""Followed by a tool's name."""


class TokenParts(Struct, frozen=True, kw_only=True):
    input: dict[str, int]
    """The input tokens of all model calls by part, the cached ones included. A part counts each time it is sent."""
    output: int
    cached: int
    """How many of the input tokens were read from the provider's cache."""
    calls: int
    """The model calls that were counted."""
    bytes: dict[str, int]
    """The lengths by which the tokens were split, over all calls. Here a tool's result counts only once."""

    @property
    def input_total(self) -> int:
        return sum(self.input.values())

    @property
    def total(self) -> int:
        return self.input_total + self.output

    @property
    def cached_share(self) -> float:
        return self.cached / (self.input_total or 1)


def summed(parts: Iterable[TokenParts]) -> TokenParts:
    tokens: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    output = cached = calls = 0
    for each in parts:
        tokens.update(each.input)
        sizes.update(each.bytes)
        output, cached, calls = output + each.output, cached + each.cached, calls + each.calls
    return TokenParts(input=dict(tokens), output=output, cached=cached, calls=calls, bytes=dict(sizes))
