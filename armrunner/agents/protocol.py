"""What an adapter does: build an agent's launch, and translate its stream."""

import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, get_args

from armrunner.agents.credentials.clouds import cloud_credential
from armrunner.agents.credentials.credential import Credential
from armrunner.agents.credentials.sources import endpoint_credential, exported_env
from armrunner.agents.invocations import Invocation
from armrunner.arms.arm import Arm
from armrunner.arms.project_settings import project_servers
from armrunner.events import Event, Record
from armrunner.gateway.matching import Noise
from armrunner.providers.names import Endpoint, split_model
from armrunner.scripted.builtin import BuiltinScript
from armrunner.scripted.interface import BuiltinFunction
from armrunner.scripted.skills import SkillRoute, listed_as_xml
from armrunner.settings.schema import Thinking

_IDS_AND_TIMES = re.compile(r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(\b|T)\d\d:\d\d(:\d\d(\.\d+)?)?Z?\b")
_DURATIONS = re.compile(r"\b\d+(\.\d+)? ?(ms|s|seconds)\b")


@dataclass(frozen=True)
class Context:
    """One round, as an adapter sees it."""

    arm: Arm
    version: str
    """The agent's version."""
    thinking: Thinking
    workspace: Path
    state: Path
    """The trial's own folder, kept between rounds. HOME is `state/home`."""
    endpoint: Endpoint | None
    """The server that requests go to, if the agent does not know it by itself."""
    scripted: bool
    """The endpoint is the scripted model, so the user's login must stay out of reach."""
    resume: bool
    workdir: str | None = None
    """The workspace's path in the sandbox, if it differs from the real one."""
    credential: Credential = field(default_factory=Credential)
    """The round's credential. Its files are in place, and its variables will be set."""
    gateway: str | None = None
    """The address to use in the place of the credential's. An `endpoint` already has it."""
    invocation: Invocation | None = None
    """The command or skill of the arm's that the round's prompt begins with."""
    ports: dict[str, int] = field(default_factory=dict)
    """By name, the port of each HTTP server that is started for the round."""
    seen_state: Path | None = None
    """Where the agent finds `state`. Adapters use real paths: the session rewrites them in the launch and its files."""

    @property
    def cwd(self) -> str:
        """The workspace, as the agent sees it."""
        return self.workdir or str(self.workspace)

    @property
    def session_id(self) -> str:
        """An id for the conversation, which is the same in each round of a trial."""
        return str(uuid.uuid5(uuid.NAMESPACE_URL, str(self.seen_state or self.state)))

    def expand(self, template: str) -> str:
        """Fill in {arm}, {workspace}, {state} and {model}."""
        values = {"arm": self.arm.root, "workspace": self.cwd, "state": self.state, "model": self.arm.model}
        for name, value in values.items():
            template = template.replace(f"{{{name}}}", str(value))
        return template


@dataclass(frozen=True)
class Launch:
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)


class Roles(NamedTuple):
    """The built-in tools that `@read`, `@edit`, `@write` and `@shell` stand for in an arm's tool lists."""

    read: tuple[str, ...] = ()
    edit: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    shell: tuple[str, ...] = ()

    def by_name(self) -> dict[str, tuple[str, ...]]:
        return {f"@{role}": tools for role, tools in self._asdict().items()}


class Translator(ABC):
    """Reads one trial's stream, all its rounds in turn. It never raises, whatever the stream holds."""

    sends_closing_event = True
    """Whether a round without `Finished` was cut short."""

    @abstractmethod
    def translate(self, record: Record) -> Iterable[Event]: ...

    def is_event(self, record: Record) -> bool:
        """Whether a JSON object that shares its line with other text is one of the agent's events."""
        return "type" in record

    def is_probe_line(self, line: str) -> bool:
        """Whether a printed line comes from code that the adapter loaded into the CLI. Transcripts leave it out."""
        return False

    def begin_round(self) -> None:  # noqa: B027 (a hook that most translators do without)
        """Forget what belongs to one process."""

    def trim(self, record: Record) -> Record:
        """Return the record as the trace keeps it, without bulk such as copies of the message so far."""
        return record

    def is_at_work(self) -> bool:
        """Whether records from its files can be taken now. Coming late, they would undo a wait or an ending."""
        return True

    def close(self, exit_code: int | None) -> Iterable[Event]:
        """Return the events that are known only once the stream has ended."""
        return ()


