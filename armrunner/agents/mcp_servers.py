"""An arm's MCP servers, and the one that serves its Python tools."""

from armrunner.agents.arm_contents import python_extensions
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm
from armrunner.processes.python import python_env, python_module
from armrunner.settings.schema import McpServer

PYTHON_SERVER = "arm"
RESOURCE_TOOLS = ("list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource")
"""What Codex, OpenCode and Pi all call their tools for a server's resources."""


def server_names(arm: Arm) -> list[str]:
    return [*arm.config.mcp, *([PYTHON_SERVER] if python_extensions(arm) else [])]


def declared_servers(context: Context) -> dict[str, McpServer]:
    """The arm's MCP servers, with placeholders filled and the arm's variables added."""
    arm = context.arm

    def filled(name: str, server: McpServer) -> McpServer:
        def expand(template: str) -> str:
            port = context.ports.get(name)
            return context.expand(template.replace("{port}", str(port)) if port else template)

        env = {key: expand(value) for key, value in (arm.config.env | server.env).items()}
        return McpServer(list(map(expand, server.command)), env, server.url and expand(server.url))

    return {name: filled(name, server) for name, server in arm.config.mcp.items()}


def mcp_servers(context: Context) -> dict[str, McpServer]:
    """The declared servers, and one that serves the arm's Python tools to agents that cannot import them."""
    servers = declared_servers(context)
    if files := python_extensions(context.arm):
        servers[PYTHON_SERVER] = McpServer([*python_module("armrunner.basic.serve"), *files], python_env())
    return servers
