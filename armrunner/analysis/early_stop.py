"""`--early-stop`: whether the trials so far settle the verdict."""

from collections import Counter

from armrunner.analysis.comparisons import pair_of
from armrunner.analysis.results import RunResults, totals
from armrunner.stats.sequential import Evidence, spending_difference
from armrunner.store.record import Stop
from armrunner.store.result import Key


class EarlyStop:
    """Follows the results as they grow, without reading them all again after each trial."""

    def __init__(self, run_results: RunResults) -> None:
        self._run_results = run_results
        self._evidence = {arm: Evidence() for arm in run_results.candidates}
        self._position = dict.fromkeys(run_results.candidates, 0)

    def stop(self) -> Stop | None:
        """The reason to stop, once the verdict on every candidate is safe."""
        if not self._run_results.record.settings.early_stop:
            return None
        for arm in self._evidence:
            self._catch_up(arm)
        settled = all(evidence.settled(len(self._evidence)) for evidence in self._evidence.values())
        return Stop("settled", "The verdict is safe.") if settled else None

    def _catch_up(self, arm: str) -> None:
        run_results, metric = self._run_results, self._run_results.record.settings.metric
        while self._position[arm] < len(run_results.scheduled_tasks):
            task = run_results.scheduled_tasks[self._position[arm]]
            is_late = run_results.was_settled_without(arm, task)
            if not (is_late or run_results.has_ended(arm, task)):
                return
            self._position[arm] += 1
            if is_late or not (match := run_results.match(arm, task, 1)):
                continue
            if metric == "pass":
                self._evidence[arm].add(pair_of([match]).difference)
            elif amounts := totals([match], metric):
                self._evidence[arm].add(spending_difference(*amounts))


def settled_without(earlier: RunResults) -> list[Key]:
    """The trials that were errors when the early stop settled, however the run then ended.

    Empty if it had not settled.
    """
    record, run_results = earlier.record, RunResults(earlier.record, earlier.lines)
    errors = [result for result in run_results.latest.values() if not result.is_scored and result.attempt == 1]
    if not (record.stop and record.stop.reason == "settled"):  # it was still waiting for some of them
        tries = Counter(line.key for line in run_results.lines)
        run_results.under_way = {
            each.key for each in errors if each.killed or tries[each.key] <= record.settings.retries
        }
    if not (run_results.candidates and EarlyStop(run_results).stop()):
        return []
    return sorted({*record.settled_without, *(each.key for each in errors if each.key not in run_results.under_way)})
