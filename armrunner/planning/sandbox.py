"""The sandbox that a run's agents and checks get."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from armrunner import bundled
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.providers.names import is_scripted
from armrunner.sandbox.harbor import check_room
from armrunner.sandbox.policy import Policy
from armrunner.sandbox.registry import find_backend
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.tasks.task import Task


def sandbox_for(settings: Settings, project: Project, *also_private: str | Path) -> tuple[Sandbox, str | None]:
    """Return the sandbox, and a note for the summary if it isolates nothing."""
    backend, obstacle = find_backend(settings.sandbox)
    sources = [path for path in (*settings.tasks, settings.bench_dir, settings.out) if path and path.startswith("/")]
    private = [project.checkout or project.root, project.snapshots, project.results, bundled.ROOT / "tasks"]
    paths = tuple(dict.fromkeys(map(str, [Path.home(), *private, *sources, *also_private])))
    readable = tuple(str(project.root / Path(path).expanduser()) for path in settings.readable)
    policy = Policy(readable=readable, private=tuple(path for path in paths if path != "/"))
    return Sandbox(backend, policy), no_sandbox_note(obstacle) if obstacle else None


def sandbox_for_trials(
    settings: Settings, project: Project, tasks: dict[str, Task], *also_private: Path
) -> tuple[Sandbox, str | None]:
    """As `sandbox_for`, but also hide the tasks' repositories, and refuse a task that the sandbox cannot hold.

    On a cluster this sandbox serves only the preflight: each worker finds its own, and says if it has none.
    """
    private: tuple[str | Path, ...] = (*also_private, *repositories_of(tasks))
    if settings.cluster and settings.sandbox != "off":
        return sandbox_for(replace(settings, sandbox="auto"), project, *private)[0], None
    sandbox, no_sandbox = sandbox_for(settings, project, *private)
    for task in tasks.values():
        check_room(task, sandbox)
    return sandbox, no_sandbox


def no_sandbox_note(obstacle: str, where: str = "") -> str:
    return f"There is no sandbox{where}, as {obstacle}: agents run as you, and could read the expected files."


def repositories_of(tasks: dict[str, Task]) -> list[str]:
    """Return the local repositories that tasks start from. They must be hidden, as their history holds the answers."""
    return [task.repository.source for task in tasks.values() if task.repository and task.repository.source[0] == "/"]


def check_networks(arms: Iterable[Arm], settings: Settings, sandbox: Sandbox) -> None:
    """Refuse `network = false` where nothing would hold a paid trial to it. A cluster's nodes check for themselves."""
    closed = [arm.name for arm in arms if arm.config.network is False and not is_scripted(arm.model)]
    if closed and not sandbox.isolates and not settings.cluster:
        raise UsageError(
            f"'{closed[0]}' has `network = false`, which only the sandbox can enforce. "
            "`armrunner doctor` says how to get one."
        )
