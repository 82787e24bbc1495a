"""A trace's text with every character that could be missed spelt out, in the marks that a diff uses."""

import re

from armrunner.grading.visible import visible
from armrunner.report.formatting import UNPRINTABLE

_EASILY_MISSED = re.compile(f"{UNPRINTABLE.pattern}(?<![\t\n])")
_LOOSE_ACCENT = re.compile("[\u0300-\u036f](?<=[ -~].)")
"""An accent that is a character of its own looks just like the accented letter."""
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]+")
_TRAILING_SPACES = re.compile("(?<! ) ++(?=\r|\n|«LF»|$)")


def readable(text: str) -> str:
    """The text with its lines and tabs. The marks tell a character from an escape that the text itself holds."""
    text = _LOOSE_ACCENT.sub(_spelt, text)
    return _EASILY_MISSED.sub(lambda match: "«CR»" if match[0] == "\r" else _spelt(match), text)


def with_final_newline(argument: str) -> str:
    """The argument with a mark for the newline that ends it, which no layout would show."""
    return f"{argument[:-1]}«LF»\n" if argument.endswith("\n") else argument


def with_blanks_shown(text: str) -> str:
    """For a terminal, where a tab looks like spaces, and spaces that end a line like nothing."""
    return _TRAILING_SPACES.sub(lambda match: "·" * len(match[0]), text).replace("\t", "→\t")


def in_stored_order(text: str) -> str:
    """For a terminal, which may reorder a line around right-to-left letters, and cannot be relied on not to."""
    return _RIGHT_TO_LEFT.sub(_spelt, text)


def kept_in_its_column(line: str) -> str:
    """A left-to-right mark, where needed to stop a terminal from swapping this line with its neighbour's."""
    return "\u200e" if _RIGHT_TO_LEFT.search(line) else ""


def _spelt(match: re.Match[str]) -> str:
    return f"«{visible(match[0], ascii_only=True)}»"
