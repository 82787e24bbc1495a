"""Choosing and loading a run's tasks."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.analysis.tasks import task_outcomes
from armrunner.errors import UsageError, suggest
from armrunner.planning.replay import ReplaySource, kept_task_refs
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.record import TaskInfo
from armrunner.store.runs import find_run
from armrunner.tasks.catalog import SUITES, UPSTREAM, Catalog, TaskRef, unique
from armrunner.tasks.repository import pinned
from armrunner.tasks.selection import DEFAULT_SAMPLE, MissingTaskError, resolve_selector, sampled
from armrunner.tasks.task import Suite, Task

DISAGREEMENTS = "disagreements:"
NOT = "not:"
_MOST_NAMED = 20


class SelectedTasks(NamedTuple):
    tasks: dict[str, Task]
    infos: list[TaskInfo]
    suites: list[Suite]


def default_sample(settings: Settings) -> Settings:
    """The settings with a small sample of any bundled suite, which nobody should pay for whole without naming it."""
    only_suites = all(selector in (*SUITES, UPSTREAM) for selector in settings.tasks)
    return (
        replace(settings, sample=DEFAULT_SAMPLE) if only_suites and not (settings.sample or settings.all) else settings
    )


def choose_tasks(settings: Settings, project: Project) -> list[TaskRef]:
    catalog = Catalog(project, settings.bench_dir)
    task_refs = []
    selectors = [selector for selector in settings.tasks if not selector.startswith(NOT)]
    if replay := ReplaySource.of(settings, project):
        task_refs = _recorded(selectors, replay.task_refs(settings.repeat), replay)
    for selector in [] if replay else selectors:
        is_rerun = selector.startswith(DISAGREEMENTS)
        task_refs += (
            _disagreements(selector.removeprefix(DISAGREEMENTS), project)
            if is_rerun
            else resolve_selector(selector, catalog)
        )
    task_refs = list(unique(_without_the_unwanted(task_refs, settings.tasks)).values())
    return sampled(task_refs, settings.sample) if settings.sample and not settings.all else task_refs


def load_tasks(task_refs: list[TaskRef], project: Project, *, smallest_only: bool = False) -> SelectedTasks:
    loaded = [(task_ref, pinned(task, project.snapshots)) for task_ref, task in _loaded(task_refs)]
    if smallest_only:
        loaded = [min(loaded, key=lambda pair: _size(pair[1]))]
    return SelectedTasks(
        {task.id: task for _, task in loaded},
        [TaskInfo.of(task, task_ref.suite.name) for task_ref, task in loaded],
        list(dict.fromkeys(task_ref.suite for task_ref, _ in loaded)),
    )


def tasks_as_they_are_now(settings: Settings, wanted: set[str], project: Project) -> dict[str, Task]:
    """Those of a run's tasks that can still be found at their source."""
    tasks: dict[str, Task] = {}
    catalog = Catalog(project, settings.bench_dir)
    for selector in [] if settings.replay_arm else settings.tasks:
        try:
            task_refs = [] if selector.startswith((DISAGREEMENTS, NOT)) else resolve_selector(selector, catalog)
        except MissingTaskError:
            continue
        tasks |= load_tasks([task_ref for task_ref in task_refs if task_ref.id in wanted], project).tasks
    return tasks


def _without_the_unwanted(task_refs: list[TaskRef], selectors: list[str]) -> list[TaskRef]:
    ids, unwanted = {each.id for each in task_refs}, set[str]()
    for glob in (selector.removeprefix(NOT) for selector in selectors if selector.startswith(NOT)):
        if not (found := {each for each in ids if fnmatchcase(each, glob)}):
            raise UsageError(
                f"{NOT}{glob} leaves out none of the tasks that --tasks names. {suggest(glob, sorted(ids))}"
            )
        unwanted |= found
    if unwanted and unwanted == ids:
        raise UsageError(f"{NOT} leaves out every task. Narrow it.")
    return [each for each in task_refs if each.id not in unwanted]


def _loaded(task_refs: list[TaskRef]) -> list[tuple[TaskRef, Task]]:
    """Load them all before refusing any, so that one message names every task that is in the way."""
    loaded, errors = [], {}
    for task_ref in task_refs:
        try:
            loaded.append((task_ref, task_ref.load()))
        except UsageError as error:
            errors[task_ref.id] = error
    if not errors:
        return loaded
    first = next(iter(errors.values()))
    if not loaded:
        raise first
    named = ",".join(NOT + name for name in list(errors)[:_MOST_NAMED]) + (",..." if len(errors) > _MOST_NAMED else "")
    which = "it" if len(errors) == 1 else f"the {len(errors)} tasks that cannot be run"
    raise UsageError(f"{first}\nTo go on without {which}, add to --tasks: {named}") from first


def _recorded(selectors: list[str], task_refs: list[TaskRef], replay: ReplaySource) -> list[TaskRef]:
    chosen = []
    for selector in selectors:
        if not (found := [each for each in task_refs if each.suite.name == selector or fnmatchcase(each.id, selector)]):
            raise UsageError(
                f"{replay.folder.path.name} has no finished trial of '{replay.arm}' to replay for '{selector}'. "
                f"{suggest(selector, (each.id for each in task_refs))}"
            )
        chosen += found
    return chosen


def _size(task: Task) -> tuple[bool, bool, int]:
    """A sort key for the smoke test's task. No-op tasks come last, as they pass without the agent doing anything."""
    size = len(task.prompt) + sum(len(entry.data) for entry in task.workspace.values())
    return task.noop, task.repository is not None, size


def _disagreements(run: str, project: Project) -> list[TaskRef]:
    folder = find_run(run, project)
    run_results = RunResults.read(folder)
    ids = {outcome.task for outcome in task_outcomes(run_results).disagreements}
    if not ids:
        raise UsageError(f"The arms disagree on no task in {folder.path}, so there is nothing to rerun.")
    return [task_ref for task_ref in kept_task_refs(folder, run_results.record) if task_ref.id in ids]
