"""The configuration file that the agent is started with."""

from msgspec import Struct

BUILTIN_TOOLS = ("read_file", "write_file", "shell")
API_KEY_VARIABLE = "BASIC_API_KEY"
NO_THINKING = "none"


class Server(Struct, forbid_unknown_fields=True):
    """An MCP server on stdio. It starts in the workspace, with the agent's environment and `env`."""

    command: list[str]
    env: dict[str, str] = {}
    url: str | None = None
    """Where it already listens for Streamable HTTP, in which case nothing is started."""


class Config(Struct, forbid_unknown_fields=True):
    base_url: str
    """The endpoint, up to `/chat/completions`."""
    model: str
    session: str
    """The file that holds the conversation. If it exists, the conversation is continued."""
    thinking: str = "off"
    """Sent as `reasoning_effort`, unless it is `off`, which leaves the server to its default."""
    headers: dict[str, str] = {}
    extensions: list[str] = []
    """Python files whose functions become tools."""
    mcp: dict[str, Server] = {}
    server_instructions: bool = True
    """Whether the MCP servers' own instructions join the system prompt."""
    instructions: list[str] = []
    """Files that are appended to the system prompt."""
    skills: list[str] = []
    """Folders with a SKILL.md."""
    builtin_tools: list[str] | None = None
    """The built-in tools to offer, or None for all."""
    disabled_tools: list[str] = []
    """A deny-list of built-in and loaded tools, by their author's name or the offered one."""
