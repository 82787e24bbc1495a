"""`--early-stop`: whether the trials so far settle the verdict, or the `may-drop` gates."""

from collections import Counter

from armrunner.analysis.gate_rules import margins_of
from armrunner.analysis.looks import Looks
from armrunner.analysis.metrics import metric_named
from armrunner.analysis.results import RunResults
from armrunner.stats.sequential import Closeness
from armrunner.store.record import Stop
from armrunner.store.result import Key


class EarlyStop:
    """Follows the results as they grow, without reading them all again after each trial."""

    def __init__(self, run_results: RunResults) -> None:
        settings = run_results.record.settings
        self._candidates = [_Candidate(run_results, arm) for arm in run_results.candidates if settings.early_stop]

    def stop(self) -> Stop | None:
        """The reason to stop, once every candidate has a safe verdict or is within the margins."""
        undecided = [each for each in self._candidates if not each.has_a_verdict(len(self._candidates))]
        if not (self._candidates and all(each.is_within_the_margins() for each in undecided)):
            return None
        return Stop("settled", "The gap is within what the gates allow." if undecided else "The verdict is safe.")


class _Candidate:
    def __init__(self, run_results: RunResults, arm: str) -> None:
        settings = run_results.record.settings
        metric = metric_named(settings.metric, settings)
        self._method, self._evidence = metric.method, metric.method.evidence()
        self._looks = Looks(run_results, arm, metric)
        self._margins = [
            (Looks(run_results, arm, grade), grade.method, Closeness(margin))
            for name, margin in margins_of(settings).items()
            for grade in [metric_named(name, settings)]
        ]

    def has_a_verdict(self, rivals: int) -> bool:
        for look in self._looks.new():
            self._evidence.add(*self._method.differences(look))
        return self._evidence.settled(rivals)

    def is_within_the_margins(self) -> bool:
        for looks, method, closeness in self._margins:
            for look in looks.new():
                closeness.add(*method.differences(look))
        return bool(self._margins) and all(closeness.settled for *_, closeness in self._margins)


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
