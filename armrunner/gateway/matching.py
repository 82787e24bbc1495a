"""When two requests are the same to a model."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec


class Noise(NamedTuple):
    """Text that an agent puts into its requests, that differs between launches, and that no arm can influence."""

    name: str
    pattern: str
    """Over the request as compact JSON. Its one group is the noise, without which the rest is still JSON."""


_NOT_READ = ("metadata", "client_metadata", "prompt_cache_key", "safety_identifier", "user", "session_id")
"""Fields for the provider's own books and caches, which never reach the model."""


def comparable(body: dict[str, Any], noise: Iterable[Noise]) -> bytes:
    """The request as JSON, with only what the model reads, and without the agent's noise."""
    read = {name: body[name] for name in sorted(body) if name not in _NOT_READ}
    try:
        data = msgspec.json.encode(read)
    except UnicodeError:
        data = json.dumps(read, separators=(",", ":")).encode()
    for each in noise:
        data = re.sub(each.pattern.encode(), _without_group, data)
    return data


def request_key(setting: Iterable[str], body: dict[str, Any], noise: Iterable[Noise]) -> str:
    """A hash that is equal for requests that one response can serve. `setting` is what else bears on the answer."""
    return hashlib.sha256(msgspec.json.encode(list(setting)) + comparable(body, noise)).hexdigest()[:32]


def _without_group(match: re.Match[bytes]) -> bytes:
    return match.string[match.start() : match.start(1)] + match.string[match.end(1) : match.end()]
