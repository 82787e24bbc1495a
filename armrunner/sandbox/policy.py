"""What a sandbox allows, as plain data that any back end can apply."""

from msgspec import Struct


class Mount(Struct, frozen=True):
    """A file or folder of this machine that is shown at another path."""

    source: str
    target: str
    writable: bool = True


class Policy(Struct, frozen=True, kw_only=True):
    """What a command may reach. It always sees the system's programs and those on its PATH, and by default no more.

    `empty`, `mounts` and `workdir` need a back end that can remap paths.
    """

    readable: tuple[str, ...] = ()
    """Paths that are shown read-only."""
    private: tuple[str, ...] = ()
    """Paths that are hidden even within a readable one: home, the checkout, the run folder and the tasks.

    A readable or writable path within a private one is still shown. A path that is both is hidden.
    """
    writable: tuple[str, ...] = ()
    """Paths that the command may change."""
    empty: tuple[str, ...] = ()
    """Read-only folders that are replaced by empty ones, so that mounts can be made in them."""
    mounts: tuple[Mount, ...] = ()
    """Paths that are shown elsewhere. They are mounted last, in this order."""
    variables: dict[str, str] = {}
    """Variables that are set only inside. A task's LD_PRELOAD must not reach the program that makes the sandbox."""
    network: bool = True
    """Without the network, a command reaches only a port that its back end has opened for it."""
    workdir: str | None = None
    """The folder that the command starts in, as it is named inside. By default it is the job's own."""
