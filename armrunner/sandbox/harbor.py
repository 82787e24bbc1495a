"""Giving a Harbor task its own absolute paths inside the sandbox."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.files.disk import write_tree
from armrunner.files.operations import remove
from armrunner.files.tree import Tree
from armrunner.sandbox.policy import Mount
from armrunner.sandbox.runtime import common_runtime, own_runtime
from armrunner.sandbox.sandbox import Sandbox
from armrunner.tasks.task import Harbor, Task

_SOURCES = Path("/usr/src")
"""A read-only folder that tasks may mount over: images often work in it, and no program needs its content."""


def check_room(task: Task, sandbox: Sandbox) -> None:
    """Raise UsageError if the sandbox cannot give a Harbor task the paths that it needs."""
    if not task.harbor:
        return
    if not sandbox.backend.can_remap_paths:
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
    """Return the folder that the task sees as /logs."""
    return workspace.with_name("harbor") / "logs"


def harbor_sandbox(
    sandbox: Sandbox, task: Task, workspace: Path, env: Mapping[str, str], *, shown: Mapping[str, Tree] | None = None
) -> Sandbox:
    """Write out a Harbor task's folders, and return the sandbox that mounts them and sets `env`.

    `shown` holds further folders, such as /tests, that only this command is to see.
    """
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
    needs_sources = _SOURCES.is_dir() and any(place.is_relative_to(_SOURCES) for place in mounts)
    policy = replace(
        sandbox.policy,
        empty=(str(_SOURCES),) if needs_sources else (),
        mounts=(*sandbox.policy.mounts, *(Mount(str(source), str(place)) for place, source in mounts.items())),
        variables=dict(env),
        workdir=harbor.workdir,
    )
    return replace(sandbox, policy=policy)


def _mount_point(path: str, harbor: Harbor, sandbox: Sandbox) -> Path | None:
    """Return the outermost free path on the way to a file. Mounts never nest, as an agent could move an inner one."""
    whole = Path("/", path)
    places = (place for place in (*reversed(whole.parents), whole) if not Path(harbor.workdir).is_relative_to(place))
    return next((place for place in places if _is_free(place, sandbox)), None)


def _is_free(place: Path, sandbox: Sandbox) -> bool:
    """Whether a mount can be made there without covering a program or a private path."""
    programs = [path for path in (*common_runtime(os.pathsep.join(os.get_exec_path())), *own_runtime()) if path.name]
    programs += [Path("/proc"), Path("/dev")]
    covers = any(path.is_relative_to(place) for path in (*programs, *map(Path, ("/tmp", *sandbox.policy.private))))
    read_only = any(place.is_relative_to(path) for path in programs)
    return not covers and (not read_only or (place.is_relative_to(_SOURCES) and _SOURCES.is_dir()))
