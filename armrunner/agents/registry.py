"""The agents, by name."""

import importlib
import pkgutil
from collections.abc import Iterable
from copy import copy

from armrunner.agents import adapters
from armrunner.agents.custom import CustomAgent
from armrunner.agents.protocol import Agent
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError, suggest

ADAPTERS = [module.name for module in pkgutil.iter_modules(adapters.__path__)]


def adapter(name: str) -> Agent:
    agent: Agent = importlib.import_module(f"{adapters.__name__}.{name}").AGENT
    return agent


def agent_of(arm: Arm, declared: Iterable[str] = ()) -> Agent:
    if arm.command:
        return CustomAgent(arm.agent, arm.command)
    if arm.agent not in ADAPTERS:
        raise UsageError(
            f"Unknown agent '{arm.agent}'. {suggest(arm.agent, [*ADAPTERS, *declared])} "
            "Any other CLI can be declared under [agents] in armrunner.toml."
        )
    agent = adapter(arm.agent)
    if arm.program:
        agent = copy(agent)
        agent.program = arm.program
    return agent
