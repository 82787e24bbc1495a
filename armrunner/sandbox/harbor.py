"""Giving a Harbor task its own absolute paths inside the sandbox."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.files.disk import write_tree
from armrunner.files.operations import remove
from armrunner.files.tree import Tree
from armrunner.sandbox.bubblewrap import Sandbox
from armrunner.sandbox.runtime import common_runtime, own_runtime
from armrunner.tasks.task import Harbor, Task

_SOURCES = Path("/usr/src")
"""Images often work in there, and no program needs what the system keeps in it."""


def check_room(task: Task, sandbox: Sandbox) -> None:
    if not task.harbor:
        return
    if not sandbox.program:
        raise UsageError(
            f"The Harbor task '{task.id}' needs the sandbox for paths such as {task.harbor.workdir}. "
            "`armrunner doctor` says why there is none, and how to get one."
        )
    places = [task.harbor.workdir, "/logs", "/tests", "/solution"]
    taken = [place for place in places if not _is_free(Path(place), sandbox)]
    taken += [f"/{path}" for path in task.harbor.outside if not _mount_point(path, task.harbor, sandbox)]
    if taken:
        raise UsageError(
            f"The Harbor task '{task.id}' needs {taken[0]}, where this machine keeps its programs or your files. "
            "Leave it out of --tasks, or run it with Harbor."
        )


def logs_of(workspace: Path) -> Path:
    return workspace.with_name("harbor") / "logs"


def harbor_sandbox(
    sandbox: Sandbox, task: Task, workspace: Path, env: Mapping[str, str], *, shown: Mapping[str, Tree] | None = None
) -> Sandbox:
    """`shown` holds further folders, such as /tests, that only this command is to see."""
    if not (harbor := task.harbor):
        return sandbox
    check_room(task, sandbox)
    root = logs_of(workspace).parent
    if not root.exists():
        write_tree(root, harbor.outside)
        for name in ("agent", "artifacts", "verifier"):
            (root / "logs" / name).mkdir(parents=True)
    for name, tree in (shown or {}).items():
        remove(root / name)
        write_tree(root / name, tree)
    outside = {point for path in harbor.outside if (point := _mount_point(path, harbor, sandbox))}
    places = [*sorted(outside), *(Path("/", name) for name in ("logs", *(shown or {})))]
    mounts = {place: root / place.relative_to("/") for place in places} | {Path(harbor.workdir): workspace}
    return replace(sandbox, workdir=harbor.workdir, options=tuple(_options(mounts, env)))


def _options(mounts: dict[Path, Path], env: Mapping[str, str]) -> Iterator[str]:
    if _SOURCES.is_dir() and any(place.is_relative_to(_SOURCES) for place in mounts):
        yield from ("--tmpfs", str(_SOURCES))
    for place, source in mounts.items():
        yield from ("--bind", str(source), str(place))
    for name, value in env.items():  # set inside, or a task's LD_PRELOAD would reach Bubblewrap itself
        yield from ("--setenv", name, value)


def _mount_point(path: str, harbor: Harbor, sandbox: Sandbox) -> Path | None:
    """The outermost free place on the way to a file. No mount holds another, as an agent could move the inner one."""
    whole = Path("/", path)
    places = (place for place in (*reversed(whole.parents), whole) if not Path(harbor.workdir).is_relative_to(place))
    return next((place for place in places if _is_free(place, sandbox)), None)


def _is_free(place: Path, sandbox: Sandbox) -> bool:
    programs = [path for path in (*common_runtime(os.pathsep.join(os.get_exec_path())), *own_runtime()) if path.name]
    programs += [Path("/proc"), Path("/dev")]
    covers = any(path.is_relative_to(place) for path in (*programs, *map(Path, ("/tmp", *sandbox.private))))
    read_only = any(place.is_relative_to(path) for path in programs)
    return not covers and (not read_only or (place.is_relative_to(_SOURCES) and _SOURCES.is_dir()))
