"""How a run stands while it goes on. Sentences are plain text."""

import time
from collections import Counter
from collections.abc import Iterator

from armrunner.analysis.results import RunResults
from armrunner.analysis.running import RunningDifferences
from armrunner.report.formatting import amount, dollars, duration, plural, points
from armrunner.store.result import Key, Result


class RunStatus:
    def __init__(self, run_results: RunResults, trials: int) -> None:
        self.total, self.done = trials, 0
        self.spent = 0.0
        """What counts against the budget, earlier tries and the judge included."""
        self.tallies: dict[str, Counter[str]] = {arm: Counter() for arm in run_results.arms}
        self._run_results = run_results
        self._started = time.monotonic()
        self._differences = RunningDifferences(run_results)
        self._counted: dict[Key, str] = {}
        self._lacks_a_cost = any(map(_lacks_a_cost, run_results.lines))
        for result in run_results.latest.values():
            if result.is_scored:
                self._count(result)

    def take_in(self, result: Result, *, final: bool) -> None:
        self._lacks_a_cost |= _lacks_a_cost(result)
        if final:
            self.done += 1
            self._count(result)
            self._differences.take_in(result)

    def pace(self) -> str:
        """The trials done, the time left and the money spent."""
        left = ""
        if self.done:
            bound = "at most" if self._run_results.record.settings.early_stop else "about"
            seconds = (time.monotonic() - self._started) / self.done * (self.total - self.done)
            left = f", {bound} {f'{seconds:.0f} s' if seconds < 120 else duration(seconds)} left"
        return f"{self.done}/{self.total}{left}.{self._spending()}"

    def differences(self) -> Iterator[str]:
        metric = self._differences.metric
        for arm, standing in self._differences.standings.items():
            if not standing.tasks:
                continue
            ours, theirs = standing.arm_total / standing.tasks, standing.baseline_total / standing.tasks
            if metric.method.scale == "share":
                gap = f"{points(round(ours - theirs, 9))} points in {'pass rate' if metric.name == 'pass' else 'score'}"
            else:
                write = dollars if metric.name == "cost" else amount
                gap = f"{write(round(ours, 9))} against {write(round(theirs, 9))} in {metric.name} per trial"
            baseline = self._run_results.baselines[arm]
            yield f"So far, {arm} against {baseline}: {gap}, in {plural(standing.blocks, 'block')}."

    def _count(self, result: Result) -> None:
        if rerun := self._counted.get(result.key):
            self.tallies[result.arm][rerun] -= 1
        self.tallies[result.arm][result.status] += 1
        self._counted[result.key] = result.status

    def _spending(self) -> str:
        budget = self._run_results.record.settings.budget
        of_the_budget = "" if budget is None else f" of {dollars(budget)}"
        if self._lacks_a_cost and not self.spent:
            return " The cost is unknown."
        if self._run_results.scripted and not self.spent:
            return ""
        return f" Spent {'about ' * self._lacks_a_cost}{dollars(self.spent)}{of_the_budget}."


def _lacks_a_cost(result: Result) -> bool:
    return result.cost is None and not (result.never_reached_the_model or result.reused_from)
