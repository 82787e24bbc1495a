"""Waits for a provider within a trial: passing them on to the run, and keeping them out of the trial's time."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from armrunner.agents.provider_errors import wait_named_in
from armrunner.events import Event, ModelCall, Problem, ToolCall, Wait, Working

LONGEST_HOLD = 15 * 60
"""A provider that asks for more seconds than this stops the run."""
_LONGEST_IN_A_TRIAL = 120
"""An agent that is told to wait for more seconds than this is ended, and the run waits in its place."""
_FIRST_BACK_OFF = 1.0
_FIRST_GUESSED_WAIT = 15.0
"""With the next one it makes a minute, over which most rate limits are counted."""
_LONGEST_BACK_OFF = 60.0
_RATE_LIMITED = re.compile(r"\D{0,40}\b429\b")
_listener: ContextVar[Callable[[float], object] | None] = ContextVar("listener", default=None)


@contextmanager
def listening_for_waits(listener: Callable[[float], object]) -> Iterator[None]:
    """Within this context, tell the listener the seconds of each wait as it begins: 0 for a limit that names none."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report_wait(seconds: float) -> None:
    if listener := _listener.get():
        listener(seconds)


def is_rate_limit(error: str) -> bool:
    return bool(_RATE_LIMITED.match(error))


def back_off(retry: int, *, rate_limited: bool = False) -> float:
    """The seconds to wait before a retry, counted from 0, where the provider has named no wait."""
    return min(_LONGEST_BACK_OFF, (_FIRST_GUESSED_WAIT if rate_limited else _FIRST_BACK_OFF) * 3.0**retry)


class Waits:
    """Adds up the time that one round spends waiting for its provider."""

    def __init__(self) -> None:
        self.report = _listener.get() or (lambda seconds: None)  # the gateway's requests have a context of their own
        self._began: float | None = None
        self._told_until: float | None = None
        self.seconds = 0.0
        """How long the agent has waited by itself."""
        self.too_long = False

    def add(self, event: Event) -> None:
        now = time.monotonic()
        match event:
            case Wait():
                self._told(event.seconds, now)
            case Problem(kind="provider"):
                self._began = self._began or now
                # A header says more than the error's words.
                if (self._told_until or 0) <= now and (seconds := wait_named_in(event.message)):
                    self._told(seconds, now)
            case Working():
                self._told_until = now  # here we see the wait's end, and need not take the provider's word
                self.end()
            case ModelCall() | ToolCall():
                self.end()

    def end(self) -> None:
        if self._began and self._told_until:
            self.seconds += max(0, min(time.monotonic(), self._told_until) - self._began)
        self._began = self._told_until = None

    def _told(self, seconds: float, now: float) -> None:
        if self._told_until:
            self.end()
        self._began, self._told_until = self._began or now, now + seconds
        self.too_long |= seconds > _LONGEST_IN_A_TRIAL
        self.report(seconds)
