"""The sandbox back ends, and which of them `--sandbox` gives on this machine."""

from collections.abc import Callable

from armrunner.errors import UsageError
from armrunner.sandbox.bubblewrap import Bubblewrap, find_bubblewrap
from armrunner.sandbox.none import NoSandbox
from armrunner.sandbox.protocol import SandboxBackend, UnavailableError

AnyBackend = Bubblewrap | NoSandbox
"""The type to decode a serialised back end as."""
_FINDERS: dict[str, Callable[[], SandboxBackend]] = {"bwrap": find_bubblewrap}
"""By the value of `--sandbox`, in the order that `auto` tries them."""


def find_backend(mode: str) -> tuple[SandboxBackend, str | None]:
    """Return the back end to use and, if that is NoSandbox, the reason with its fix."""
    if mode == "off":
        return NoSandbox(), "--sandbox is off"
    obstacles = []
    for name in _FINDERS if mode == "auto" else [mode]:
        try:
            return _FINDERS[name](), None
        except UnavailableError as error:
            obstacles.append(str(error))
    obstacle = ", and ".join(obstacles)
    if mode != "auto":
        raise UsageError(f"--sandbox {mode}: {obstacle}. With --sandbox auto, agents would run without a sandbox.")
    return NoSandbox(), obstacle
