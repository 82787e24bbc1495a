"""Writing exhibits as one text, in which the trial's words are marked as data, and cutting it to a judge's room."""

import re
from bisect import bisect_right
from typing import NamedTuple

MARK = "> "
_SHORTEST = 200
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\x7f\ud800-\udfff]")


class Exhibit(NamedTuple):
    heading: str
    """Our own words. Nothing that the agent chose may be in them."""
    text: str | None = None
    is_essential: bool = False
    """It may be shortened, but never left out."""


def fitted(exhibits: list[Exhibit], room: int) -> tuple[str, bool]:
    """The evidence in at most `room` characters, and whether it had to be cut.

    The longest exhibits lose their middles, all down to one length. If that is not enough, calls and files are left
    out from the middle of the list.
    """
    whole = [(each.heading, _marked(each.text)) for each in exhibits]
    if len(text := _written(whole, room)) <= room and all(len(body) <= room for _, body in whole):
        return text, False
    optional = [index for index, each in enumerate(exhibits) if not each.is_essential]

    def keeping(count: int) -> list[tuple[str, str]]:
        dropped = optional[(count + 1) // 2 : len(optional) - count // 2]
        gone, notice = set(dropped[1:]), (f"[{len(dropped)} calls, results or files are left out here.]", "")
        return [notice if [index] == dropped[:1] else part for index, part in enumerate(whole) if index not in gone]

    kept = whole
    if len(_written(whole, _SHORTEST)) > room:  # half of the room is then saved for the prompts and the replies
        counts = range(1, len(optional))
        kept = keeping(bisect_right(counts, room // 2, key=lambda count: len(_written(keeping(count), _SHORTEST))))
    longest = bisect_right(range(1, room), room, key=lambda length: len(_written(kept, length)))
    return _written(kept, longest), True


def _marked(text: str | None) -> str:
    """Each line behind the mark, so that none can pass for a heading or for the end of the evidence."""
    if text is None:
        return ""
    return "\n".join(MARK + _NOT_TEXT.sub("\ufffd", line) for line in text.rstrip().splitlines() or [""])


def _written(parts: list[tuple[str, str]], longest: int) -> str:
    return "\n".join(f"{heading}\n{_shortened(body, longest)}" if body else heading for heading, body in parts)


def _shortened(body: str, longest: int) -> str:
    if len(body) <= longest:
        return body
    half = longest // 2
    cut = f"{body[:half].rstrip()}\n[The middle is left out.]\n{MARK}{body[len(body) - half :]}"
    return min(body, cut, key=len)
