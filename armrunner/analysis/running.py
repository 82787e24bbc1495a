"""Each candidate against its baseline while a run goes on, without reading all results again after each trial."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

from armrunner.analysis.metrics import metric_named
from armrunner.analysis.results import RunResults
from armrunner.stats.samples import Amounts
from armrunner.store.result import Result


class Standing(NamedTuple):
    """The two sides' amounts in the run's metric, summed over tasks of each task's mean."""

    tasks: int = 0
    blocks: int = 0
    arm_total: float = 0
    baseline_total: float = 0

    def changed_by(self, blocks: list[Amounts], sign: int) -> "Standing":
        """The standing with one task's blocks added, or with a `sign` of -1 taken away."""
        if not blocks:
            return self
        ours, theirs = (sign * fmean(side) for side in zip(*blocks, strict=True))
        counts = self.tasks + sign, self.blocks + sign * len(blocks)
        return Standing(*counts, self.arm_total + ours, self.baseline_total + theirs)


class RunningDifferences:
    def __init__(self, run_results: RunResults) -> None:
        self._run_results = run_results
        self._amounts: dict[tuple[str, str], dict[int, Amounts]] = defaultdict(dict)
        self.metric = metric_named(run_results.record.settings.metric, run_results.record.settings)
        self.standings = dict.fromkeys(run_results.candidates, Standing())
        for result in run_results.latest.values():
            self.take_in(result)

    def take_in(self, result: Result) -> None:
        """Count the block of a result that the run's results hold by now. It may replace an earlier try."""
        for arm, standing in self.standings.items():
            if result.arm not in (arm, self._run_results.baselines[arm]):
                continue
            by_attempt = self._amounts[arm, result.task]
            without = standing.changed_by(list(by_attempt.values()), -1)
            by_attempt.pop(result.attempt, None)
            match = self._run_results.match(arm, result.task, result.attempt)
            for amounts in self.metric.amounts([match] if match else []):
                by_attempt[result.attempt] = amounts
            self.standings[arm] = without.changed_by(list(by_attempt.values()), 1)
