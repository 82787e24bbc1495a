"""`--early-stop`: whether the trials so far settle the verdict."""

from collections import Counter

from armrunner.analysis.looks import Looks
from armrunner.analysis.metrics import metric_named
from armrunner.analysis.results import RunResults
from armrunner.store.record import Stop
from armrunner.store.result import Key


class EarlyStop:
    """Follows the results as they grow, without reading them all again after each trial."""

    def __init__(self, run_results: RunResults) -> None:
        settings = run_results.record.settings
        metric, arms = metric_named(settings.metric, settings), run_results.candidates if settings.early_stop else []
        self._method = metric.method
        self._watched = [(Looks(run_results, arm, metric), metric.method.evidence()) for arm in arms]

    def stop(self) -> Stop | None:
        """The reason to stop, once the verdict on every candidate is safe."""
        for looks, evidence in self._watched:
            for look in looks.new():
                evidence.add(*self._method.differences(look))
        settled = self._watched and all(evidence.settled(len(self._watched)) for _, evidence in self._watched)
        return Stop("settled", "The verdict is safe.") if settled else None


def settled_without(earlier: RunResults) -> list[Key]:
    """The trials that were errors when the early stop settled, however the run then ended.

    Empty if it had not settled.
    """
    record, run_results = earlier.record, RunResults(earlier.record, earlier.lines)
    watched = run_results.attempts if record.settings.scope == "these" else [1]
    errors = [result for result in run_results.latest.values() if not result.is_scored and result.attempt in watched]
    if not (record.stop and record.stop.reason == "settled"):  # it was still waiting for some of them
        tries = Counter(line.key for line in run_results.lines)
        run_results.under_way = {
            each.key for each in errors if each.killed or tries[each.key] <= record.settings.retries
        }
    if not EarlyStop(run_results).stop():
        return []
    return sorted({*record.settled_without, *(each.key for each in errors if each.key not in run_results.under_way)})
