"""`tasks check`: proof, with no agent, that a task can be passed and is not passed already."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from armrunner.commands.check_statements import try_empty_answers
from armrunner.commands.offline_grader import OfflineGrader, offline_grader
from armrunner.errors import Announce
from armrunner.files.tree import Changes
from armrunner.grading.check_lint import line_with_ignored_failure
from armrunner.grading.command import NOTHING_TO_RUN
from armrunner.grading.grade import Grade
from armrunner.grading.reference import check_reads, needs_an_agent, with_known_solution
from armrunner.planning.tasks import load_tasks
from armrunner.processes.setup_command import SetupError
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.tasks.catalog import TaskRef
from armrunner.tasks.task import Task
from armrunner.tasks.workspace import EndState

_MOST_TRIES = 5
_SECONDS_FOR_TRIES = 2
"""A check is tried twice however slow it is, and again while it has taken less than this."""


class _UnsteadyError(Exception):
    pass


class TaskCheck(NamedTuple):
    sound: bool
    remark: str


def check_tasks(
    task_refs: list[TaskRef], project: Project, settings: Settings, announce: Announce, *, ask_judge: bool = False
) -> Iterator[tuple[str, TaskCheck]]:
    """Yield each task's id and verdict, as soon as it is known."""
    tasks = load_tasks(task_refs, project).tasks
    tried = try_empty_answers(tasks, project, settings, announce) if ask_judge else {}
    with offline_grader(project, settings, tasks, announce) as grader:
        for task in tasks.values():
            try:
                found = _check_task(task, grader)
                yield task.id, _with_empty_answer(found, tried[task.id]) if task.id in tried else found
            except (SetupError, _UnsteadyError) as error:
                yield task.id, TaskCheck(False, str(error))


def _with_empty_answer(found: TaskCheck, flaws: list[str]) -> TaskCheck:
    if flaws:
        return TaskCheck(False, " ".join(flaws if found.sound else [found.remark, *flaws]))
    return TaskCheck(True, f"{found.remark}; an empty answer meets none of its statements") if found.sound else found


def _check_task(task: Task, grader: OfflineGrader) -> TaskCheck:
    if task.check and (line := line_with_ignored_failure(task.check.command)):
        return TaskCheck(
            False,
            f"only its check's last line counts, so a failure of `{line}` is lost. Start the check with `set -e`.",
        )
    provable, unproven = _provable_part(task)
    if task.check and not provable.check and (cause := _why_the_check_cannot_run(task, grader)):
        return TaskCheck(False, f"its check cannot run: {cause}")
    if not provable.can_be_graded:
        return TaskCheck(True, "it is well-formed, and only an agent's run can try its expectations")
    found = _check_provable(provable, grader, is_whole=not unproven)
    return (
        TaskCheck(True, f"{found.remark}; only an agent's run can try the rest") if found.sound and unproven else found
    )


def _why_the_check_cannot_run(task: Task, grader: OfflineGrader) -> str | None:
    """For a check that only a trial can pass. What it cannot find counts even if it passes, as after a `!`."""
    graded = grader.grade(replace(task, expect=[]), EndState(task.reference or {}), task.known_answer or "")
    found = graded.findings["check"]
    missing = next(filter(NOTHING_TO_RUN.match, (found.output or "").splitlines()), None)
    return missing or (found.fault if found.cannot_run else None)


def _provable_part(task: Task) -> tuple[Task, bool]:
    """The task with only the graders that a known solution can meet, and whether it has others."""
    with_files = task.reference is not None
    expect = [expected for expected in task.expect if with_files and expected.file and not expected.turn]
    provable = replace(task, expect=expect, check=None if needs_an_agent(task) else task.check)
    return provable, provable != task


def _check_provable(task: Task, grader: OfflineGrader, *, is_whole: bool) -> TaskCheck:
    untouched = _steady_grade(task, grader, "the untouched workspace", {}, "")
    if untouched.broken:
        return TaskCheck(False, f"the untouched workspace gets no grade. {untouched.detail}")
    if task.noop and untouched.failure and not task.answer:
        return TaskCheck(False, f"it is marked as a no-op, but the untouched workspace fails. {untouched.detail}")
    if not untouched.failure and not task.noop and is_whole:
        return TaskCheck(False, "the untouched workspace passes. If that is meant, set noop = true in task.toml.")
    solvable = with_known_solution(task)
    if task.harbor and not solvable:
        return TaskCheck(False, "it has no solution/solve.sh to prove it can be passed. Add one.")
    task = solvable or task
    if task.reference is None and task.check and not check_reads(task, "ARMRUNNER_ANSWER"):
        return TaskCheck(False, "it has no reference to prove it can be passed. Add the changed files in reference/.")
    if task.answer and task.known_answer is None:
        return TaskCheck(False, "it has no answer to prove it can be passed. Set reference_answer in task.toml.")
    solved = _steady_grade(task, grader, "the reference", task.reference or {}, task.known_answer or "")
    if solved.failure:
        return TaskCheck(False, f"the reference fails. {solved.detail}")
    if task.drift and grader.grade(task, EndState(task.drift.reference), task.known_answer or "", drifted=True).failure:
        return TaskCheck(False, "the solution that keeps the change behind the agent's back fails.")
    if task.noop:
        return TaskCheck(True, "a no-op: the untouched workspace passes")
    return TaskCheck(True, f"the reference passes{', the untouched workspace fails' if untouched.failure else ''}")


def _steady_grade(task: Task, grader: OfflineGrader, subject: str, changes: Changes, message: str) -> Grade:
    """The grade of these changes. A check is run several times, and raises _UnsteadyError if it varies."""
    deadline = time.monotonic() + _SECONDS_FOR_TRIES
    first = grader.grade(task, EndState(changes), message)
    for _ in range(_MOST_TRIES - 1 if task.check else 0):
        faults = [each.fault_of("check") for each in (first, grader.grade(task, EndState(changes), message))]
        if any(faults) and not all(faults):
            fault = next(filter(None, faults))
            raise _UnsteadyError(f"its check varies between tries: {subject} both passed and failed it. {fault}")
        if time.monotonic() > deadline:
            break
    return first
