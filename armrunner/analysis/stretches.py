"""The short stretch by which to quote the difference between two texts."""

from itertools import zip_longest
from typing import NamedTuple

from armrunner.analysis.fork_noise import noise_between, without_noise
from armrunner.files.prefixes import common_ends

_CONTEXT = 30
_LONGEST = 80


class Stretch(NamedTuple):
    before: str
    after: str
    noise: str | None
    """Its name, if the texts differ in nothing else."""


def differing_stretch(before: str, after: str) -> Stretch:
    """The first difference that is more than noise, or else the first. The texts must differ."""
    old, new = before.split("\n"), after.split("\n")
    differing = [index for index, (one, other) in enumerate(zip_longest(old, new)) if one != other]
    shortest = min(len(old), len(new))
    real = next((at for at in differing if at >= shortest or without_noise(old[at]) != without_noise(new[at])), None)
    if real is None:
        lines = old[differing[0]], new[differing[0]]
        return Stretch(*_cut(*lines), noise_between(*lines))
    if len(old) == len(new):
        return Stretch(*_cut(old[real], new[real]), None)
    if gone := _line_only_in(old, new, real):
        return Stretch(*_cut(gone, ""), None)
    if added := _line_only_in(new, old, real):
        return Stretch(*_cut("", added), None)
    # Where one text has ended, its last line shows what the other adds to.
    start = min(real, shortest - 1)
    return Stretch(*_cut("\n".join(old[start:]), "\n".join(new[start:])), None)


def _line_only_in(longer: list[str], shorter: list[str], at: int) -> str:
    """The line at which two texts first differ, if the shorter just lacks it and goes on as the longer later does."""
    later = longer[at + 1 : at + 1 + max(0, len(longer) - len(shorter))]
    return longer[at] if at < len(shorter) and shorter[at].strip() and shorter[at] in later else ""


def _cut(before: str, after: str) -> tuple[str, str]:
    head, tail = common_ends(before, after)
    start = 0 if head <= _CONTEXT else before.find(" ", head - _CONTEXT, head) + 1 or head - _CONTEXT

    def cut(text: str) -> str:
        end = min(len(text) - tail + _CONTEXT, head + _LONGEST)
        return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"

    return cut(before), cut(after)
