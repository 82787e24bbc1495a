"""The Bubblewrap back end, for Linux. Nothing is visible unless it is mounted."""

import dataclasses
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from msgspec import Struct

from armrunner.processes.run import Job
from armrunner.sandbox.loopback import Port, port_in_namespace, port_on_host
from armrunner.sandbox.policy import Policy
from armrunner.sandbox.protocol import UnavailableError
from armrunner.sandbox.runtime import common_runtime

# Root keeps its capabilities unless they are dropped, and could then unmount what hides a folder.
_ISOLATION = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL")
_FRESH = ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")
_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0", "AppArmor denies Bubblewrap its user namespaces"),
    "kernel.unprivileged_userns_clone": ("0", "1", "the kernel denies Bubblewrap its user namespaces"),
    "user.max_user_namespaces": ("0", "15000", "the kernel denies Bubblewrap its user namespaces"),
}
"""The kernel's settings that stop Bubblewrap: the value that does, one that does not, and the cause in words."""


class Bubblewrap(Struct, frozen=True, tag=True):
    program: str
    """The path of `bwrap`."""

    isolates: ClassVar[bool] = True
    can_remap_paths: ClassVar[bool] = True

    def describe(self) -> str:
        return self.program

    def apply(self, policy: Policy, job: Job) -> AbstractContextManager[Job]:
        return nullcontext(dataclasses.replace(job, command=[self.program, *_flags(policy, job), "--", *job.command]))

    def open_port(self, policy: Policy) -> AbstractContextManager[Port]:
        return port_on_host() if policy.network else port_in_namespace()


def find_bubblewrap() -> Bubblewrap:
    """Return the installed Bubblewrap after trying it once. Raises UnavailableError if there is none that works."""
    if sys.platform != "linux":
        raise UnavailableError("Bubblewrap runs only on Linux")
    if not (program := shutil.which("bwrap")):
        raise UnavailableError("Bubblewrap (bwrap) is not installed (install the bubblewrap package)")
    command = [program, *_ISOLATION, "--unshare-net", "--ro-bind", "/", "/", *_FRESH, "true"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise UnavailableError(_forbidding_switch() or f"Bubblewrap does not work here ({done.stderr.strip()})")
    return Bubblewrap(program)


def _forbidding_switch() -> str | None:
    """Describe the kernel's setting that stops Bubblewrap, if one does."""
    for switch, (forbidding, allowing, cause) in _SWITCHES.items():
        with suppress(OSError):
            if Path("/proc/sys", *switch.split(".")).read_text().strip() == forbidding:
                return f"{cause} (`sudo sysctl -w {switch}={allowing}` allows them, for all programs)"
    return None


def _flags(policy: Policy, job: Job) -> Iterator[str]:
    yield from _ISOLATION
    if not policy.network:
        yield "--unshare-net"
    yield from _FRESH
    yield from _read_only(job.env["PATH"], policy.readable, policy.private)
    for path in policy.writable:
        yield from ("--bind", path, path)
    for path in policy.empty:
        yield from ("--tmpfs", path)
    for mount in policy.mounts:
        yield from ("--bind" if mount.writable else "--ro-bind", mount.source, mount.target)
    for name, value in policy.variables.items():
        yield from ("--setenv", name, value)
    yield from ("--remount-ro", "/", "--chdir", policy.workdir or str(job.cwd))


@lru_cache(maxsize=64)
def _read_only(search_path: str, extra: tuple[str, ...], private: tuple[str, ...]) -> list[str]:
    """Return the read-only mounts, outermost first, so that hidden and visible folders can lie within each other."""
    hidden = {Path(os.path.realpath(path)) for path in private if os.path.exists(path)}  # noqa: PTH110
    links: dict[Path, str] = {}
    wanted = {real for path in (*common_runtime(search_path), *map(Path, extra)) if (real := _followed(path, links))}
    visible = {
        path
        for path in wanted - hidden
        if path.parts[1:] not in ((), ("tmp",)) and path.parts[1] not in ("proc", "dev")
    }

    def shows(path: Path) -> bool:
        """Whether the nearest mount above the path is a visible one."""
        return next((parent in visible for parent in path.parents if parent in visible or parent in hidden), False)

    mounts = {path: ["--ro-bind", str(path), str(path)] for path in visible if not shows(path)}
    for path in filter(shows, hidden):
        mounts[path] = ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", os.devnull, str(path)]
    mounts |= {path: ["--symlink", target, str(path)] for path, target in links.items() if not shows(path)}
    return [part for path in sorted(mounts) for part in mounts[path]]


def _followed(path: Path, links: dict[Path, str]) -> Path | None:
    """The real path, if it can be reached. The links on the way are noted, as they must exist inside too."""
    if not path.is_absolute() or not os.path.exists(path):  # noqa: PTH110 (Path raises where we may not look)
        return None
    real = Path("/")
    for part in path.parts[1:]:
        step = real / part
        if step.is_symlink() and step not in links:
            links[step] = str(step.resolve())
            _followed(real / step.readlink(), links)  # in a visible folder, the link keeps its own wording
        real = step.resolve()
    return real
