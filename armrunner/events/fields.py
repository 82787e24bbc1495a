"""Reading JSON that another program wrote. A field of the wrong type is unknown, never a crash."""

import re
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
_LARGEST_NUMBER = 2**53


def text(value: object) -> str:
    if not isinstance(value, str):
        return str(value) if isinstance(value, int) else ""
    return value if value.isascii() else _SURROGATE.sub("\ufffd", value)


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def records(value: object) -> list[dict[str, Any]]:
    return [item for item in items(value) if isinstance(item, dict)]


def amount(value: object) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 <= value < _LARGEST_NUMBER else None


def count(value: object) -> int | None:
    number = amount(value)
    return None if number is None else int(number)


def joined_text(content: object) -> str:
    """A message's content: a string, or a list of blocks of which some hold text."""
    if isinstance(content, list):
        return "\n".join(text(block["text"]) for block in records(content) if "text" in block)
    return text(content)
