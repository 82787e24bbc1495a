"""A frozen arm, as run.json records it."""

import hashlib
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from armrunner.arms.credentials import without_credentials
from armrunner.arms.project_paths import is_declared
from armrunner.files.globs import matches_glob
from armrunner.files.tree import Tree
from armrunner.providers.names import is_scripted
from armrunner.settings.schema import AgentCommand, ArmConfig, Price, Provider, Settings, Thinking

SNAPSHOT_NAME = "tooling"
"""What a snapshot's folder is called where every arm's has the same path."""
_DERIVED = ("skills", "namesakes", "bundled_servers", "globs", "other_prices")
"""Fields that follow from the rest, or change no trial."""
_ADDED_LATER = ("thinking", "program", "home")
"""Fields that count only where they are set, so that earlier runs' arms keep their identity."""


@lru_cache
def _upwards_from(folder: str) -> tuple[Path, ...]:
    """The folder, then those above it. Each trial asks for its snapshot's many times."""
    return Path(folder), *Path(folder).parents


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
        return next(folder for folder in _upwards_from(self.root) if folder.name == self.key)


@lru_cache
def _moved(snapshot: Snapshot, folder: str | Path) -> Snapshot:
    root = Path(folder) / Path(snapshot.root).relative_to(snapshot.folder)
    return replace(snapshot, root=str(root), key=Path(folder).name)


class Script(Struct, frozen=True):
    path: str
    source: str


class SkillMark(Struct, frozen=True):
    """What a load of a skill is known by in a trace, when the snapshot may be long gone."""

    name: str
    folder: str
    """The name of its folder, by which some agents list it."""
    opening: list[str]
    """The first lines of its body."""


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
    other_prices: dict[str, Price] = {}
    """The prices that it gives for the provider's other models, which a child agent or an errand may use."""
    thinking: Thinking | None = None
    """In place of the run's."""
    program: str | None = None
    """The path of the agent's executable, in place of the one on PATH."""
    home: Tree = {}
    """The files that each trial's HOME starts with."""
    skills: list[SkillMark] = []
    namesakes: list[str] = []
    """The agent's own skills that share a name with a skill of some arm in the run."""
    bundled_servers: list[str] | None = None
    """The MCP servers of its plugins, extensions and project, to read traces by once the snapshot is gone."""
    globs: list[str] = []
    """The patterns among its declared paths. `config` has what they match in the snapshot."""

    @property
    def version(self) -> str:
        return self.snapshot.version if self.snapshot else "builtin"

    @property
    def root(self) -> Path | None:
        return _upwards_from(self.snapshot.root)[0] if self.snapshot else None

    @property
    def cli(self) -> str:
        """The installation that it runs on, as a key of a run's `agent_versions`."""
        return f"{self.agent} at {self.program}" if self.program else self.agent

    @property
    def needs_network(self) -> bool:
        """A scripted trial has none, unless one of its servers runs elsewhere."""
        has_remote_server = any(not server.command for server in self.config.mcp.values())
        return self.config.network is not False and (has_remote_server or not is_scripted(self.model))

    @property
    def passes_keys(self) -> bool:
        return self.config.pass_keys is not False

    @property
    def reads_snapshot(self) -> bool:
        """Whether a trial needs the snapshot. A `project` does not, as its files are copied into the workspace."""
        config = self.config
        is_named = any("{arm}" in value for value in config.env.values())
        return bool(self.snapshot and (config.paths or config.mcp or self.command or is_named))

    def thinking_under(self, settings: Settings) -> Thinking:
        return self.thinking or settings.thinking

    def locate(self, path: str) -> Path:
        """Return where a path from the arm's configuration lies on disk."""
        return (self.root or Path()) / path

    def seen_at(self, folder: str | Path | None) -> "Arm":
        """The arm with its snapshot's paths as they were for an agent that found it in that folder."""
        return replace(self, snapshot=_moved(self.snapshot, folder)) if self.snapshot and folder else self

    def neutral_name(self, folder_name: str) -> str:
        """A folder's name, unless it is the snapshot's own, which would tell the arms apart."""
        return SNAPSHOT_NAME if self.snapshot and folder_name == self.snapshot.key else folder_name

    def declares(self, path: str) -> bool:
        """Whether it would load this path, if its snapshot had it."""
        is_listed = path in self.config.paths or any(matches_glob(path, glob) for glob in self.globs)
        return is_listed or is_declared(path, self.config.project)

    def skill_called(self, listed_name: str) -> str:
        """Return the name in a skill's front matter. An agent may add a plugin's prefix, or go by the folder."""
        names = {name: skill.name for skill in self.skills for name in (self.neutral_name(skill.folder), skill.folder)}
        names |= {skill.name: skill.name for skill in self.skills}
        listed_name = listed_name.strip().removeprefix("/")
        if listed_name in self.namesakes:
            return f"builtin:{listed_name}"
        bare = listed_name.partition(":")[2] or listed_name
        return names.get(listed_name) or names.get(bare, bare)

    def without_credentials(self) -> "Arm":
        return replace(self, config=without_credentials(self.config))

    def identity(self) -> str:
        """Return a hash that is equal for two arms that differ in name alone."""
        script = self.script and self.script.source
        declared = msgspec.to_builtins(replace(self.without_credentials(), name="", snapshot=None, script=None))
        for key in _DERIVED:
            del declared[key]
        declared = {key: value for key, value in declared.items() if value or key not in _ADDED_LATER}
        parts = [declared, self.snapshot and self.snapshot.likeness, script]
        return hashlib.sha256(msgspec.json.encode(parts, order="sorted")).hexdigest()
