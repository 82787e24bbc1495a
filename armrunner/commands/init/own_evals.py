"""The evals that a repository already has for what the arm loads, and the run that a verdict on them needs."""

import math
import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from armrunner.commands.init.detect.folder import Folder
from armrunner.errors import UsageError
from armrunner.files.eval_places import may_hold_evals
from armrunner.settings.schema import ArmConfig
from armrunner.tasks.catalog import find_tasks
from armrunner.tasks.evals.owners import home_of, suite_around
from armrunner.tasks.formats import Format, files_found_in, many, plugin_case
from armrunner.tasks.task import Task

_ENOUGH_TASKS = 20
"""With fewer, a verdict on tasks in general would take a near sweep."""
_BLOCKS_WANTED = 40
_MOST_LISTED = 6
_OTHER_FORMAT = re.compile(r"(.*/)?promptfooconfig\.\w+|(.*/)?evals/(.*/)?eval\.ya?ml")


class OwnEvals(NamedTuple):
    selectors: list[str]
    """For `tasks`."""
    tasks: list[Task]
    refusals: list[str]
    """Why each file or case that is left out cannot be run."""

    @property
    def scope(self) -> str:
        return "any" if len(self.tasks) >= _ENOUGH_TASKS else "these"

    @property
    def repeat(self) -> int:
        return 1 if self.scope == "any" or not self.tasks else math.ceil(_BLOCKS_WANTED / len(self.tasks))

    @property
    def has_statements(self) -> bool:
        return any(expected.judge for task in self.tasks for expected in task.expect)

    @property
    def has_partial_scores(self) -> bool:
        return any(len(task.expect) > 1 for task in self.tasks)


def own_evals(folder: Folder, arm: ArmConfig) -> OwnEvals:
    places, tasks, unwanted, refusals = dict[str, None](), list[Task](), list[str](), _in_other_formats(folder)
    readable: set[Path] = set()
    for path, kind in _candidates(folder).items():
        if not (kind is many or _is_about_the_arm(path, folder, arm)):
            continue
        try:
            listed = kind.load(path).tasks
        except UsageError as error:
            refusals.append(str(error))
            continue
        readable.add(path)
        for each in listed:
            try:
                tasks.append(each.load())
            except UsageError as error:
                refusals.append(str(error))
                unwanted.append(f"not:{each.id}")
        if listed:
            places[path.relative_to(folder.path).as_posix()] = None
    return OwnEvals([*_shortened(list(places), readable, folder), *unwanted] if tasks else [], tasks, refusals)


def _in_other_formats(folder: Folder) -> list[str]:
    """A line on the evals of other tools, such as promptfoo, so that they are not passed over in silence."""
    if not (names := [name for name in folder.files if _OTHER_FORMAT.fullmatch(name)]):
        return []
    more = f" and {len(names) - 1} more" if names[1:] else ""
    return [
        f"armrunner does not read the format of {names[0]}{more}. Write those cases as tasks, or as evals/evals.json."
    ]


def _candidates(folder: Folder) -> dict[Path, Format]:
    """By git's list of files, as a walk would enter every ignored folder."""
    files = [PurePosixPath(name) for name in sorted(folder.files)]
    cases = [file.parent for file in files if file.name.lower() in ("case.yaml", "prompt.md")]
    holders = [file.parent for file in files if may_hold_evals(file) or file.match("tasks/*.toml")]
    found = {path: kind for holder in dict.fromkeys(holders) for path, kind in files_found_in(folder.path / holder)}
    return found | {path: plugin_case for case in cases if plugin_case.recognises(path := folder.path / case)}


def _is_about_the_arm(path: Path, folder: Folder, arm: ArmConfig) -> bool:
    """Whether the evals lie within something that the arm loads, or in a folder of evals above it."""
    around = suite_around(path)
    if around and not around[1].is_relative_to(folder.path):  # the repository itself lies in a folder named evals
        around = None
    if path.is_dir() and not around:
        return False
    home = PurePosixPath((around[1] if around else home_of(path)).relative_to(folder.path))
    if not (path.is_dir() or path.relative_to(folder.path).as_posix() in folder.files):
        return False
    if path.suffix.lower() == ".xml":
        return bool(arm.mcp)
    loaded = [PurePosixPath(each) for each in (*arm.skills, *arm.plugins, *arm.extensions)]
    return any(home.is_relative_to(each) or each.is_relative_to(home) for each in loaded)


def _shortened(places: list[str], readable: set[Path], folder: Folder) -> list[str]:
    """The paths, or where they are many, the highest folders in which a search finds no others."""
    for depth in range(1, max(place.count("/") for place in places) + 1) if len(places) > _MOST_LISTED else ():
        tops = list(dict.fromkeys("/".join(place.split("/")[:depth]) for place in places))
        with suppress(OSError, UsageError):  # then no search of them would work
            if {path for top in tops for path, _ in find_tasks(folder.path / top)} == readable:
                return [f"./{top}" for top in tops]
    return [f"./{place}" for place in places]
