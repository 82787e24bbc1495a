"""Harbor's task.toml, as far as it matters here. Harbor passes over keys that it does not know, and so does this."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from armrunner.errors import UsageError
from armrunner.settings.schema import Amount
from armrunner.settings.toml import read_table


class Agent(Struct, frozen=True):
    timeout_sec: Amount | None = None
    network_mode: str | None = None


class Verifier(Struct, frozen=True):
    timeout_sec: Amount = 600
    env: dict[str, str] = {}
    network_mode: str | None = None
    environment_mode: str | None = None
    environment: Any = None
    collect: Any = None


class Environment(Struct, frozen=True):
    docker_image: str | None = None
    workdir: str | None = None
    env: dict[str, str] = {}
    os: str = "linux"
    network_mode: str | None = None
    allow_internet: bool = True
    gpus: Any = None
    tpu: Any = None
    mcp_servers: Any = None
    skills_dir: Any = None
    healthcheck: Any = None


class Solution(Struct, frozen=True):
    env: dict[str, str] = {}


class ExportMetadata(Struct, frozen=True):
    """The table that `armrunner export` adds to a task's metadata."""

    family: str | None = None
    noop: bool = False
    deleted: list[str] | None = None
    """The paths that the reference deletes. If this is set, solution/changed/ holds the rest of the reference."""


class Metadata(Struct, frozen=True):
    armrunner: ExportMetadata = ExportMetadata()


class Config(Struct, frozen=True):
    metadata: Metadata = Metadata()
    agent: Agent = Agent()
    verifier: Verifier = Verifier()
    environment: Environment = Environment()
    solution: Solution = Solution()
    steps: Any = None

    def obstacles(self) -> Iterator[str]:
        """Yield each reason why the task cannot run here."""
        environment, verifier = self.environment, self.verifier
        if self.steps:
            yield "it has several steps"
        for key in ("gpus", "tpu", "mcp_servers", "skills_dir", "healthcheck"):
            if getattr(environment, key):
                yield f"its environment sets `{key}`"
        if environment.os.lower() != "linux":
            yield f"it is for {environment.os}"
        if verifier.environment_mode == "separate" or verifier.environment or verifier.collect:
            yield "its verifier has an environment or a `collect` step of its own"
        if not environment.allow_internet or {environment.network_mode, self.agent.network_mode} - {None, "public"}:
            yield "it restricts the agent's network, which the agent needs to reach its model"
        if verifier.network_mode == "allowlist":
            yield "its verifier has an allow-list of hosts"
        if any("${" in value for env in (environment.env, verifier.env, self.solution.env) for value in env.values()):
            yield "it asks for variables of your own environment"


def read_config(folder: Path) -> Config:
    path = folder / "task.toml"
    try:
        return msgspec.convert(read_table(path), Config, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{path} is not as Harbor wants it: {error}. Correct that key.") from error