class Agent(ABC):
    name: str
    program: str | None = None
    """An arm's own executable."""
    tested_versions: tuple[str, ...] = ()
    usual_providers: tuple[str, ...] = ()
    """The providers whose credentials `armrunner doctor` looks for when no model is named."""
    roles = Roles()
    thinking_levels: tuple[str, ...] = get_args(Thinking)
    tools_beside_servers: tuple[str, ...] = ()
    """Built-in tools that appear with any MCP server, and so are not an arm's own."""
    switchable_tools: tuple[str, ...] = ()
    """Built-in tools that an extension can turn on, which does not make them the arm's own."""
    extensions_add_bare_tools = False
    """Whether the tools of its native extensions are offered without a prefix, and so look like built-in ones."""
    script: BuiltinFunction | None = None
    """The script that solves tasks with the built-in tools."""
    skill_route = SkillRoute(listed_as_xml)
    noise: tuple[Noise, ...] = ()
    """What two requests may differ in, and still share a response."""

    @property
    def executable(self) -> str:
        return self.program or self.name

    @abstractmethod
    def version(self) -> str:
        """The installed version. Raises UsageError, with the install command, if there is none."""

    def can_run_as(self, version: str) -> bool:
        """Whether a run that began with that version can go on."""
        return version == self.version()

    @abstractmethod
    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        """Raise UsageError for anything asked of the agent that it cannot do."""

    def credential(self, arm: Arm) -> Credential:
        """Return the credential that the bare CLI would use. Raises CredentialError, with the fix, if there is none."""
        found = endpoint_credential(arm) or cloud_credential(split_model(arm.model)[0], exported_env(arm))
        return found or Credential("whatever key its command finds")

    @abstractmethod
    def launch(self, context: Context) -> Launch:
        """Write the agent's configuration under `context.state`, and say how to start it."""

    def shell_call(self, command: str) -> tuple[str, dict[str, Any]]:
        """The call with which a model would run a shell command."""
        if isinstance(self.script, BuiltinScript) and self.script.shell:
            return self.script.shell.tool, self.script.shell.arguments(command)
        return next(iter(self.roles.shell), "shell"), {"command": command}

    def stdin(self, prompt: str) -> str:
        """What to write to the CLI so that the prompt reaches the model as it is."""
        return prompt

    def invoking_stdin(self, prompt: str, invocation: Invocation) -> str:
        """What to write to the CLI so that it runs the command or skill that the prompt begins with."""
        return prompt

    def bundled_servers(self, arm: Arm) -> list[str]:
        """The MCP servers that the arm's extensions, plugins or project bring, as they prefix their tools' names."""
        return project_servers(arm)

    def records_in_files(self, context: Context) -> Iterable[Record]:
        """Return the records that the CLI wrote to files and not to its stream. They join the round's trace."""
        return ()

    def follow_files(self, context: Context) -> Callable[[], Iterable[Record]]:
        """Return a function that gives those records while the round runs. `records_in_files` then gives the rest."""
        return tuple

    def comparable_prompt(self, text: str) -> str:
        """A prompt or a tool's description with the ids and times that differ between launches blanked out."""
        return _IDS_AND_TIMES.sub("...", text)

    def comparable_output(self, output: str) -> str:
        """A tool's output without bookkeeping and durations, for comparing a replay with its recording."""
        return _DURATIONS.sub("", self.readable_output(output))

    def readable_output(self, output: str) -> str:
        """A tool's output without the lines of bookkeeping that the CLI adds, for a transcript."""
        return output

    @abstractmethod
    def translator(self, arm: Arm, version: str) -> Translator: ...
