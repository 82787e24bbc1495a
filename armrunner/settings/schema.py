"""The keys of armrunner.toml and of arm files. The top-level keys are also the flags."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, field

from armrunner.files import limits
from armrunner.settings.expectations import Counter
from armrunner.settings.models import split_models
from armrunner.settings.toml import Command, JoinedNames, Names

Count = Annotated[int, Meta(ge=1)]
CountFromZero = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(gt=0, le=1e9)]
Rate = Annotated[float, Meta(ge=0, le=1e9)]
Thinking = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
Metric = str
"""`pass`, `score`, `cost`, `tokens`, or the name of a counter."""


class Settings(Struct, frozen=True, kw_only=True):
    arms: Names = field(default_factory=lambda: ["default", "ref:HEAD", "working"])
    baseline: str | None = None
    tasks: Names = field(default_factory=lambda: ["exact-edit"])
    sample: Count | None = None
    all: bool = False
    bench_dir: str | None = None
    agent: str = "pi"
    model: JoinedNames | None = None
    """One model, or several with commas between them."""
    thinking: Thinking = "off"
    provider_extension: Names = []
    repeat: Count = 1
    concurrency: Count | None = None
    timeout: Amount = 300
    max_turns: Count | None = None
    retries: CountFromZero = 2
    oracle_recoveries: Annotated[int, Meta(ge=0, le=limits.RECOVERIES)] = 0
    seed: int = 0
    sandbox: Literal["auto", "bwrap", "off"] = "auto"
    readable: list[str] = []
    """Paths that the sandbox shows, to every arm and check, besides what it finds by itself."""
    gateway: Literal["auto", "on", "off"] = "auto"
    """Whether a provider is reached through the gateway: where it can be, always or never."""
    couple: bool = True
    """Through the gateway, the arms of a block share a response for as long as their requests are the same."""
    recording: str | None = None
    """An earlier run whose responses serve too, up to the fork."""
    max_output_mb: Amount = 2048
    max_workspace_mb: Amount = 256
    metric: Metric = "pass"
    metrics: dict[str, Counter] = {}
    scope: Literal["any", "these"] = "any"
    """What a verdict speaks of: tasks like the run's, or only these."""
    judge: str | None = None
    """The model that decides expectations in prose."""
    judge_agent: str | None = None
    """The CLI through which the judge is asked."""
    judge_thinking: Thinking = "off"
    early_stop: bool = False
    budget: Amount | None = None
    trial_budget: Amount | None = None
    fail_on: Names = []
    reuse: str | None = None
    replay_arm: str | None = None
    out: str | None = None
    shard: str | None = None
    """This machine's part of the run, written I/N."""
    ray: str | None = None
    """The address of a Ray cluster, or `off`."""

    @property
    def models(self) -> list[str]:
        return split_models(self.model)

    @property
    def trials_per_block(self) -> int:
        return len(self.arms) * (len(self.models) or 1)

    @property
    def is_coupled(self) -> bool:
        return self.couple and self.gateway != "off"

    @property
    def cluster(self) -> str | None:
        return None if self.ray in ("", "off") else self.ray


class McpServer(Struct, frozen=True, omit_defaults=True):
    """A server on stdio, or with a `url` one on Streamable HTTP, which its `command` starts if it has one."""

    command: Command = []
    env: dict[str, str] = {}
    url: str | None = None

    def __post_init__(self) -> None:
        if not (self.command or self.url):
            raise ValueError("missing the key `command`, or `url` for a server on HTTP")
        if self.url is not None and not self.url.startswith(("http://", "https://")):
            raise ValueError("`url` must start with http:// or https://")


class Call(Struct, frozen=True, omit_defaults=True):
    """A call of a tool, or a command for whatever the agent calls its shell."""

    tool: str = ""
    arguments: dict[str, Any] = {}
    shell: str | None = None

    def __post_init__(self) -> None:
        if bool(self.tool) == bool(self.shell):
            raise ValueError("a call needs either `tool` or `shell`")


Calls = Annotated[list[Annotated[Call, Meta(extra={"text_is": "shell"})]], Meta(min_length=1)]


PATH_KEYS = ("extensions", "skills", "plugins", "instructions")


class ArmConfig(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """How to load a snapshot. Paths are relative to it, but for `script` and `home`: those are in the checkout."""

    setup: str | None = None
    extensions: list[str] = []
    skills: list[str] = []
    plugins: list[str] = []
    instructions: list[str] = []
    project: list[str] | bool = False
    """The snapshot's agent configuration, or the listed paths, replaces the workspace's."""
    mcp: dict[str, McpServer] = {}
    builtin_tools: Names | None = None
    disabled_tools: Names = []
    env: dict[str, str] = {}
    pass_env: Names = []
    pass_keys: bool | None = None
    """False keeps providers' keys out of a trial, which gets the gateway's token. None is as under `[arm]`."""
    network: bool | None = None
    """False lets a trial reach its model and nothing else. None is as under `[arm]`."""
    home: str | None = None
    """A folder in the checkout, whose files start every trial's HOME."""
    script: str | None = None
    calls: dict[str, Calls] = {}
    """The calls that answer each question, by the question's name."""
    hooks_only: bool = False
    """The extensions and plugins are not expected to change what the model is given."""

    @property
    def paths(self) -> list[str]:
        return [*self.extensions, *self.skills, *self.plugins, *self.instructions]

    @property
    def loads_tools(self) -> bool:
        return bool(self.extensions or self.mcp or self.plugins)

    @property
    def loads_anything(self) -> bool:
        return bool(self.paths or self.mcp or self.project)


class ArmFile(ArmConfig, frozen=True, kw_only=True):
    """An arms/NAME.toml."""

    source: str = "working"
    agent: str | None = None
    model: str | None = None
    thinking: Thinking | None = None
    program: str | None = None
    """The agent's executable, in place of the one on PATH."""


class Provider(Struct, frozen=True, omit_defaults=True):
    """How to reach the models behind one prefix."""

    extension: list[str] = []
    base_url: str | None = None
    api_key_env: str | None = None
    aliases: dict[str, list[str]] = {}
    """By a model's id: the other names under which the server answers as that model."""


class AgentCommand(Struct, frozen=True, omit_defaults=True):
    command: Command
    resume: Command | None = None


class Price(Struct, frozen=True):
    """US dollars per million tokens. The cache rates default to the input rate."""

    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | UnsetType = UNSET
    """By default, twice the input rate where `cache_write` is above that rate, and else `cache_write`."""


class Config(Settings, frozen=True, kw_only=True):
    """An armrunner.toml."""

    arm: ArmConfig = ArmConfig()
    providers: dict[str, Provider] = {}
    agents: dict[str, AgentCommand] = {}
    prices: dict[str, Price] = {}
