"""What the page's script is given of every task: its marks, its reasons and its place among the disagreements."""

from collections.abc import Iterator
from typing import Any

from armrunner.analysis.summary import Summary
from armrunner.analysis.tasks import TaskOutcome
from armrunner.analysis.trace_insights import failure_kind
from armrunner.report.formatting import printable
from armrunner.report.page.data import abridged
from armrunner.report.traces.blocks import BlockReader
from armrunner.store.result import Result


def disagreement_ranks(summary: Summary) -> dict[str, int]:
    """Each disagreeing task's place. Those that happen every time lead, and among equals those of a candidate."""
    pairs = [(each.arm, each.baseline) for each in summary.comparisons if each.candidate]

    def order(outcome: TaskOutcome) -> tuple[bool, bool]:
        return not outcome.steady, all(outcome.arms.get(arm) == outcome.arms.get(baseline) for arm, baseline in pairs)

    tasks = dict.fromkeys(outcome.task for outcome in sorted(summary.disagreements, key=order))
    return {task: rank for rank, task in enumerate(tasks)}


def grid_of(reader: BlockReader, summary: Summary) -> dict[str, Any]:
    """The tasks, and the reasons that they refer to by number, as many tasks fail in the same words."""
    run_results, ranks = reader.run_results, disagreement_ranks(summary)
    repeated = {
        outcome.task
        for outcome in summary.disagreements
        if outcome.steady and all(tally.scored > 1 for tally in outcome.arms.values())
    }
    candidates_first = sorted(enumerate(reader.arms), key=lambda arm: arm[1] not in run_results.candidates)
    numbers: dict[str, int] = {}
    tasks = []
    for task in run_results.record.tasks:
        arms_by_reason: dict[int, set[int]] = {}
        for column, arm in candidates_first:
            for reason in (each for result in run_results.trials(arm, task.id) for each in _reasons(result)):
                arms_by_reason.setdefault(numbers.setdefault(reason, len(numbers)), set()).add(column)
        trials = ([run_results.latest.get((arm, task.id, n)) for n in run_results.attempts] for arm in reader.arms)
        tasks.append(
            {
                "id": printable(task.id),
                "family": printable(task.family),
                "rank": ranks.get(task.id),
                "everyTime": task.id in repeated,
                "marks": ["".join(result.status[0] if result else "-" for result in results) for results in trials],
                "opensAt": reader.most_interesting_attempt(task.id),
                "why": [(number, sorted(arms)) for number, arms in arms_by_reason.items()],
            }
        )
    return {"tasks": tasks, "reasons": list(map(abridged, numbers))}


def _reasons(result: Result) -> Iterator[str]:
    """Its detail, and then whatever else was wrong."""
    if not result.failure:
        return
    lead = f"{failure_kind(result)}: "
    yield lead + result.detail.removeprefix(lead).rstrip("\n")
    yield from (difference for difference in result.diffs if difference.lower() not in result.detail.lower())
    for each in result.expectations:
        if not each.met and each.detail not in result.detail:
            yield f"{each.name}: {each.detail}"
