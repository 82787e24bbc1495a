"""Testing one metric, for each arm of a group that shares one risk of a false verdict."""

from statistics import fmean
from typing import NamedTuple

from armrunner.analysis.coupling import is_unforked
from armrunner.analysis.gate_rules import margins_of
from armrunner.analysis.looks import Looks
from armrunner.analysis.metrics import GRADES, Metric, metric_named
from armrunner.analysis.results import Match, RunResults
from armrunner.stats.samples import Amounts, Blocks
from armrunner.stats.verdict import Judgement, Observed, judge


class Judged(NamedTuple):
    """One arm against the baseline in one metric."""

    metric: Metric
    judgement: Judgement
    by_task: dict[str, list[Amounts]]
    basis: list[Blocks]
    """The blocks that the judgement's difference rests on, by task."""
    first_attempts: bool
    """Those are only the ones that the early stop looked at."""
    rivals: int
    """How many arms share the risk."""
    sequential: bool
    forking: float
    """The share of the blocks that forked, or were never coupled."""

    @property
    def blocks(self) -> int:
        return sum(map(len, self.basis))

    @property
    def means(self) -> Amounts:
        """The arm's mean and the baseline's over the basis, if there is one. Every task weighs the same."""
        ours, theirs = (fmean(fmean(block[side] for block in blocks) for blocks in self.basis) for side in (0, 1))
        return ours, theirs


def judge_group(run_results: RunResults, matched: dict[str, dict[str, list[Match]]], name: str) -> dict[str, Judged]:
    """Each arm's judgement in the named metric, from its matches by task."""
    settings = run_results.record.settings
    metric = metric_named(name, settings)
    # Passes and scores move together, so a stop on one would bias a plain test of the other.
    sequential = settings.early_stop and (name == settings.metric or {name, settings.metric}.issubset(GRADES))
    # A run that may stop early gets its final test only at the planned end.
    cut_short = sequential and len(run_results.latest) < run_results.record.planned_trials
    amounts = {
        arm: {task: found for task, matches in by_task.items() if (found := metric.amounts(matches))}
        for arm, by_task in matched.items()
    }
    forking = {arm: _forking(by_task) for arm, by_task in matched.items()}
    observed = [
        Observed(list(by_task.values()), Looks(run_results, arm, metric).all() if sequential else [], forking[arm] < 1)
        for arm, by_task in amounts.items()
    ]
    stop, is_watched = run_results.record.stop, name == settings.metric and list(matched) == run_results.candidates
    by_choice = is_watched and stop is not None and stop.reason == "settled"
    method = metric.method._replace(margin=margins_of(settings).get(name))
    judgements = judge(observed, method, sequential=sequential, cut_short=cut_short, by_choice=by_choice)
    judged = {}
    for arm, seen, judgement in zip(amounts, observed, judgements, strict=True):
        first_attempts = bool(judgement.stopped_at or cut_short) and not metric.method.by_block
        basis = list(seen.looks if first_attempts else seen.tasks)
        judged[arm] = Judged(
            metric, judgement, amounts[arm], basis, first_attempts, len(matched), sequential, forking[arm]
        )
    return judged


def _forking(by_task: dict[str, list[Match]]) -> float:
    return fmean([not is_unforked(match) for matches in by_task.values() for match in matches] or [1])
