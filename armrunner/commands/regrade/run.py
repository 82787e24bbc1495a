"""Grading a run's saved trials again."""

from collections import defaultdict
from pathlib import Path

from msgspec.structs import replace

from armrunner.commands.offline_grader import offline_grader
from armrunner.commands.regrade.trial import TrialRegrader
from armrunner.errors import Announce, UsageError
from armrunner.planning.expectations import with_expectations_checked
from armrunner.planning.tasks import tasks_as_they_are_now
from armrunner.report.publish import Report
from armrunner.settings.project import Project
from armrunner.store.record import RunRecord, TaskInfo
from armrunner.store.result import Result
from armrunner.store.runs import find_run
from armrunner.tasks.task import Task

_MOST_NAMED = 5


def regrade_run(run: str | None, project: Project, announce: Announce) -> Report:
    folder = find_run(run, project)
    with folder.owned():
        record, lines = folder.read_record(), folder.read_results()
        if not lines:
            raise UsageError(f"{folder.path} has no trials yet. Run some with --resume.")
        if Path(record.project).is_dir():
            project = Project.find(Path(record.project))
        frozen = folder.read_tasks()
        tasks = _current_tasks(record, frozen, project)
        record = with_expectations_checked(record, tasks.values())
        latest = {line.key: line for line in lines}
        with offline_grader(project, record.settings, tasks, announce) as grader:
            regraders = {
                name: TrialRegrader(frozen[name], task, folder, record, grader) for name, task in tasks.items()
            }
            regraded = [regraders[line.task].regraded(line) if latest[line.key] is line else line for line in lines]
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
