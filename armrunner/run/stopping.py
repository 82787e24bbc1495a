"""Reasons to start no more trials: a safe verdict, or faults that will not pass."""

import re
from collections import Counter

from armrunner.analysis.comparisons import pair_of
from armrunner.analysis.ledger import Ledger, totals
from armrunner.stats.sequential import Evidence, spending_difference
from armrunner.store.record import Stop
from armrunner.trial.result import Key, Result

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
        self._evidence = {arm: Evidence() for arm in ledger.candidates}
        self._position = dict.fromkeys(ledger.candidates, 0)

    def stop(self) -> Stop | None:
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
            is_late = ledger.came_late(arm, task)
            if not (is_late or ledger.has_ended(arm, task)):
                return
            self._position[arm] += 1
            if is_late or not (match := ledger.match(arm, task, 1)):
                continue
            if metric == "pass":
                self._evidence[arm].add(pair_of([match]).difference)
            elif amounts := totals([match], metric):
                self._evidence[arm].add(spending_difference(*amounts))


def settled_without(earlier: Ledger) -> list[Key]:
    """If the run had settled, however it then ended: the errors that its evidence passed over."""
    record, ledger = earlier.record, Ledger(earlier.record, earlier.lines)
    errors = [result for result in ledger.latest.values() if not result.is_scored and result.attempt == 1]
    if not (record.stop and record.stop.reason == "settled"):  # it was still waiting for some of them
        tries = Counter(line.key for line in ledger.lines)
        ledger.under_way = {each.key for each in errors if each.killed or tries[each.key] <= record.settings.retries}
    if not (ledger.candidates and EarlyStop(ledger).stop()):
        return []
    return sorted({*record.settled_without, *(each.key for each in errors if each.key not in ledger.under_way)})


class CrashStreak:
    """One arm's crashes are a finding. The same crash in every arm, time after time, is a broken set-up."""

    def __init__(self, ledger: Ledger) -> None:
        self._arms = ledger.arms
        self._crashes: dict[Key, Result] = {}
        self._counts: Counter[str] = Counter()
        self._cause = ""
        # Where other trials got through, a crash that comes back on a resume belongs to its task.
        scored = [result for result in ledger.latest.values() if result.is_scored]
        crashed = {result.key for result in scored if result.failure == "crash"}
        self._known = crashed if len(crashed) < len(scored) else set()

    def stop_after(self, result: Result) -> Stop | None:
        """Takes each trial's last try."""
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
            f"Every arm had the same crash {SAME_ERRORS} times in a row: {result.detail.rstrip('.:')}. "
            "Once that is put right, resuming runs those trials again.",
        )

    @property
    def traces(self) -> list[str]:
        """Of whole blocks, so that running them again favours no arm."""
        crashes = self._crashes if self._is_long else {}
        return [each.trace for key, each in crashes.items() if all((arm, *key[1:]) in crashes for arm in self._arms)]

    @property
    def _is_long(self) -> bool:
        return all(self._counts[arm] >= SAME_ERRORS for arm in self._arms)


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
        cause = "" if result.is_scored else _cause(result)
        self._length[result.arm] = self._length[result.arm] + 1 if cause == self._last.get(result.arm) else 1
        self._last[result.arm] = cause
        if not cause or self._length[result.arm] < SAME_ERRORS:
            return None
        return Stop("errors", f"'{result.arm}' had the same error {SAME_ERRORS} times in a row: {detail}.")


def _cause(result: Result) -> str:
    """Without the ids and numbers that differ from one trial to the next."""
    return re.sub(r"\w*\d\w*", "", f"{result.failure} {result.detail}")


def is_misconfigured(result: Result) -> bool:
    return result.failure == "provider" and any(
        cause.search(result.detail) for cause in (_WILL_NOT_PASS, _REFUSED_THINKING)
    )
