"""Whether a plan is large enough for any verdict, and how small a gap it can resolve."""

from msgspec import Struct

from armrunner.analysis.coupling import forks_at_once
from armrunner.analysis.metrics import GRADES, metric_named
from armrunner.analysis.resolution import repeats_for
from armrunner.analysis.results import RunResults
from armrunner.report.formatting import plural
from armrunner.stats.power import fewest_differing, resolvable_gap
from armrunner.store.record import RunRecord

_BLOCKS_ADVISED = 40
"""The fewest blocks that can give a verdict need a clean sweep, so more are advised."""
ASSUMED_FORKING = 0.1
"""No plan can know how many blocks will fork. This share serves as an example."""


class Reach(Struct, frozen=True):
    """What the plan can show of one candidate."""

    arm: str
    graded_tasks: int
    """The tasks on which its passes are compared with the baseline's."""
    tasks: int
    """Those on which the metric is."""
    units: int
    """Those tasks, or their blocks where the scope is `these`."""
    fewest_units: int
    """How many must differ for a verdict."""
    resolvable_gap: float | None
    """In pass rate, under the assumed noise, if every block forks."""
    coupled_gap: float | None
    """The same if only `ASSUMED_FORKING` of them do. None where that cannot be, or so few cannot give a verdict."""
    forks_at_once: list[str]
    """Why its first request differs from the baseline's, if it does."""

    @property
    def can_give_a_verdict(self) -> bool:
        return self.units >= self.fewest_units


def reaches(record: RunRecord) -> list[Reach]:
    """One for each candidate, the least first. A shard speaks for its whole run."""
    run_results, settings = RunResults(record, []), record.settings
    metric, rivals = metric_named(settings.metric, settings), len(run_results.candidates)
    # What rarely ties is held to the same 4% as the final test after early looks.
    partial_scores = metric.name == "score" and any(len(task.subjects) > 1 for task in record.tasks)
    strict = settings.early_stop or partial_scores or metric.name not in GRADES
    fewest = fewest_differing(comparisons=rivals or 1, sequential=strict)
    units_a_task, repeats = (settings.repeat, 1) if metric.method.by_block else (1, settings.repeat)
    found = []
    for arm in run_results.candidates:
        graded = run_results.compared_tasks((arm, run_results.baselines[arm]))
        tasks = sum(map(metric.applies_to, graded))
        size, causes = len(graded) * units_a_task, forks_at_once(record, arm, run_results.baselines[arm])
        gap, coupled_gap = (
            resolvable_gap(size, repeats, forking=forking, comparisons=rivals, sequential=settings.early_stop)
            for forking in (1.0, ASSUMED_FORKING)
        )
        if causes or not settings.is_coupled or (coupled_gap or 1) > ASSUMED_FORKING:  # a gap needs as many forks
            coupled_gap = None
        found.append(Reach(arm, len(graded), tasks, tasks * units_a_task, fewest, gap, coupled_gap, causes))
    return sorted(found, key=lambda reach: reach.units)


def out_of_reach(record: RunRecord) -> list[str]:
    """A warning for each candidate that no results could give a verdict on, with what would."""
    run_results = RunResults(record, [])
    if record.diagnostic:
        return []
    # A script gives no verdict at any size, but it must still have something to compare.
    short = [each for each in reaches(record) if not (each.tasks if run_results.scripted else each.can_give_a_verdict)]
    return [f"Warning: {_why(each, record, run_results.baselines[each.arm])}" for each in short]


def _why(reach: Reach, record: RunRecord, baseline: str) -> str:
    settings = record.settings
    if not reach.graded_tasks:
        return (
            f"this run cannot compare {reach.arm} with {baseline}, as every expectation is about a tool or a skill "
            "that one of them is declared without. Add an expectation on the outcome, or compare two versions."
        )
    lead = f"this run cannot reach any verdict on {reach.arm}"
    if not reach.tasks:
        return f"{lead} in {settings.metric}, as every task has a stop_after. Add tasks without, or use --metric pass."
    needed = f"a verdict takes at least {reach.fewest_units} on which the arms differ"
    least, advised = (repeats_for(blocks, reach.tasks) for blocks in (reach.fewest_units, _BLOCKS_ADVISED))
    repeat = f"--repeat {max(least, advised, settings.repeat)} (at the very least {least})"
    if settings.scope == "these":
        return f"{lead}: it compares {plural(reach.units, 'block')}, and {needed}. Use {repeat}."
    return (
        f"{lead}: it compares {plural(reach.tasks, 'task')}, and {needed}. Add at least "
        f"{plural(reach.fewest_units - reach.tasks, 'task')}, or, for a verdict on these tasks only, start a run with "
        f"--scope these {repeat}."
    )
