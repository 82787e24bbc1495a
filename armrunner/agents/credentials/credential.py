"""A credential, in the form in which a trial gets it."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from armrunner.errors import UsageError
from armrunner.events import Record


class CredentialError(UsageError):
    """There is no credential that a trial can safely be given. The message names the way that works."""


class Renewal(Struct, frozen=True, kw_only=True):
    """A command with which the CLI refreshes an expired login, and calls no model.

    It runs in a fresh folder, for which `{state}` stands in `env`, with HOME at `{state}/home`.
    """

    command: list[str]
    env: dict[str, str] = {}
    files: dict[str, str] = {}
    links: dict[str, str] = {}
    """The user's files to link to, by the link's path in that folder."""


class Login(Struct, frozen=True, kw_only=True):
    """A sign-in whose access token expires. Its refresh token works once, so no trial is given it."""

    file: str
    expires: float
    expiry_keys: list[str]
    """The JSON keys that lead to the field that tells the CLI when to refresh."""
    when_expired: int | str = 1
    """A value of that field that is long past."""
    renewal: Renewal | None
    advice: str
    """What to do if it cannot be renewed."""


@dataclass(frozen=True)
class Credential:
    source: str = "no credential"
    """Where it comes from, in words that hold no secret."""
    env: dict[str, str] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """The trial's own copies, by their place in its state folder."""
    settings: Record = field(default_factory=dict)
    """What the adapter must add to the CLI's configuration."""
    login: Login | None = None
    address: str | None = None
    """Where its model calls go, if the CLI can be told to send them to the gateway instead."""
    keys: tuple[str, ...] | None = field(default=None, repr=False)
    """The keys that the gateway can hold in a trial's place. A login has none. None is a key that we cannot name."""
    needs_network: bool = False
    """The CLI must also reach its vendor by itself."""


def display_path(path: Path | str) -> str:
    """Return the path as a message shows it, with ~ for the user's home."""
    home = Path.home()
    return f"~/{Path(path).relative_to(home)}" if Path(path).is_relative_to(home) else str(path)
