"""Showing text so that every difference can be seen."""

import unicodedata

from armrunner.files.prefixes import common_prefix_length

_ESCAPES = {"\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\", '"': '\\"'}
_BLANK = "\u115f\u1160\u2800\u3164\uffa0"
"""Letters and symbols that are drawn as nothing."""
_EXCERPT_LENGTH = 100
_CONTEXT_BEFORE = 40


def visible(text: str, *, ascii_only: bool = False) -> str:
    """Escape controls, odd spaces, combining marks, and the surrogates that stand for undecodable bytes."""
    return "".join(_ESCAPES.get(char) or (char if _is_plain(char, ascii_only) else _escape(char)) for char in text)


def contrasting_excerpts(expected: bytes, actual: bytes) -> tuple[str, str]:
    """Two lines, quoted and cut around their first difference."""
    ours, theirs = (line.decode(errors="surrogateescape") for line in (expected, actual))
    first = common_prefix_length(ours, theirs)
    start = max(0, first - _CONTEXT_BEFORE) if max(len(ours), len(theirs)) > _EXCERPT_LENGTH else 0
    # A lookalike such as a Cyrillic "a" shows only as an escape.
    lookalike = not (ours[first : first + 1] + theirs[first : first + 1]).isascii()

    def excerpt(line: str) -> str:
        before = visible(line[start:first]) + visible(line[first : first + 1], ascii_only=lookalike)
        text = before + visible(line[first + 1 : start + _EXCERPT_LENGTH])
        return f'{"..." if start else ""}"{text}"{"..." if len(line) > start + _EXCERPT_LENGTH else ""}'

    return excerpt(ours), excerpt(theirs)


def _is_plain(char: str, ascii_only: bool) -> bool:
    if char.isascii():
        return char.isprintable()
    return not ascii_only and char.isprintable() and unicodedata.category(char) != "Mn" and char not in _BLANK


def _escape(char: str) -> str:
    code = ord(char)
    if 0xDC80 <= code <= 0xDCFF:
        return f"\\x{code - 0xDC00:02x}"
    return f"\\u{code:04x}" if code <= 0xFFFF else f"\\U{code:08x}"
