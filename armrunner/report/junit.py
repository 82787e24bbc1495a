"""JUnit XML: a suite for each arm with a case for each trial, and a suite for the gates."""

from typing import Literal, NamedTuple

from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.left_out import Subjects, subjects_left_out, without
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import Summary
from armrunner.errors import UsageError
from armrunner.report.templating import render
from armrunner.store.result import Key, Result

_ROUNDING = 1e-9


class Case(NamedTuple):
    task: str
    attempt: int
    result: Result | None
    tag: Literal["failure", "error", "skipped"] | None
    excuse: str = ""
    """Why the case is skipped."""


def to_junit(run_results: RunResults, summary: Summary) -> str:
    return _document(run_results, summary, _cases(run_results), [])


def to_junit_regressions(run_results: RunResults, summary: Summary) -> str:
    """JUnit XML in which only regressions are red.

    Those are trials that a candidate fails and the baseline passes, on a task that the candidate loses. Where the
    metric is the score, a trial that scores below the baseline's is one too.
    """
    if not summary.comparisons:
        raise UsageError("A regression is against a baseline, and this run has one arm. Use --format junit.")
    candidates = [each for each in summary.comparisons if each.candidate]
    lost = {(each.arm, task) for each in candidates for task in _losses(each)}

    def excused(arm: str, case: Case) -> Case:
        if case.tag in ("failure", "error") and (excuse := _excuse(run_results, (arm, case.task, case.attempt), lost)):
            return case._replace(tag="skipped", excuse=excuse)
        return case

    cases = {arm: [excused(arm, case) for case in cases] for arm, cases in _cases(run_results).items()}
    # With everything skipped, a run that measured nothing would be green.
    unmeasured = [each.arm for each in candidates if each.nothing_measured or not each.basis]
    return _document(run_results, summary, cases, unmeasured)


def _document(run_results: RunResults, summary: Summary, cases: dict[str, list[Case]], unmeasured: list[str]) -> str:
    record = run_results.record
    # Where a trial only passes or fails, its case needs no properties.
    detailed = summary.shows_score or record.settings.metrics or any(task.subjects for task in record.tasks)
    return render("junit.xml", summary=summary, cases=cases, unmeasured=unmeasured, detailed=detailed)


def _losses(comparison: Comparison) -> list[str]:
    by_score = comparison.score.losses if comparison.metric == "score" and comparison.score else []
    return [*comparison.losses, *by_score]


def _cases(run_results: RunResults) -> dict[str, list[Case]]:
    planned = {(block.task, block.attempt) for block in run_results.record.planned_blocks()}
    return {
        arm: [
            _case(
                task.id,
                attempt,
                run_results.latest.get((arm, task.id, attempt)),
                subjects_left_out(run_results.record, [arm]),
            )
            for task in run_results.record.tasks
            for attempt in run_results.attempts
            if (task.id, attempt) in planned
        ]
        for arm in run_results.arms
    }


def _case(task: str, attempt: int, result: Result | None, lacking: Subjects) -> Case:
    if not result:
        return Case(task, attempt, None, "skipped", "not run")
    if not result.passed and without(result, lacking).passed:
        return Case(task, attempt, result, "skipped", "misses only what the arm is declared without")
    return Case(task, attempt, result, None if result.passed else "failure" if result.is_scored else "error")


def _excuse(run_results: RunResults, key: Key, lost: set[tuple[str, str]]) -> str | None:
    """Why a trial that did not pass is no regression. None if it is one."""
    if not run_results.latest[key].is_scored:
        return "an error, not scored"
    if key[0] not in run_results.candidates:
        return "fails, but is no candidate"
    if not (match := run_results.match(*key)):
        return "fails, with no trial of the baseline to compare"
    ours, theirs = match
    if ours.passed:
        return "misses only what is left out of the comparison"
    scored_lower = run_results.record.settings.metric == "score" and (ours.score or 0) < (theirs.score or 0) - _ROUNDING
    if not (theirs.passed or scored_lower):
        return "the baseline fails too"
    return None if key[:2] in lost else "fails, but passes this task as often as the baseline"
