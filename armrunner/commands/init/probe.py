"""Loading the working tree through the preflight, to learn whether it loads and which tools it brings."""

from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from armrunner.agents.mcp_servers import server_names
from armrunner.agents.registry import agent_of
from armrunner.errors import Announce, UsageError
from armrunner.events.tool_names import authors_name
from armrunner.files.cache import SetupError
from armrunner.gateway.messages import OfferedTool
from armrunner.planning.plan import check_arms
from armrunner.providers.names import SCRIPTED
from armrunner.settings.project import Project
from armrunner.settings.schema import Config

_ARM = "working"


@dataclass(frozen=True)
class Probe:
    """A configuration, and what came of loading it."""

    config: Config
    tools: list[OfferedTool] = field(default_factory=list)
    """The arm's own tools, as their author named them."""
    problem: str | None = None


@dataclass(frozen=True)
class _Proposed(Project):
    proposal: Config

    @cached_property
    def config(self) -> Config:
        return self.proposal


def first_that_loads(project: Project, configs: list[Config], announce: Announce) -> Probe:
    """The first configuration that loads. If none does, the first, with its problem."""
    problems = []
    for config in configs:
        try:
            return Probe(config, _own_tools(_Proposed(project.root, project.checkout, config), announce))
        except UsageError as error:
            problems.append(str(error))
            if isinstance(error, SetupError):  # they all share it
                break
    return Probe(configs[0], problem=problems[0])


def _own_tools(project: Project, announce: Announce) -> list[OfferedTool]:
    prepared = check_arms(project, {"arms": [_ARM], "baseline": _ARM, "model": SCRIPTED}, announce)
    (arm,) = prepared.arms
    if arm.command:
        raise UsageError(
            f"The tools of '{arm.agent}' cannot be read, as it is under [agents]. Write its script by hand."
        )
    agent = agent_of(arm)
    servers = [*server_names(arm), *agent.bundled_servers(arm)]
    own = [tool for tool in prepared.requests[_ARM].tools if tool.name in prepared.loadouts[_ARM].own_tools]
    # Agents reword their own tools around a skill or a server, which does not make those the arm's.
    if not any(path.endswith(".py") for path in arm.config.extensions) and not agent.extensions_add_bare_tools:
        own = [tool for tool in own if authors_name(tool.name, servers) != tool.name]
    return [replace(tool, name=authors_name(tool.name, servers)) for tool in own]
