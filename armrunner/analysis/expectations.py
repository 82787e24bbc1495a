"""The results expectation by expectation: where the arms disagree, and what was left out of comparisons."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from msgspec import Struct

from armrunner.analysis.results import RunResults
from armrunner.grading.scores import BUILT_IN_KINDS, ExpectationResult, Kind
from armrunner.store.record import TaskInfo

_ROUNDING = 1e-9


class Graded(NamedTuple):
    """One expectation of one task, as each arm's scored trials did on it. A timeout or a crash may have no grade."""

    task: TaskInfo
    first: ExpectationResult
    """Any one of the grades, for the name, the kind and the subject."""
    by_arm: dict[str, dict[int, ExpectationResult]]
    """By arm and attempt."""
    lacking: list[str]
    """The arms that are declared without its subject."""
    is_alone: bool
    """The task has no other."""

    @property
    def compared(self) -> dict[str, dict[int, ExpectationResult]]:
        return {arm: grades for arm, grades in self.by_arm.items() if arm not in self.lacking}


class ExpectationTally(Struct, frozen=True):
    met: int
    graded: int
    evidence: str
    """From one attempt: the first on which the arms disagree, or else the first."""
    attempt: int
    trace: str


class ExpectationOutcome(Struct, frozen=True):
    task: str
    name: str
    kind: Kind
    subject: str | None
    arms: dict[str, ExpectationTally]
    """Only the arms that have a grade for it."""
    declared_without: list[str]


def graded_expectations(run_results: RunResults) -> Iterator[Graded]:
    declared = run_results.record.declared_without
    for task in run_results.record.tasks:
        by_name: dict[str, dict[str, dict[int, ExpectationResult]]] = {}
        first: dict[str, ExpectationResult] = {}
        for arm in run_results.arms:
            for result in run_results.scored(arm, task.id):
                for each in result.expectations:
                    first.setdefault(each.name, each)
                    by_name.setdefault(each.name, {}).setdefault(arm, {})[result.attempt] = each
        for name, by_arm in by_name.items():
            lacking = [arm for arm in run_results.arms if first[name].subject in declared.get(arm, ())]
            yield Graded(task, first[name], by_arm, lacking, is_alone=len(by_name) == 1)


def disputed_expectations(run_results: RunResults, graded: list[Graded]) -> list[ExpectationOutcome]:
    """Those on which two arms differ, over the attempts graded for both."""
    return [
        _outcome(run_results, each, attempt)
        for each in graded
        if not _says_no_more_than_its_task(each) and (attempt := _disputed_attempt(each))
    ]


def left_out_expectations(run_results: RunResults, graded: list[Graded]) -> list[ExpectationOutcome]:
    return [_outcome(run_results, each, None) for each in graded if each.lacking]


def _says_no_more_than_its_task(graded: Graded) -> bool:
    partial = any(each.partial for grades in graded.by_arm.values() for each in grades.values())
    return graded.is_alone and graded.first.kind in BUILT_IN_KINDS and not partial


def _disputed_attempt(graded: Graded) -> int | None:
    """The first attempt that shows one arm's lead over another. None if no arm leads."""
    for ours, theirs in combinations(graded.compared.values(), 2):
        leads = {attempt: _credit(ours[attempt]) - _credit(theirs[attempt]) for attempt in ours if attempt in theirs}
        if abs(total := sum(leads.values())) > _ROUNDING:
            return next(attempt for attempt, lead in leads.items() if lead * total > 0)
    return None


def _credit(grade: ExpectationResult) -> float:
    return 1 if grade.met else grade.partial


def _outcome(run_results: RunResults, graded: Graded, shown: int | None) -> ExpectationOutcome:
    tallies = {}
    for arm, grades in graded.by_arm.items():
        attempt = shown if shown in grades else min(grades)
        trace = run_results.latest[arm, graded.task.id, attempt].trace
        met = sum(each.met for each in grades.values())
        tallies[arm] = ExpectationTally(met, len(grades), grades[attempt].detail, attempt, trace)
    first = graded.first
    return ExpectationOutcome(graded.task.id, first.name, first.kind, first.subject, tallies, graded.lacking)
