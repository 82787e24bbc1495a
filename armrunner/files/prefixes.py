"""Finding where two texts, or two lists of lines, begin to differ."""

from collections.abc import Sequence


def common_prefix_length(one: Sequence[object], other: Sequence[object]) -> int:
    differing = (index for index, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differing, min(len(one), len(other)))


def common_ends(one: Sequence[object], other: Sequence[object]) -> tuple[int, int]:
    """The lengths of what the two begin with alike, and of what they end with alike after that."""
    head = common_prefix_length(one, other)
    return head, common_prefix_length(one[head:][::-1], other[head:][::-1])
