"""A tool, wherever it comes from."""

import re
from collections.abc import Callable
from typing import Any

from msgspec import Struct

_SURROGATE = re.compile("[\ud800-\udfff]")


class Result(Struct, frozen=True):
    output: str
    error: bool = False


class Tool(Struct, frozen=True):
    name: str
    """The name that is offered to the model."""
    given_name: str
    """The name that its author gave it."""
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""
    call: Callable[[dict[str, Any]], Result]


def valid_unicode(text: str) -> str:
    """Replace lone surrogates, which hold bytes that are not UTF-8. Providers and MCP reject them."""
    return _SURROGATE.sub("\ufffd", text)
