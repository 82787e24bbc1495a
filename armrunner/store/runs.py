"""Finding a project's runs."""

import os
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from armrunner.errors import UsageError, suggest
from armrunner.files.operations import make_ignored_folder
from armrunner.settings.project import Project
from armrunner.store.folder import RECORD, RunFolder

_ELSEWHERE = ".elsewhere"
"""Lists the runs that `--out` put outside the results folder."""


def new_run_folder(project: Project) -> RunFolder:
    results = make_ignored_folder(project.results)
    stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H-%M-%SZ")
    for number in count(1):
        path = results / (stamp if number == 1 else f"{stamp}-{number}")
        with suppress(FileExistsError):
            path.mkdir()
            break
    return RunFolder(path)


def register_run(project: Project, run: RunFolder) -> None:
    """Add a run outside the results folder to the project's list, so that `all_runs` finds it."""
    if run.path.parent != project.results:
        with suppress(OSError), (make_ignored_folder(project.results) / _ELSEWHERE).open("ab") as file:
            file.write(os.fsencode(run.path) + b"\n")


def all_runs(project: Project) -> list[RunFolder]:
    """The project's runs, the latest first."""
    paths = {path.parent for path in project.results.glob(f"*/{RECORD}")}
    with suppress(OSError):
        paths |= {Path(os.fsdecode(line)) for line in (project.results / _ELSEWHERE).read_bytes().splitlines()}
    runs = [run for run in map(RunFolder, paths) if run.holds_a_run]
    return sorted(runs, key=lambda run: run.last_written, reverse=True)


def find_run(name: str | None, project: Project) -> RunFolder:
    """The run at a path, or of that name under the results folder. With no name or `latest`, the latest run."""
    if name:
        for run in (RunFolder(Path(name).expanduser().resolve()), RunFolder(project.results / name)):
            if run.holds_a_run:
                return run
    if name and (Path(name) / "manifest.json").is_file():
        raise UsageError(f"{name} is a bundle, which has no traces. `armrunner report {name} --format html` shows it.")
    runs = all_runs(project)
    if name and name != "latest":
        names = (run.path.name if run.path.parent == project.results else str(run.path) for run in runs)
        raise UsageError(f"{name} holds no run: it has no {RECORD}. {suggest(name, names)}")
    if not runs:
        raise UsageError(f"There is no run yet under {project.results}. Start one, or name its folder.")
    return runs[0]
