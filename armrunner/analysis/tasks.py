"""The results task by task and family by family."""

from itertools import combinations
from typing import NamedTuple

from msgspec import Struct

from armrunner.analysis.arms import mean_of
from armrunner.analysis.metrics import GRADES, Metric, metric_named
from armrunner.analysis.results import RunResults
from armrunner.events.tool_names import is_edit_tool
from armrunner.stats.samples import difference_of
from armrunner.store.result import Result


class TrialRef(Struct, frozen=True):
    """A trial as a summary lists it."""

    arm: str
    task: str
    attempt: int
    status: str
    failure: str | None
    detail: str
    trace: str

    @classmethod
    def of(cls, result: Result) -> "TrialRef":
        return cls(*result.key, result.status, result.failure, result.detail, result.trace)


class Tally(Struct, frozen=True):
    passed: int
    scored: int

    @classmethod
    def of(cls, scored: list[Result]) -> "Tally":
        return cls(sum(result.passed for result in scored), len(scored))


class TaskOutcome(Struct, frozen=True):
    task: str
    family: str
    steady: bool
    """No arm disagrees with itself."""
    arms: dict[str, Tally]
    trials: list[TrialRef]


class Family(Struct, frozen=True):
    name: str
    arms: dict[str, Tally]


class Cell(Struct, frozen=True):
    """One arm's means on one task, over its scored repeats."""

    task: str
    arm: str
    tally: Tally
    files_matched: float | None
    files_graded: float | None
    seconds: float | None
    output_tokens: float | None
    model_calls: float | None
    edit_calls: float | None
    edit_errors: float | None


class TaskOutcomes(NamedTuple):
    """The tasks with a fail. Two arms are compared only on the attempts that were scored for both."""

    disagreements: list[TaskOutcome]
    """In passes, or in the score where that is the metric."""
    shared_fails: list[TaskOutcome]
    unpaired_fails: list[TaskOutcome]
    """Tasks whose every fail is in a block in which some arm was not scored."""


def task_outcomes(run_results: RunResults) -> TaskOutcomes:
    """With several models, a task has an outcome for each: that arms on different models differ is no finding."""
    found = TaskOutcomes([], [], [])
    for part in run_results.by_model():
        _add_outcomes(found, part)
    found.disagreements.sort(key=lambda outcome: not outcome.steady)
    return found


def _add_outcomes(found: TaskOutcomes, run_results: RunResults) -> None:
    shown = run_results.as_compared()
    settings = run_results.record.settings
    grades = [metric_named(name, settings) for name in GRADES if name in ("pass", settings.metric)]
    for task in run_results.record.tasks:
        scored = {arm: shown.scored(arm, task.id) for arm in run_results.arms}
        if all(result.passed for results in scored.values() for result in results):
            continue
        tallies = {arm: Tally.of(results) for arm, results in scored.items()}
        steady = all(len(set(map(grade.measure, results))) < 2 for results in scored.values() for grade in grades)
        trials = [TrialRef.of(result) for arm in run_results.arms for result in shown.trials(arm, task.id)]
        outcome = TaskOutcome(task.id, task.family, steady, tallies, trials)
        # An arm that ran the task, and has nothing in it to be compared on, is not one that a block lacks.
        arms = [arm for arm in scored if shown.trials(arm, task.id) or not run_results.trials(arm, task.id)]
        passes = [{result.attempt: result.passed for result in scored[arm]} for arm in arms]
        common = set(passes[0]).intersection(*passes)
        if any(_differ(run_results, task.id, pair, grades) for pair in combinations(arms, 2)):
            found.disagreements.append(outcome)
        elif all(each[attempt] for each in passes for attempt in common):
            found.unpaired_fails.append(outcome)
        else:
            found.shared_fails.append(outcome)


def _differ(run_results: RunResults, task: str, sides: tuple[str, str], grades: list[Metric]) -> bool:
    """Whether one of two arms leads the other over their common attempts."""
    matches = [match for n in run_results.attempts if (match := run_results.match(sides[0], task, n, sides[1]))]
    return bool(matches) and any(difference_of(grade.amounts(matches), "share") for grade in grades)


def families(run_results: RunResults) -> list[Family]:
    members: dict[str, list[str]] = {}
    for task in run_results.record.tasks:
        members.setdefault(task.family, []).append(task.id)
    return [
        Family(
            name,
            {arm: Tally.of([r for task in tasks for r in run_results.scored(arm, task)]) for arm in run_results.arms},
        )
        for name, tasks in members.items()
    ]


def cells(run_results: RunResults) -> list[Cell]:
    return [
        Cell(
            task=task.id,
            arm=arm,
            tally=Tally.of(results),
            files_matched=mean_of(result.files_matched for result in results),
            files_graded=mean_of(result.files_graded for result in results),
            seconds=mean_of(result.seconds for result in results),
            output_tokens=mean_of(result.tokens.output for result in results),
            model_calls=mean_of(result.model_calls or None for result in results),
            edit_calls=mean_of(_edits(result.tool_calls) for result in results if result.reported_events),
            edit_errors=mean_of(_edits(result.tool_errors) for result in results if result.reported_events),
        )
        for task in run_results.record.tasks
        for arm in run_results.arms
        if (results := run_results.scored(arm, task.id))
    ]


def _edits(counts: dict[str, int]) -> int:
    return sum(number for name, number in counts.items() if is_edit_tool(name))
