"""Reasons to start no more trials: a safe verdict, or faults that will not pass."""

import re
from collections import Counter

from armrunner.analysis.comparisons import pair_of
from armrunner.analysis.ledger import Ledger, totals
from armrunner.run.aliases import Renaming
from armrunner.stats.sequential import Evidence, spending_difference
from armrunner.store.record import Stop
from armrunner.trial.result import Result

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


class EarlyStop:
    """Follows the ledger as it grows, without reading it all again after each trial."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._renaming = Renaming(ledger)
        self._evidence = {arm: Evidence() for arm in ledger.candidates}
        self._position = dict.fromkeys(ledger.candidates, 0)

    def stop(self) -> Stop | None:
        return self._renaming.stop() or self._safe_verdict()

    def _safe_verdict(self) -> Stop | None:
        if not self._ledger.record.settings.early_stop:
            return None
        for arm in self._evidence:
            self._catch_up(arm)
        settled = all(evidence.settled(len(self._evidence)) for evidence in self._evidence.values())
        return Stop("settled", "The verdict is safe.") if settled else None

    def _catch_up(self, arm: str) -> None:
        ledger, metric = self._ledger, self._ledger.record.settings.metric
        while self._position[arm] < len(ledger.scheduled_tasks):
            task = ledger.scheduled_tasks[self._position[arm]]
            if not ledger.has_ended(arm, task):
                return
            self._position[arm] += 1
            if not (match := ledger.match(arm, task, 1)):
                continue
            if metric == "pass":
                self._evidence[arm].add(pair_of([match]).difference)
            elif amounts := totals([match], metric):
                self._evidence[arm].add(spending_difference(*amounts))


class ErrorStreaks:
    def __init__(self) -> None:
        self._last: dict[str, str] = {}
        self._length: Counter[str] = Counter()

    def stop_after(self, result: Result) -> Stop | None:
        """Takes each trial's last try."""
        detail = result.detail.rstrip(".:")
        if is_misconfigured(result) and _REFUSED_THINKING.search(detail):
            return Stop("errors", f"Start a new run with another --thinking, model or agent. The agent says: {detail}.")
        if is_misconfigured(result):
            return Stop("errors", f"Check the key or login, and the model's name. The agent says: {detail}.")
        cause = "" if result.is_scored else re.sub(r"\w*\d\w*", "", f"{result.failure} {result.detail}")
        self._length[result.arm] = self._length[result.arm] + 1 if cause == self._last.get(result.arm) else 1
        self._last[result.arm] = cause
        if not cause or self._length[result.arm] < SAME_ERRORS:
            return None
        return Stop("errors", f"'{result.arm}' had the same error {SAME_ERRORS} times in a row: {detail}.")


def is_misconfigured(result: Result) -> bool:
    return result.failure == "provider" and any(
        cause.search(result.detail) for cause in (_WILL_NOT_PASS, _REFUSED_THINKING)
    )
