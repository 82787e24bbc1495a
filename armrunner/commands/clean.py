"""`armrunner clean`: emptying the cache of what no unfinished run needs."""

import re
from pathlib import Path
from typing import NamedTuple

from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import summarise
from armrunner.errors import UsageError
from armrunner.files.operations import locked, remove
from armrunner.settings.project import Project
from armrunner.store.folder import RunFolder
from armrunner.store.runs import all_runs
from armrunner.tasks.check_setup import check_folder
from armrunner.tasks.repository import start_folder

_OUR_LOCK = re.compile(r"[0-9a-f]{16}\.lock")
_BESIDE = (".complete", ".seal", ".relocate", ".tried", ".log", ".tar", ".files")
"""The files beside a cached folder. The marker goes first, so that a half-removed folder never looks whole."""


class Cleaned(NamedTuple):
    removed: list[Path]
    spared: dict[Path, Path | None]
    """Each folder that stays, with the run that needs it, or None if it is being built."""


def clean(project: Project, *, dry_run: bool) -> Cleaned:
    needed = {key: run.path for run in all_runs(project) for key in _needs(run, project)}
    removed, spared = list[Path](), dict[Path, Path | None]()
    for lock in sorted(project.snapshots.glob("*.lock")):
        folder = lock.with_suffix("")
        if not _OUR_LOCK.fullmatch(lock.name) or not folder.exists():
            continue
        if folder.name in needed:
            spared[folder] = needed[folder.name]
            continue
        try:
            with locked(lock, wait=False):  # the empty lock file stays, as another process may be waiting on it
                for path in [] if dry_run else [*map(lock.with_suffix, _BESIDE), folder]:
                    remove(path)
            removed.append(folder)
        except BlockingIOError:
            spared[folder] = None
    return Cleaned(removed, spared)


def _needs(run: RunFolder, project: Project) -> list[str]:
    """The names of the cached folders that a run needs in order to resume."""
    try:
        with run.owned():
            if summarise(RunResults.read(run)).complete:
                return []
    except UsageError:
        pass  # it is running, or we cannot tell
    tasks = run.read_tasks().values()
    starts = [start_folder(task, task.repository, project.snapshots).name for task in tasks if task.repository]
    checks = [check_folder(task.check, project.snapshots).name for task in tasks if task.check and task.check.setup]
    return [*starts, *checks, *(arm.snapshot.key for arm in run.read_record().arms if arm.snapshot)]
