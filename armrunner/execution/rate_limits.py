"""Holding back a provider's trials for as long as it has asked us to wait, and running fewer at once."""

import math
import time
from datetime import datetime, timedelta

import anyio

from armrunner.errors import Announce
from armrunner.report.formatting import duration
from armrunner.store.record import Stop
from armrunner.trial.provider_waits import LONGEST_HOLD

_NEGLIGIBLE_SECONDS = 1
"""A wait that grows by no more seconds than this is not announced again."""
_ONE_BURST_SECONDS = 5
"""The trials that run at once all meet the same limit, which counts once."""
_A_YEAR = 365 * 24 * 3600


class Pace:
    """How many trials may run at once: half as many after a rate limit, and one more after each try that met none."""

    def __init__(self) -> None:
        self.most_at_once = math.inf
        self._slowed_at = -math.inf

    def slow_down(self, running: int) -> None:
        if time.monotonic() - self._slowed_at > _ONE_BURST_SECONDS:
            self.most_at_once, self._slowed_at = max(1, min(self.most_at_once, running) // 2), time.monotonic()

    def speed_up(self) -> None:
        self.most_at_once += 1


class RateLimitWaits:
    def __init__(self, announce: Announce) -> None:
        self._announce = announce
        self._until: dict[str, float] = {}
        """When each provider's wait ends, by the wall clock, which goes on while the machine sleeps."""
        self._stopping = anyio.Event()
        self._closed: set[str] = set()

    def hold_as_asked(self, provider: str, seconds: float) -> Stop | None:
        """Hold the provider's trials for the wait that it named. Returns the reason to stop, if that is too long."""
        if seconds <= LONGEST_HOLD:
            self._hold(provider, seconds, f"{provider} asks for a wait of {duration(seconds)}.")
            return None
        self._closed.add(provider)
        self._stopping.set()
        if seconds > _A_YEAR:
            return Stop("errors", f"The usage limit at {provider} is reached. Resume once it has been reset.")
        moment = datetime.now() + timedelta(minutes=math.ceil(seconds / 60))
        return Stop(
            "errors", f"{provider} asks for a wait of {duration(seconds)}. Resume after {moment:%Y-%m-%d %H:%M}."
        )

    def hold_for_guessed_wait(self, provider: str, seconds: float) -> None:
        """Hold the trials of a provider that limits the rate and named no wait."""
        self._hold(provider, seconds, f"{provider} limits the rate, for a time unknown. Waiting {duration(seconds)}.")

    async def wait_out(self, provider: str) -> bool:
        """Wait until the provider's hold ends, and return whether a try may start.

        None does once the run is stopping.
        """
        while (left := self._until.get(provider, 0) - time.time()) > 0:
            with anyio.move_on_after(left):
                await self._stopping.wait()
                return False
        return provider not in self._closed

    def _hold(self, provider: str, seconds: float, news: str) -> None:
        before, until = self._until.get(provider, 0), time.time() + seconds
        self._until[provider] = max(before, until)
        if until > before + _NEGLIGIBLE_SECONDS and not self._stopping.is_set():
            self._announce(f"{news} None of its trials starts meanwhile.")
