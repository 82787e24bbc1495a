"""Wrapping a command in Bubblewrap. Nothing is visible unless it is mounted."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.sandbox.runtime import common_runtime, snapshot_runtime

# Root keeps its capabilities unless they are dropped, and could then unmount what hides a folder.
_ISOLATION = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL")
_NOT_MOUNTED = ("PATH", "PYTHONUSERBASE")
"""Only parts of these are needed: ~/.local holds logins too."""
_FRESH = ("--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp")
_SWITCHES = {
    "kernel.apparmor_restrict_unprivileged_userns": ("1", "0", "AppArmor denies Bubblewrap its user namespaces"),
    "kernel.unprivileged_userns_clone": ("0", "1", "the kernel denies Bubblewrap its user namespaces"),
    "user.max_user_namespaces": ("0", "15000", "the kernel denies Bubblewrap its user namespaces"),
}
"""The kernel's settings that stop Bubblewrap: the value that does, one that does not, and the cause in words."""


class Sandbox(Struct, frozen=True):
    program: str | None = None
    """Bubblewrap. None where there is no sandbox."""
    readable: tuple[str, ...] = ()
    """Shown to every command, besides what each needs."""
    private: tuple[str, ...] = ()
    """What an agent must not see: home, the checkout, the run folder, the tasks."""
    offline: bool = False
    workdir: str | None = None
    """Where a Harbor task's commands start."""
    options: tuple[str, ...] = ()
    """Its mounts and variables."""

    def for_start(self, start: Path | None) -> "Sandbox":
        """Also shows the Python behind a virtual environment that a repository task's `setup` made."""
        borrowed = snapshot_runtime(start, start) if start and self.program else []
        return replace(self, readable=(*self.readable, *map(str, borrowed)))

    def wrap(
        self,
        command: list[str],
        env: dict[str, str],
        cwd: Path,
        *,
        writable: Iterable[Path],
        readable: Iterable[Path] = (),
    ) -> list[str]:
        if not self.program:
            return command
        # A variable that names a file, such as a CA bundle or a toolchain's home, is of no use without it.
        named = (value for name, value in env.items() if value.startswith("/") and name not in _NOT_MOUNTED)
        own = f"{cwd.parent}/"
        extra = tuple(path for path in (*self.readable, *map(str, readable), *named) if not f"{path}/".startswith(own))
        return [
            *(self.program, *_ISOLATION, *(["--unshare-net"] if self.offline else []), *_FRESH),
            *_read_only(env["PATH"], extra, (*self.private, str(cwd.parent.parent))),
            *(part for path in writable for part in ("--bind", str(path), str(path))),
            *self.options,
            *("--remount-ro", "/", "--chdir", self.workdir or str(cwd), "--", *command),
        ]


def find_bubblewrap(mode: str) -> tuple[str | None, str]:
    """The program to use, or None with the cause and the fix."""
    if mode == "off":
        return None, "--sandbox is off"
    program = shutil.which("bwrap") if sys.platform == "linux" else None
    obstacle = _obstacle(program)
    if obstacle and mode == "bwrap":
        raise UsageError(f"--sandbox bwrap: {obstacle}. With --sandbox auto, agents would run without a sandbox.")
    return None if obstacle else program, obstacle


def _obstacle(program: str | None) -> str:
    if sys.platform != "linux":
        return "Bubblewrap runs only on Linux"
    if not program:
        return "Bubblewrap (bwrap) is not installed (install the bubblewrap package)"
    command = [program, *_ISOLATION, "--unshare-net", "--ro-bind", "/", "/", *_FRESH, "true"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if not done.returncode:
        return ""
    for switch, (forbidding, allowing, cause) in _SWITCHES.items():
        with suppress(OSError):
            if Path("/proc/sys", *switch.split(".")).read_text().strip() == forbidding:
                return f"{cause} (`sudo sysctl -w {switch}={allowing}` allows them, for all programs)"
    return f"Bubblewrap does not work here ({done.stderr.strip()})"


@lru_cache(maxsize=64)
def _read_only(search_path: str, extra: tuple[str, ...], private: tuple[str, ...]) -> list[str]:
    """Mounts from the outside in, so that a folder can be hidden within a visible one, and the reverse."""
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
