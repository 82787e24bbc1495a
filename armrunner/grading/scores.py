"""How a trial did on each of its expectations, and the score that follows."""

import math
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from armrunner.tasks.task import BUILT_IN_GRADERS

Kind = Literal["files", "answer", "check", "tool", "skill", "file", "message", "judge"]
BUILT_IN_KINDS = BUILT_IN_GRADERS
"""Each of those is a kind of its own. The other kinds are keys of `[[expect]]`."""


class ExpectationResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    """Unique within its task."""
    met: bool
    detail: str
    """A sentence of evidence."""
    kind: Kind
    weight: float = 1
    partial: float = 0
    """The share of its weight that an unmet one earns, as with a Harbor reward of 0.5."""
    subject: str | None = None
    """The tool or the skill that it is about, as in `skill pdf`."""
    count: int | None = None
    """How many calls, loads or files it found."""
    wanted: bool | None = None
    """True where at least one must be found, False where none may, and None where either will do."""


def score_of(expectations: Sequence[ExpectationResult]) -> float:
    """The weighted share that was met. With nothing to meet, all was."""
    earned = math.fsum(each.weight * (1 if each.met else each.partial) for each in expectations)
    return earned / math.fsum(each.weight for each in expectations) if expectations else 1.0
