"""Waiting as a provider asks, so that one refusal does not cost the trial its work so far."""

import math
import time
from datetime import UTC
from email.message import Message
from email.utils import parsedate_to_datetime

from armrunner.basic.errors import ProviderError
from armrunner.basic.events import Events

MOST_WAITS = 4
"""How often one request may wait."""
PATIENCE_SECONDS = 60
"""How long a whole round may wait, as that counts toward its timeout. A longer wait is left to the runner."""


class RateLimitWaiter:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._left: float = PATIENCE_SECONDS

    def wait_or_raise(self, error: ProviderError, earlier_waits: int) -> None:
        if error.retry_after is None or error.retry_after > self._left or earlier_waits >= MOST_WAITS:
            raise error
        self._events.emit("error", **error.fields())
        self._left -= error.retry_after
        time.sleep(error.retry_after)


def asked_wait(headers: Message) -> float | None:
    """Return the seconds that a response's headers ask us to wait, or None."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(headers.get(name, "")) / per_second
        except ValueError:
            continue
        if 0 <= seconds < math.inf:
            return seconds
    if (until := _moment(headers.get("retry-after", ""))) is None:
        return None
    return max(until - (_moment(headers.get("date", "")) or time.time()), 0)  # by the server's clock, if it tells


def _moment(date: str) -> float | None:
    try:
        parsed = parsedate_to_datetime(date)
    except (ValueError, OverflowError):
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
