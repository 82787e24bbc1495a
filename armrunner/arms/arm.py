"""A frozen arm, as run.json records it."""

import hashlib
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from armrunner.arms.credentials import without_credentials
from armrunner.settings.schema import AgentCommand, ArmConfig, Price, Provider


class Snapshot(Struct, frozen=True, kw_only=True):
    """A frozen copy of an arm's files in the cache."""

    source: str
    """`working`, `ref:<git-ref>` or `bundled`."""
    version: str
    commit: str | None = None
    """The commit that was frozen; for `working`, the HEAD that it was based on."""
    tree: str
    key: str
    """A hash of the content, the setup command and the platform. It names the folder in the cache."""
    likeness: str
    """A hash like `key`, but without armrunner.toml and arm files, which are never read from a snapshot."""
    root: str
    """The folder that the arm's paths are relative to."""

    @property
    def folder(self) -> Path:
        """The snapshot's top folder, which lies above `root` for a package in a monorepo."""
        return next(folder for folder in (Path(self.root), *Path(self.root).parents) if folder.name == self.key)


class Script(Struct, frozen=True):
    path: str
    source: str


class Arm(Struct, frozen=True, kw_only=True):
    name: str
    agent: str
    model: str
    config: ArmConfig = ArmConfig()
    snapshot: Snapshot | None = None
    script: Script | None = None
    command: AgentCommand | None = None
    """The agent's command, if the agent is declared under `[agents]`."""
    provider: Provider = Provider()
    price: Price | None = None
    """The model's price, if armrunner.toml gives it."""

    @property
    def version(self) -> str:
        return self.snapshot.version if self.snapshot else "builtin"

    @property
    def root(self) -> Path | None:
        return Path(self.snapshot.root) if self.snapshot else None

    def locate(self, path: str) -> Path:
        """Return where a path from the arm's configuration lies on disk."""
        return (self.root or Path()) / path

    def without_credentials(self) -> "Arm":
        return replace(self, config=without_credentials(self.config))

    def identity(self) -> str:
        """Return a hash that is equal for two arms that differ in name alone."""
        script = self.script and self.script.source
        parts = [
            replace(self.without_credentials(), name="", snapshot=None, script=None),
            self.snapshot and self.snapshot.likeness,
            script,
        ]
        return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()
