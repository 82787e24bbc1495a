"""Putting regraded trials' statements to the judge. What it has answered before is not asked again."""

from collections.abc import Sequence

from msgspec.structs import replace

from armrunner.commands.offline_judge import offline_judge, side_by_side
from armrunner.errors import Announce, UsageError
from armrunner.execution.judge_limits import JudgeStreak
from armrunner.planning.judge import judge_for, statements_in
from armrunner.planning.sandbox import sandbox_for
from armrunner.report.formatting import plural
from armrunner.settings.flags import Flags, with_flags
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.folder import RunFolder
from armrunner.store.judging import JudgeFiles, Unjudged, answers_in
from armrunner.store.record import RunRecord
from armrunner.store.result import Result
from armrunner.tasks.task import Task
from armrunner.trial.judged_result import put_to_judge, result_of


def with_judge(record: RunRecord, flags: Flags, tasks: dict[str, Task], project: Project) -> RunRecord:
    """The record with the judge that the flags name, or else with its own, if its tasks need one."""
    if record.judge and not flags:
        return record
    if flags and not any(map(statements_in, tasks.values())):
        raise UsageError("No task of this run has a `judge` expectation. Leave out --judge.")
    settings = with_flags(record.settings, flags)
    judge = judge_for(tasks.values(), _here(settings), project, sandbox_for(settings, project)[0])
    return replace(record, settings=settings, judge=judge)


def judged(
    graded: Sequence[Result | Unjudged], folder: RunFolder, record: RunRecord, project: Project, announce: Announce
) -> list[Result]:
    """The trials' results, each with as many rulings as the judge gave."""

    def files_of(trial: Unjudged) -> JudgeFiles:
        return JudgeFiles.of(folder.path, trial.result.trace)

    results = [result_of(each, files_of(each)) if isinstance(each, Unjudged) else each for each in graded]
    waiting = {i: each for i, each in enumerate(graded) if isinstance(each, Unjudged) and results[i].awaits_judge}
    if not waiting:
        return results
    settings, streak, stops = _here(record.settings), JudgeStreak(folder.argument), list[str]()
    tasks = [trial.task for trial in waiting.values()]
    setup = judge_for(tasks, settings, project, sandbox_for(settings, project)[0], record.judge)
    assert setup
    with offline_judge(setup, settings, project, announce) as judge:
        announce(f"Judging {plural(len(waiting), 'trial')}.")
        for block in {trial.result.block for trial in waiting.values()}:
            judge.remember(block, answers_in(block, folder, record))

        async def ask(index: int) -> None:
            if not stops:
                files = files_of(waiting[index])
                results[index] = result_of(await put_to_judge(waiting[index], judge, files), files)
                stops.extend([results[index].detail] if streak.stop_after(results[index]) else [])

        side_by_side(ask, waiting, settings)
    if stops:
        raise UsageError(f"The judge keeps failing, so no grade was changed. {stops[0]} Its rulings so far are kept.")
    return results


def keep_open_questions(graded: Sequence[Result | Unjudged], results: list[Result], folder: RunFolder) -> None:
    """Leave what a resume needs to finish each trial that the judge has failed on."""
    for trial, result in zip(graded, results, strict=True):
        if isinstance(trial, Unjudged):
            JudgeFiles.of(folder.path, result.trace).write_unjudged(trial if result.awaits_judge else None)


def _here(settings: Settings) -> Settings:
    """The settings for a judge that is asked from this machine, and outside the run's budget."""
    return replace(settings, ray=None, budget=None)
