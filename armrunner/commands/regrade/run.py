"""Grading a run's saved trials again."""

from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from armrunner.commands.offline_grader import offline_grader
from armrunner.commands.regrade.judging import judged, keep_open_questions, with_judge
from armrunner.commands.regrade.trial import TrialRegrader
from armrunner.errors import Announce, UsageError
from armrunner.planning.expectations import with_expectations_checked
from armrunner.planning.tasks import tasks_as_they_are_now
from armrunner.report.publish import Report
from armrunner.settings.flags import Flags
from armrunner.settings.project import Project
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord, TaskInfo
from armrunner.store.result import Result
from armrunner.store.runs import find_run
from armrunner.tasks.task import Task

_MOST_NAMED = 5


def regrade_run(run: str | None, project: Project, announce: Announce, judge_flags: Flags | None = None) -> Report:
    """Grade the trials again. `judge_flags` give the run another judge, from now on."""
    folder = find_run(run, project)
    with folder.owned():
        record, lines, project = read_run(folder, project)
        frozen = folder.read_tasks()
        tasks = _current_tasks(record, frozen, project)
        record = with_expectations_checked(record, tasks.values())
        earlier_judge, record = record.judge, with_judge(record, judge_flags or {}, tasks, project)
        has_new_judge = bool(earlier_judge and record.judge and not record.judge.rules_like(earlier_judge))
        latest = {line.key: line for line in lines}
        with offline_grader(project, record.settings, tasks, announce, record.judge) as grader:
            regraders = {
                name: TrialRegrader(frozen[name], task, folder, record, grader, has_new_judge)
                for name, task in tasks.items()
            }
            graded = [regraders[line.task].regraded(line) if latest[line.key] is line else line for line in lines]
        regraded = judged(graded, folder, record, project, announce)
        if has_new_judge:
            record = _with_change_of_judge(record, lines, regraded)
        keep_open_questions(graded, regraded, folder)
        changed = sum(old.status != new.status for old, new in zip(lines, regraded, strict=True))
        earlier = folder.supersede_results(regraded)
        note = f"Regraded, which changed {changed} of {len(latest)} outcomes. The earlier grades are in {earlier.name}."
        note = " ".join([note, *_not_regraded(list({line.key: line for line in regraded}.values()))])
        infos = [TaskInfo.of(tasks[info.id], info.suite) for info in record.tasks]
        folder.write_tasks(list(tasks.values()))
        folder.write_record(replace(record, tasks=infos, notes=[*record.notes, note]))
        announce(note)
        report = Report.of(folder)
        report.save()
    return report


def read_run(folder: RunFolder, project: Project) -> tuple[RunRecord, list[Result], Project]:
    """A run's record and lines, and its own project if that is still there."""
    record, lines = folder.read_record(), folder.read_results()
    if not lines:
        raise UsageError(f"{folder.path} has no trials yet. Run some with: armrunner --resume {folder.argument}")
    return record, lines, Project.find(Path(record.project)) if Path(record.project).is_dir() else project


def _with_change_of_judge(record: RunRecord, before: list[Result], after: list[Result]) -> RunRecord:
    if stuck := next((line for line in after if line.not_regraded and line.has_rulings), None):
        raise UsageError(
            f"{stuck.task}#{stuck.attempt} of {stuck.arm} cannot be regraded, as {stuck.not_regraded}, so the run "
            "would mix two judges. Restore its task first. Nothing was changed."
        )
    assert record.judge
    # To pick a judge once its rival's rulings can be seen is to pick a result.
    extended = record.extended or any(line.has_rulings for line in before)
    return replace(record, extended=extended, notes=[*record.notes, f"The judge was changed to {record.judge.name}."])


def _current_tasks(record: RunRecord, frozen: dict[str, Task], project: Project) -> dict[str, Task]:
    current = tasks_as_they_are_now(record.settings, set(frozen), project)
    for name, task in current.items():
        was = frozen[name]
        if (task.prompts, task.workspace, task.repository) != (was.prompts, was.workspace, was.repository):
            raise UsageError(
                f"The prompt or the starting files of '{name}' have changed, so the saved trials answer another "
                "task. Restore them, or start a new run."
            )
    return frozen | current


def _not_regraded(results: list[Result]) -> list[str]:
    by_cause = defaultdict(list)
    for result in results:
        if result.not_regraded:
            by_cause[result.not_regraded].append(f"{result.task}#{result.attempt} of {result.arm}")
    return [
        f"{len(names)} cannot be regraded, as {cause}, so the earlier grade stands: "
        f"{', '.join(names[:_MOST_NAMED])}{' and more' if len(names) > _MOST_NAMED else ''}."
        for cause, names in by_cause.items()
    ]
