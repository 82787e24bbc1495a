"""What differs between two runs of the same command. This only labels a fork: matching never goes by it."""

import re

IDENTICAL_ARMS = "identical arms"
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_WEEKDAY = "(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?"
_PATTERNS = {
    "a temporary name": [
        r"\btmp[._-]?(?=\w{0,11}[A-Z\d])\w{6,12}\b",
        r"(?<=/)tmp\w{8}\b",
        r"\bpytest-\d+\b",
        r"(?:(?<=/tmp/)|(?<=/T/))[\w.-]{1,40}[-._](?=[a-z]{0,19}[A-Z\d])[A-Za-z\d]{6,20}\b",
    ],
    "a date or time": [
        r"\b\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)?",
        rf"\b{_WEEKDAY}(?:{_MONTH} {{1,2}}\d\d?|\d\d? {_MONTH} \d{{4}})\b(?: \d\d:\d\d(?::\d\d)?)?",
        r"(?<![\w:.])\d\d?:\d\d:\d\d(?:[.,]\d+)?\b",
        r"\b1[6-9]\d{8}(?:\d{3}){0,3}(?:\.\d+)?\b",
    ],
    "a duration": [
        r"\b(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|(?:milli)?seconds?)\b",
        r"(?i:\b(?:duration|elapsed)(?:_\w{1,8})?\W{1,3}\d+(?:\.\d+)?(?: ?[nµum]?s\b)?)",
    ],
    "a process id": [r"(?i:\b(?:p[pg]?id|process(?: id)?)\W{1,3}\d+)", r"\(node:\d+\)"],
    "a random id": [
        r"(?i:\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b)",
        r"\b0x[\da-fA-F]{8,16}\b",
        r"(?<![A-Za-z\d])(?=[a-f]{0,63}\d)(?=\d{0,63}[a-f])[\da-f]{7,64}\b",
    ],
}
_NAMES = list(_PATTERNS)
_NOISE = "|".join(f"({'|'.join(patterns)})" for patterns in _PATTERNS.values())


def without_noise(line: str) -> str:
    return re.sub(_NOISE, lambda match: f"\0{match.lastindex}", line)


def noise_between(one: str, other: str) -> str | None:
    """The name of the first noise in which two lines differ."""
    pairs = zip(re.finditer(_NOISE, one), re.finditer(_NOISE, other), strict=False)
    return next((_NAMES[(ours.lastindex or 1) - 1] for ours, theirs in pairs if ours[0] != theirs[0]), None)
