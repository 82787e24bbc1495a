"""Waiting as a provider asks, so that one refusal does not cost the trial its work so far."""

import time

from armrunner.basic.errors import ProviderError
from armrunner.basic.events import Events

MOST_WAITS = 4
"""How often one request may wait."""
MOST_SECONDS = 60
"""How long a whole round may wait, as that counts toward its timeout. A longer wait is left to the runner."""


class RateLimitWaiter:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._left: float = MOST_SECONDS

    def wait_or_raise(self, error: ProviderError, earlier_waits: int) -> None:
        if error.retry_after is None or error.retry_after > self._left or earlier_waits >= MOST_WAITS:
            raise error
        self._events.emit("error", **error.fields())
        self._left -= error.retry_after
        time.sleep(error.retry_after)
