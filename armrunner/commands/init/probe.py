"""Loading the working tree through the preflight, to learn whether it loads and which tools it brings."""

import os
from dataclasses import dataclass, field
from functools import cached_property

import anyio
from msgspec.structs import replace

from armrunner.agents.registry import agent_of
from armrunner.agents.tool_naming import servers_of
from armrunner.arms.skills import skills_of
from armrunner.errors import Announce, UsageError
from armrunner.events.tool_names import authors_name
from armrunner.execution.specs import spec_of
from armrunner.gateway.messages import OfferedTool
from armrunner.planning.plan import check_arms, plan_run
from armrunner.processes.setup_command import SetupError
from armrunner.processes.watchdog import guarded_scratch
from armrunner.providers.names import SCRIPTED
from armrunner.settings.project import Project
from armrunner.settings.schema import Config
from armrunner.trial.trial import Trial, throwaway_files

_ARM = "working"
_SMALL_TASK = "single-line"


@dataclass(frozen=True)
class Probe:
    """A configuration, and what came of loading it."""

    config: Config
    tools: list[OfferedTool] = field(default_factory=list)
    """The arm's own tools, as their author named them."""
    skill: str | None = None
    """The folder of its first skill."""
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
            return _loaded(_Proposed(project.root, project.checkout, config), announce)
        except UsageError as error:
            problems.append(str(error))
            if isinstance(error, SetupError):  # they all share it
                break
    return Probe(configs[0], problem=problems[0])


def try_script(project: Project, config: Config, script: str, arm: str, announce: Announce) -> str | None:
    """Run the starter script on one small task. Returns what went wrong, if anything did."""
    announce(f"Trying {script} on one task.")
    proposed = _Proposed(project.root, project.checkout, replace(config, arm=replace(config.arm, script=script)))
    flags = {"arms": [arm], "baseline": arm, "model": SCRIPTED, "tasks": [_SMALL_TASK], "fail_on": []}
    try:
        plan = plan_run(proposed, flags, lambda _: None, smoke=True)
    except UsageError as error:
        return str(error)
    with guarded_scratch() as scratch, throwaway_files(scratch) as files:
        trial = Trial(spec_of(plan, (arm, _SMALL_TASK, 1)), files)
        result = anyio.run(trial.run, scratch)
    return result.detail if result.failure else None


def _loaded(project: Project, announce: Announce) -> Probe:
    prepared = check_arms(project, {"arms": [_ARM], "baseline": _ARM, "model": SCRIPTED}, announce)
    (arm,) = prepared.arms
    if arm.command:
        raise UsageError(
            f"The tools of '{arm.agent}' cannot be read, as it is under [agents]. Write its script by hand."
        )
    agent, servers = agent_of(arm), servers_of(arm)
    own = [tool for tool in prepared.requests[_ARM].tools if tool.name in prepared.loadouts[_ARM].own_tools]
    # Agents reword their own tools around a skill or a server, which does not make those the arm's.
    if not any(path.endswith(".py") for path in arm.config.extensions) and not agent.extensions_add_bare_tools:
        own = [tool for tool in own if authors_name(tool.name, servers) != tool.name]
    skill = next((os.path.relpath(each.file.parent, arm.root) for each in skills_of(arm)), None)
    return Probe(project.config, [replace(tool, name=authors_name(tool.name, servers)) for tool in own], skill)
