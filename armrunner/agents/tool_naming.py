"""How an arm's agent names its tools."""

from armrunner.agents.mcp_servers import server_names
from armrunner.agents.registry import agent_of
from armrunner.arms.arm import Arm
from armrunner.events.tool_names import ToolNames


def tool_names_of(arm: Arm) -> ToolNames:
    agent = agent_of(arm)
    roles = None if arm.command else {f"@{role}": tools for role, tools in agent.roles._asdict().items()}
    return ToolNames([*server_names(arm), *agent.bundled_servers(arm)], roles)
