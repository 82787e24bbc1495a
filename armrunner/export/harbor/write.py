"""Writing tasks as Harbor task folders."""

import tempfile
from collections.abc import Collection
from pathlib import Path

from msgspec.structs import replace

from armrunner.errors import Announce, UsageError
from armrunner.export.destination import new_folder
from armrunner.export.harbor.files import task_files
from armrunner.files.disk import read_tree, write_tree
from armrunner.files.tree import VERBATIM, Tree
from armrunner.grading.reference import check_reads
from armrunner.store.file_names import safe_names
from armrunner.tasks.repository import prepare_start
from armrunner.tasks.task import Check, Task
from armrunner.tasks.workspace import Workspace


def write_harbor_tasks(tasks: Collection[Task], out: Path, cache: Path, announce: Announce) -> int:
    """Write a folder for each task, and return their number."""
    names = safe_names(task.id for task in tasks)
    with new_folder(out) as draft:
        for task in tasks:
            _check_exportable(task)
        for task in tasks:
            write_tree(draft / names[task.id], VERBATIM | task_files(task, *_start(task, cache, announce)))
    if drifting := [task.id for task in tasks if task.drift]:
        announce(
            f"Harbor changes no file behind the agent's back, so these are now plain edits: {', '.join(drifting)}."
        )
    return len(tasks)


def _check_exportable(task: Task) -> None:
    if task.harbor:
        raise UsageError(f"'{task.id}' is a Harbor task already. Copy its folder, or leave it out of --tasks.")
    check = task.check or Check("")
    unknown_to_harbor = {
        "[[expect]]": task.expect,
        "`turns`": task.turns,
        "`stop_after`": task.stop_after,
        "`check_setup`": check.setup,
        "$ARMRUNNER_EVENTS": check_reads(task, "ARMRUNNER_EVENTS"),
        "$ARMRUNNER_ANSWER": check_reads(task, "ARMRUNNER_ANSWER"),
    }
    if used := [key for key, value in unknown_to_harbor.items() if value]:
        raise UsageError(
            f"The task '{task.id}' uses {used[0]}, which the export cannot carry. Leave it out of --tasks."
        )
    if task.repository and task.repository.setup and task.compare != "off":
        raise UsageError(
            f"The task '{task.id}' compares a tree that its `setup` helps to make, which would differ in a container. "
            'Set compare = "off" and grade it with a `check`, or leave it out of --tasks.'
        )


def _start(task: Task, cache: Path, announce: Announce) -> tuple[Tree, Tree]:
    """The starting files, and the .git folder if there is one. The setup command is left to the image."""
    if not task.repository and task.uncommitted is None:
        return task.workspace, {}
    prepared = task.repository and prepare_start(task, replace(task.repository, setup=None), cache, announce)
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Workspace(task, str(prepared) if prepared else None, Path(scratch))
        workspace.create()
        git = workspace.path.joinpath(".git").rename(Path(scratch, "git"))
        return read_tree(workspace.path), read_tree(git)
