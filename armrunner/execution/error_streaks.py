"""Stopping a run whose errors or crashes will not pass."""

import re
from collections import Counter

from armrunner.analysis.results import RunResults
from armrunner.store.record import Stop
from armrunner.store.result import Key, Result

SAME_ERRORS = 8
_WILL_NOT_PASS = re.compile(
    r"^\D{0,40}\b401\b|(invalid|incorrect|no|missing)[ _-](x-)?api[ _-]?key|api key not valid|authentication_error"
    r"|not logged in|model.{0,80}not found|unknown provider",
    re.IGNORECASE,
)
_REFUSED_THINKING = re.compile(
    r"cannot run at --thinking|tools with reasoning_effort|does not support thinking|invalid reasoning value"
    r"|reasoning.effort. does not support",
    re.IGNORECASE,
)


class CrashStreak:
    """Notices the same crash in every arm of a model, time after time, which is a broken set-up and no finding."""

    def __init__(self, run_results: RunResults, *, name_the_model: bool = False) -> None:
        self._where = f" on {run_results.record.settings.model}" if name_the_model else ""
        self._arms = run_results.arms
        self._crashes: dict[Key, Result] = {}
        self._counts: Counter[str] = Counter()
        self._cause = ""
        # Where other trials got through, a crash that comes back on a resume belongs to its task.
        scored = [result for result in run_results.latest.values() if result.is_scored]
        crashed = {result.key for result in scored if result.failure == "crash"}
        self._known = crashed if len(crashed) < len(scored) else set()

    def stop_after(self, result: Result) -> Stop | None:
        """Take in a trial's last try, and return the reason to stop, if there is one."""
        if result.arm not in self._arms:
            return None
        if not result.is_scored or (result.failure == "crash" and result.key in self._known):
            return None
        cause = _cause(result) if result.failure == "crash" else ""
        if cause != self._cause and not self._is_long:
            self._cause, self._crashes, self._counts = cause, {}, Counter()
        if not cause or cause != self._cause:
            return None
        self._crashes[result.key] = result
        self._counts[result.arm] += 1
        if not self._is_long:
            return None
        return Stop(
            "errors",
            f"Every arm{self._where} had the same crash {SAME_ERRORS} times in a row: {result.detail.rstrip('.:')}. "
            "Once that is put right, resuming runs those trials again.",
        )

    @property
    def traces(self) -> list[str]:
        """The traces of the streak's crashes, in whole blocks only, so that running them again favours no arm."""
        crashes = self._crashes if self._is_long else {}
        return [each.trace for key, each in crashes.items() if all((arm, *key[1:]) in crashes for arm in self._arms)]

    @property
    def _is_long(self) -> bool:
        return all(self._counts[arm] >= SAME_ERRORS for arm in self._arms)


class ErrorStreaks:
    """Notices an arm that keeps having the same error, or has one that no retry will cure."""

    def __init__(self) -> None:
        self._last: dict[str, str] = {}
        self._length: Counter[str] = Counter()

    def stop_after(self, result: Result) -> Stop | None:
        """Take in a trial's last try, and return the reason to stop, if there is one."""
        detail = result.detail.rstrip(".:")
        if is_misconfigured(result) and _REFUSED_THINKING.search(detail):
            return Stop("errors", f"Start a new run with another --thinking, model or agent. The agent says: {detail}.")
        if is_misconfigured(result):
            return Stop("errors", f"Check the key or login, and the model's name. The agent says: {detail}.")
        cause = "" if result.is_scored else _cause(result)
        self._length[result.arm] = self._length[result.arm] + 1 if cause == self._last.get(result.arm) else 1
        self._last[result.arm] = cause
        if not cause or self._length[result.arm] < SAME_ERRORS:
            return None
        return Stop("errors", f"'{result.arm}' had the same error {SAME_ERRORS} times in a row: {detail}.")


def _cause(result: Result) -> str:
    """The failure and its detail, without the ids and numbers that differ from one trial to the next."""
    return re.sub(r"\w*\d\w*", "", f"{result.failure} {result.detail}")


def is_misconfigured(result: Result) -> bool:
    """Whether the provider refused the key, the model or the thinking level."""
    return result.failure == "provider" and any(
        cause.search(result.detail) for cause in (_WILL_NOT_PASS, _REFUSED_THINKING)
    )
