"""How an arm's agent names its tools."""

from armrunner.agents.mcp_servers import server_names
from armrunner.agents.registry import agent_of
from armrunner.arms.arm import Arm
from armrunner.events.tool_names import ToolNames


def tool_names_of(arm: Arm) -> ToolNames:
    return ToolNames(servers_of(arm), None if arm.command else agent_of(arm).roles.by_name())


def servers_of(arm: Arm) -> list[str]:
    """Every MCP server whose name may stand before one of the arm's tools."""
    bundled = arm.bundled_servers
    if bundled is None and arm.root and arm.root.is_dir():  # a run of release 0.1.0 did not record them
        bundled = agent_of(arm).bundled_servers(arm)
    return [*server_names(arm), *(bundled or [])]
