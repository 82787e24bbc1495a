"""The folders that are built once for a task, before any of its trials."""

from pathlib import Path
from typing import NamedTuple

from armrunner.errors import Announce
from armrunner.tasks.check_setup import prepare_check
from armrunner.tasks.repository import prepare_start
from armrunner.tasks.task import Task


class Prepared(NamedTuple):
    start: Path | None = None
    """What a repository task's workspace is copied from."""
    check_folder: Path | None = None
    """What its `check_setup` has installed."""


UNPREPARED = Prepared()


def prepare_task(task: Task, cache: Path, announce: Announce) -> Prepared:
    """Build what the cache lacks. Raises SetupError if one of the task's commands fails."""
    start = prepare_start(task, task.repository, cache, announce) if task.repository else None
    return Prepared(start, prepare_check(task, cache, announce))
