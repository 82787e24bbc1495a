"""What `armrunner show` prints for its arguments."""

from collections.abc import Iterator
from dataclasses import dataclass

from rich.text import Text

from armrunner.analysis.paired import common_blocks
from armrunner.analysis.results import RunResults
from armrunner.analysis.tasks import task_outcomes
from armrunner.errors import UsageError, suggest
from armrunner.report.templating import render
from armrunner.report.traces.blocks import BlockReader
from armrunner.report.traces.follow import follow
from armrunner.report.traces.text import TextView
from armrunner.settings.project import Project
from armrunner.store.folder import RunFolder
from armrunner.store.runs import find_run


@dataclass(frozen=True)
class Request:
    """The arguments of `armrunner show`."""

    names: list[str]
    """[RUN] [TASK]"""
    arms: list[str]
    attempt: int | None
    full: bool
    follow: bool


def show(request: Request, project: Project, width: int) -> Iterator[Text]:
    folder, task = _run_and_task(request.names, project)
    run_results = RunResults.read(folder)
    chosen = _arms(request.arms, run_results)
    whole = request.full or len(chosen) == 1
    reader = BlockReader(folder, run_results, whole_diffs=whole)
    arms = chosen or reader.arms
    if request.attempt is not None and request.attempt not in run_results.attempts:
        raise UsageError(f"There is no attempt {request.attempt}. Choose from 1 to {len(run_results.attempts)}.")
    if request.follow:
        yield from follow(reader, TextView(width, fold=not request.full), arms, task, request.attempt)
        return
    view = TextView(width, fold=not whole)
    if task is None:
        if request.attempt:
            raise UsageError(
                f"--attempt picks a repeat of one task. Name it: armrunner show {folder.argument} TASK --attempt N"
            )
        uneven = len(common_blocks(run_results).lines) < sum(result.is_scored for result in run_results.latest.values())
        disagreements = list(dict.fromkeys(each.task for each in task_outcomes(run_results).disagreements))
        text = render(
            "insights.txt",
            insights=reader.insights(arms),
            disagreements=disagreements,
            uneven=uneven,
            run=folder.argument,
        )
        yield from view.lines(text.rstrip())
        return
    for number, group in enumerate([chosen] if chosen else reader.groups):
        if number:
            yield Text()
        yield from _block(reader, view, task, request.attempt or reader.most_interesting_attempt(task, group), group)


def _block(reader: BlockReader, view: TextView, task: str, attempt: int, arms: list[str]) -> Iterator[Text]:
    run_results, folder = reader.run_results, reader.folder
    yield from view.lines(f"{task}, attempt {attempt} of {len(run_results.attempts)}, in {folder.path.name}", "bold")
    if run_results.scripted:
        yield from view.lines("No model made these decisions: the run was scripted or replayed.", "dim")
    yield Text()
    yield from view.block(task, attempt, reader.columns(task, attempt, arms))


def task_named(name: str, folder: RunFolder) -> str:
    tasks = [task.id for task in folder.read_record().tasks]
    if name not in tasks:
        raise UsageError(f"The run {folder.path.name} has no task '{name}'. {suggest(name, tasks)}")
    return name


def _run_and_task(names: list[str], project: Project) -> tuple[RunFolder, str | None]:
    """The run and the task that are named. A single name is a run if there is one, else a task of the latest run."""
    if len(names) > 2:
        raise UsageError("Name one task at a time: armrunner show [RUN] TASK")
    if len(names) == 2:
        folder = find_run(names[0], project)
        return folder, task_named(names[1], folder)
    try:
        return find_run(names[0] if names else None, project), None
    except UsageError:
        if not names:
            raise
    folder = find_run(None, project)
    return folder, task_named(names[0], folder)


def _arms(given: list[str], run_results: RunResults) -> list[str]:
    names = [name for each in given for name in ([each] if each in run_results.arms else each.split(","))]
    for name in names:
        if name not in run_results.arms:
            raise UsageError(f"The run has no arm '{name}'. {suggest(name, run_results.arms)}")
    return list(dict.fromkeys(names))
