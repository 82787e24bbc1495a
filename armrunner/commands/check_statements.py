"""`tasks check --judge`: finding the statements that an empty answer meets, which reward doing nothing."""

from armrunner.analysis.judge_summary import spent_on
from armrunner.commands.offline_judge import offline_judge, side_by_side
from armrunner.errors import Announce, UsageError
from armrunner.events import ModelCall
from armrunner.events.activity import Activity
from armrunner.grading.evidence import Context, Evidence
from armrunner.grading.judge import grade_statement
from armrunner.planning.judge import judge_for, statements_in
from armrunner.planning.sandbox import sandbox_for
from armrunner.processes.watchdog import guarded_scratch
from armrunner.report.formatting import spending
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.judging import JudgeFiles
from armrunner.tasks.task import Task
from armrunner.trial.judge import UndecidedError

_FAILURES_IN_A_ROW = 3


def try_empty_answers(
    tasks: dict[str, Task], project: Project, settings: Settings, announce: Announce
) -> dict[str, list[str]]:
    """For each task with statements, a sentence on each that is met by no reply, no call and no change."""
    judged = [task for task in tasks.values() if statements_in(task) and not task.noop]
    sandbox = sandbox_for(settings, project)[0]
    if not (setup := judge_for(judged, settings, project, sandbox)):
        announce("No task has a statement to try, so the judge is not asked.")
        return {}
    flaws: dict[str, list[str]] = {task.id: [] for task in judged}
    failures: list[str] = []
    silence = Activity()
    silence.add(ModelCall(""))
    with offline_judge(setup, settings, project, announce) as judge, guarded_scratch() as scratch:
        files = JudgeFiles(scratch / "answers")
        evidence = Evidence(start={}, changes={}, workspace=scratch, message="", activity=silence)

        async def ask(task: Task) -> None:
            for expected in (each for each in task.expect if each.judge and len(failures) < _FAILURES_IN_A_ROW):
                found = await grade_statement(expected, task, evidence, Context(sandbox, judge_room=setup.room))
                assert found.question
                try:
                    ruling = await judge.decide(found.question, (task.id, 0), files)
                except UndecidedError as error:
                    failures.append(str(error))
                    flaws[task.id].append(f'"{expected.title}" could not be tried. {error}')
                    continue
                if len(failures) < _FAILURES_IN_A_ROW:
                    failures.clear()
                if ruling.met:
                    flaws[task.id].append(f'an empty answer meets "{expected.title}". Say what the answer must do.')

        side_by_side(ask, judged, settings)
        announce(f"Spent on the judge: {spending(spent_on([files.spend()]))}.")
    if len(failures) >= _FAILURES_IN_A_ROW:
        raise UsageError(f"{failures[-1]} That was {len(failures)} times in a row. Mend it, or give another --judge.")
    return flaws
