"""Numbers and names as every report writes them."""

import re
from collections.abc import Iterable

from armrunner.analysis.arms import Spent

UNKNOWN = "unknown"
_LONGEST_EXCERPT = 120
UNPRINTABLE = re.compile(
    "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff"
    "\xa0\u1680\u2000-\u200a\u202f\u205f\u2800\u3000"  # pass for a space
    "\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u2060-\u206f\u3164\ufe00-\ufe0f\ufeff\uffa0"
    "\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"  # pass for nothing
    "(?<![\u203c-\U0001faff]\ufe0f)"  # but for the selector that makes a symbol an emoji
)


def printable(text: str) -> str:
    """The text as one line, with whatever could steer a terminal, break a document or go unseen escaped."""
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def code(text: str) -> str:
    """A Markdown code span, in which nothing is markup."""
    text = printable(text)
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"{fence}{text}{fence}"


def prose(text: str) -> str:
    """The text escaped for Markdown, for use outside a code span."""
    return re.sub(r"[\\`*\[\]<|~&]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


def with_code_spans(text: str) -> str:
    """As `prose`, for one of our own messages, which put keys and commands in backticks."""
    parts = re.split(r"(?<!`)`([^`]+)`(?!`)", text)
    return "".join(code(part) if index % 2 else prose(part) for index, part in enumerate(parts))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Iterable[str], most: int = 8) -> str:
    """The names as code spans in a sentence: "`a`, `b` and 3 more"."""
    spans = [code(name) for name in names]
    if len(spans) > most:
        return f"{', '.join(spans[:most])} and {len(spans) - most} more"
    return " and ".join(filter(None, [", ".join(spans[:-1]), *spans[-1:]]))


def percent(fraction: float | None) -> str:
    if fraction is None:
        return UNKNOWN
    shown = f"{100 * fraction:.1f}".removesuffix(".0")
    return {"0": "<0.1%", "100": ">99.9%"}.get(shown, f"{shown}%") if 0 < fraction < 1 else f"{shown}%"


def points(fraction: float) -> str:
    return f"{100 * fraction + 0:+.1f}"


def number(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}".removesuffix(".0")


def amount(value: float | None, digits: int = 3) -> str:
    """A counter's mean, which may be of any size, to so many significant digits."""
    if value is None:
        return UNKNOWN
    return f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value + 0:.{digits}g}"


def excerpt(text: str) -> str:
    """The start of a text, on one line."""
    line = " ".join(text.split())
    return line if len(line) <= _LONGEST_EXCERPT else f"{line[:_LONGEST_EXCERPT].rstrip()}..."


def times(ratio: float) -> str:
    return f"{ratio:.2f}x"


def dollars(value: float | None) -> str:
    if value is None:
        return UNKNOWN
    if 0 < value < 0.00005:
        return "<$0.0001"
    return f"${value:,.2f}" if value >= 1 or not value else f"${value:.4f}"


def spending(spent: Spent) -> str:
    if spent.known is None:
        return UNKNOWN
    if not spent.unknown_trials:
        return f"{dollars(spent.known)}{' estimated' if spent.estimated else ''}"
    unknown = f"{plural(spent.unknown_trials, 'trial')} not fully reported"
    return f"{dollars(spent.known)} at least ({'estimated, with ' if spent.estimated else ''}{unknown})"


def size(count: float | None) -> str:
    if count is None:
        return UNKNOWN
    if count < 1000:
        return f"{count:.0f} B"
    return f"{count / 1e3:.1f} kB" if count < 1e6 else f"{count / 1e6:.1f} MB"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 120:
        return f"{seconds:.{1 if seconds >= 1 else 2}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
