"""The tasks on which a candidate and its baseline came out differently, the most telling first."""

from collections.abc import Iterator
from typing import NamedTuple

from armrunner.analysis.metrics import GRADES, Metric, metric_named
from armrunner.analysis.results import Match, RunResults
from armrunner.analysis.tasks import Tally
from armrunner.stats.samples import difference_of
from armrunner.store.failures import rules_for


class Disagreement(NamedTuple):
    task: str
    arm: str
    baseline: str
    gap: float
    """The arm's lead in passes, or in the score where that is the metric. It is negative for a loss."""
    steady: bool
    """Neither of the two disagrees with itself."""
    tallies: tuple[Tally, Tally]
    """The arm's and the baseline's, over the attempts that were scored for both."""
    example: Match
    """The attempt that shows the gap best."""

    @property
    def cause(self) -> str:
        """What went wrong for the side that lost the example, and not for the other."""
        lost, won = self.example if self.gap < 0 else reversed(self.example)
        met = {each.name for each in won.expectations if each.met}
        missed = [each for each in lost.expectations if not each.met and each.name in met]
        if not (missed and rules_for(lost.failure).wrong_work):
            return lost.detail
        first, others = missed[0], len(missed) - 1
        # A judge's reason makes no sense without the statement that it decided.
        said = f"Not met: {first.name} {first.detail}" if first.kind == "judge" else first.detail
        return f"{said} It missed {others} more that the other met." if others else said


def disagreements_with_baselines(run_results: RunResults) -> list[Disagreement]:
    """What happens every time comes first, then losses before wins, then the larger gap."""
    found = [each for arm in run_results.candidates for each in _of_candidate(run_results, arm)]
    places = {task.id: place for place, task in enumerate(run_results.record.tasks)}
    return sorted(found, key=lambda each: (not each.steady, each.gap > 0, -abs(each.gap), places[each.task]))


def _of_candidate(run_results: RunResults, arm: str) -> Iterator[Disagreement]:
    settings = run_results.record.settings
    grades = [metric_named(name, settings) for name in dict.fromkeys([settings.metric, "pass"]) if name in GRADES]
    for task, matches in run_results.matches(arm).items():
        if grade := next((grade for grade in grades if _gap(grade, matches)), None):
            gap, sides = _gap(grade, matches), [list(side) for side in zip(*matches, strict=True)]
            yield Disagreement(
                task=task,
                arm=arm,
                baseline=run_results.baselines[arm],
                gap=gap,
                steady=all(len(set(map(each.measure, side))) == 1 for side in sides for each in grades),
                tallies=(Tally.of(sides[0]), Tally.of(sides[1])),
                example=max(matches, key=lambda match: gap * _gap(grade, [match])),
            )


def _gap(grade: Metric, matches: list[Match]) -> float:
    return difference_of(grade.amounts(matches), "share")
