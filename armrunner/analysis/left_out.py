"""Grading a trial again without the expectations that an arm was never meant to meet."""

from collections.abc import Iterable

from msgspec.structs import replace

from armrunner.grading.scores import ExpectationResult, Kind, score_of
from armrunner.store.failures import rules_for, status_of
from armrunner.store.record import RunRecord, TaskInfo
from armrunner.store.result import Result

Subjects = frozenset[str]
_FAILURE_BY_KIND: dict[Kind, str] = {"files": "mismatch", "answer": "mismatch", "check": "check-failed"}


def subjects_left_out(record: RunRecord, arms: Iterable[str]) -> Subjects:
    """The subjects that any of the arms is declared without."""
    return frozenset(subject for arm in arms for subject in record.declared_without.get(arm, ()))


def has_nothing_left(task: TaskInfo, subjects: Subjects) -> bool:
    """Whether every expectation is left out. The task says so, as a crashed trial lists none."""
    return bool(task.subjects) and subjects.issuperset(task.subjects)


def without(result: Result, subjects: Subjects) -> Result:
    """The trial as its other expectations grade it. A timeout or a crash stays what it is."""
    kept = [each for each in result.expectations if each.subject not in subjects]
    if len(kept) == len(result.expectations):
        return result
    if not (result.passed or rules_for(result.failure).wrong_work):
        return replace(result, expectations=kept)
    unmet = next((each for each in kept if not each.met), None)
    failure = _FAILURE_BY_KIND.get(unmet.kind, "unmet") if unmet else None
    return replace(
        result,
        expectations=kept,
        score=score_of(kept),
        status=status_of(failure),
        passed=not unmet,
        first_pass=result.first_pass or (not unmet and _met_at_once(result, kept)),
        eof_pass=result.eof_pass or not unmet,
        failure=failure,
        detail=unmet.detail if unmet else "It met every expectation that is compared.",
    )


def _met_at_once(result: Result, kept: list[ExpectationResult]) -> bool:
    """Whether any recovery was only for what is left out."""
    if result.recovery_cut_off:
        return False
    if len(result.graded_rounds) <= 1:
        return True
    first = result.graded_rounds[0]
    return first.failure == "unmet" and all(first.met.get(each.name, True) for each in kept)
