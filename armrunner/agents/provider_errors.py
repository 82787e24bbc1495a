"""Whose fault a failed request is, and how long its provider wants to be left alone."""

import math
import re

from armrunner.events import Problem
from armrunner.events.fields import text

_LONGEST_READ = 4000
_INPUT = r"(prompt|input|request|messages|conversation|payload|body)"
# The one list, for every agent. Providers have no common code for it, and each words it in its own way.
_OVERFLOW_WORDINGS = (
    r"context.(length|window|size|limit)",
    rf"{_INPUT}[ _](is |are |was |entity )?too[ _](long|large|big)",
    rf"max(imum)?( allowed)? ({_INPUT}|model|sequence) length",
    rf"{_INPUT}\b[^.]{{0,60}}\bexceeds? (the )?(max|limit of|\d+ bytes)",
    rf"(length of the|range of) {_INPUT}",
    r"too many (input )?tokens|maximum number of tokens",
    r"token limit exceeded|exceeded (the )?model token limit",
    r"tokens \+ .?max_new_tokens.? must be",
    r"^\D{0,40}\b413\b",
    r"^400 (status code )?\(no body\)",  # all that Cerebras says
)
_OVERFLOW = re.compile("|".join(_OVERFLOW_WORDINGS), re.IGNORECASE)
_ABOUT_THE_ACCOUNT = re.compile(
    r"^\D{0,40}\b(40[123]|429)\b|rate.?limit|throttl|quota|too many requests|please wait|per (min|hour|day)",
    re.IGNORECASE,
)
_UNITS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60}
_UNITS |= {"h": 3600, "hr": 3600, "hour": 3600, "d": 86400, "day": 86400}
_SPAN = re.compile(rf"(\d{{1,12}}(?:\.\d+)?) ?({'|'.join(_UNITS)})s?(?![a-z])", re.IGNORECASE)
_NAMED_WAIT = re.compile(
    rf"(?:(?:try again|retry|resets?) (?:in|after)|retryDelay\W*)\W{{1,3}}((?:{_SPAN.pattern}(?:,? and|,)? ?)+)",
    re.IGNORECASE,
)
_PLAN_USED_UP = re.compile(
    r"(hit|reached) your (?![\w ]{0,20}rate.limit)[\w -]{0,20}limit|usage.limit.(has been )?reached"
    r"|exhausted your daily quota",
    re.IGNORECASE,
)


def model_problem(message: str) -> Problem:
    """Classify a failed request: a full context window is the arm's crash, and anything else the provider's."""
    start = message[:_LONGEST_READ]
    if _OVERFLOW.search(start) and not _ABOUT_THE_ACCOUNT.search(start):
        return Problem("crash", message, is_overflow=True)
    return Problem("provider", message)


def with_status(status: object, message: str) -> str:
    """Return the message with the HTTP status first, where the runner looks for it."""
    return message if message.startswith(text(status)) else f"{text(status)} {message}".strip()


def wait_named_in(message: str) -> float | None:
    """Return the seconds that an error's text asks us to wait: infinity for a plan's limit that names no time."""
    if named := _NAMED_WAIT.search(message):
        return sum(float(number) * _UNITS[unit.lower()] for number, unit in _SPAN.findall(named[1]))
    return math.inf if _PLAN_USED_UP.search(message) else None
