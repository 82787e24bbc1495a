"""What a run watches of its judge: what it spends, and whether it has stopped answering."""

from collections import Counter

from armrunner.store.record import Stop
from armrunner.store.result import JudgeSpend, Result

_FAILURES_AT_FIRST = 3
_FAILURES_LATER = 8


class JudgeAccount:
    """The judge's part of the budget."""

    def __init__(self) -> None:
        self._by_try: dict[tuple[str, str], JudgeSpend] = {}
        self._reported = 0.0
        self._unreported: Counter[float] = Counter()
        self.allowance = 0.0
        """What judging one trial is taken to cost."""
        self.has_shown_a_cost = False
        self.reports_no_cost = False

    @property
    def spent(self) -> float:
        return self._reported + sum(count * (part + self.allowance) for part, count in self._unreported.items())

    def charge(self, result: Result) -> None:
        """Take in a try. One that comes again, as its judge has answered since, counts once."""
        if not (spend := result.judge):
            return
        if earlier := self._by_try.get(key := (result.trace, result.started_at)):
            self._count(earlier, -1)
        self._by_try[key] = spend
        self._count(spend, 1)
        self.allowance = max(self.allowance, spend.known_cost)
        self.has_shown_a_cost |= spend.cost is not None or spend.known_cost > 0
        self.reports_no_cost = not self.has_shown_a_cost and (self.reports_no_cost or result.is_scored)

    def _count(self, spend: JudgeSpend, sign: int) -> None:
        if spend.cost is None:
            self._unreported[spend.partial_cost] += sign
        else:
            self._reported += sign * spend.cost


class JudgeStreak:
    """Notices a judge that fails on trial after trial, whichever arm's. It is soon given up if it never answered."""

    def __init__(self, run: str) -> None:
        self._run = run
        self._failures = 0
        self._most = _FAILURES_AT_FIRST

    def stop_after(self, result: Result) -> Stop | None:
        if not result.awaits_judge:
            if result.has_rulings:
                self._failures, self._most = 0, _FAILURES_LATER
            return None
        self._failures += 1
        if self._failures < self._most:
            return None
        return Stop(
            "errors",
            f"The judge failed on {self._failures} trials in a row. {result.detail} Those trials are kept, and "
            "resuming asks only the judge again. "
            f"To change it, run: armrunner regrade {self._run} --judge OTHER --adopt",
        )
