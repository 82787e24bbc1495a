"""The error that users see as a sentence, never as a traceback, and the exit statuses of a command that fails."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches

Announce = Callable[[str], None]

GATE_TRIPPED = 1
USAGE = 2
INCOMPLETE = 3
INTERNAL_ERROR = 70
INTERRUPTED = 130
OUTPUT_CLOSED = 141
_MOST_CHOICES_SHOWN = 16


class UsageError(Exception):
    """Bad usage or input. The message names the cause and the fix."""


def suggest(name: str, choices: Iterable[str]) -> str:
    """A sentence with the nearest valid choice, or with the choices when none is near."""
    choices = list(dict.fromkeys(choices))
    if nearest := get_close_matches(name, choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    more = ", ..." if len(choices) > _MOST_CHOICES_SHOWN else ""
    return f"Choose from: {', '.join(choices[:_MOST_CHOICES_SHOWN])}{more}." if choices else ""
