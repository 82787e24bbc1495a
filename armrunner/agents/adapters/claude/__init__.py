"""Launching Claude Code."""

import json
import re
from pathlib import Path
from typing import Any

from armrunner.agents.adapters.claude import credentials
from armrunner.agents.adapters.claude.contents import plugin_servers, skill_folders
from armrunner.agents.adapters.claude.events import ClaudeTranslator
from armrunner.agents.adapters.claude.script import solve
from armrunner.agents.adapters.claude.skills import SKILL_ROUTE
from armrunner.agents.arm_contents import joined_instructions
from armrunner.agents.credentials.credential import Credential
from armrunner.agents.endpoints import key_of, uses_agents_own_provider
from armrunner.agents.files import link_in, write_json, write_text
from armrunner.agents.installation import installed_version
from armrunner.agents.invocations import Invocation
from armrunner.agents.mcp_servers import mcp_servers
from armrunner.agents.protocol import Agent, Context, Launch, Roles, Translator
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import refuse_native_extensions, refuse_unknown_builtins
from armrunner.arms.arm import Arm
from armrunner.arms.project_settings import project_servers
from armrunner.errors import UsageError
from armrunner.gateway.matching import Noise
from armrunner.providers.names import CLAUDE_FAMILIES, split_model
from armrunner.settings.schema import McpServer

_INSTALL = "npm install -g @anthropic-ai/claude-code@latest"
_RESOURCE_TOOLS = ("ListMcpResourcesTool", "ReadMcpResourceTool", "ReadMcpResourceDirTool")
_BUILTIN_TOOLS = (
    *("Read", "Edit", "Write", "Bash", "Glob", "Grep", "Skill", "Agent", "NotebookEdit", "WebFetch", "WebSearch"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskStop", "Monitor", "Workflow", "ListAgents"),
    *("SendMessage", "ReportFindings", "ScheduleWakeup", "CronCreate", "CronDelete", "CronList"),
    *("EnterWorktree", "ExitWorktree", "LSP", *_RESOURCE_TOOLS),
)
_AUTOMATIC_MODELS = ("default", "best", "opusplan")
# Older models take the budget and newer ones the effort. The newest always think, so `off` is also the least effort.
_THINKING_BUDGETS = {"off": 0, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 31999}
_STREAMS = ("--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_DETAIL = ("--include-partial-messages", "--forward-subagent-text", "--include-hook-events")
"""For tokens as they are spent, the answers of sub-agents, and hooks that fail or run on after the result."""
_ENV = credentials.QUIET | {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "ENABLE_TOOL_SEARCH": "false",
    "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "30000",  # or the first request leaves without a slow server's tools
    "CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1",
    "ARMRUNNER_DOLLAR": "$",
}
# A script cannot write the summary that compaction asks for.
_NO_COMPACTION = {"DISABLE_COMPACT": "1", "CLAUDE_CODE_MAX_CONTEXT_TOKENS": "9999999"}


class Claude(Agent):
    name = "claude"
    tested_versions = ("2.1.358",)
    usual_providers = ("anthropic",)
    roles = Roles(read=("Read",), edit=("Edit",), write=("Write",), shell=("Bash",))
    tools_beside_servers = _RESOURCE_TOOLS
    thinking_levels = tuple(_THINKING_BUDGETS)
    script = staticmethod(solve)
    skill_route = SKILL_ROUTE
    noise = (
        Noise("the billing line", r'"text":"x-anthropic-billing-header: ([^"\\]*)'),
        Noise("the date", r"""(?:"<system-reminder>|# currentDate)\\nToday's date is ([\d/-]{10})"""),
    )

    def version(self) -> str:
        return installed_version(self.executable, _INSTALL)

    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        _check_model(arm)
        refuse_unknown_builtins(arm, _BUILTIN_TOOLS)
        refuse_native_extensions(
            arm,
            "Claude Code takes only Python tools there. "
            "List a Claude plugin under `plugins`, or use --agent pi for a Pi extension",
        )
        plugin_servers(arm)
        allowed = _BUILTIN_TOOLS if arm.config.builtin_tools is None else arm.config.builtin_tools
        if skill_folders(arm) and ("Skill" not in allowed or "Skill" in arm.config.disabled_tools):
            raise UsageError(
                f"The arm '{arm.name}' sets `skills`, which Claude Code shows only to a model that has the Skill "
                "tool. Allow that tool in `builtin_tools` and `disabled_tools`."
            )

    def credential(self, arm: Arm) -> Credential:
        return credentials.find(arm)

    def launch(self, context: Context) -> Launch:
        arm, folder = context.arm, context.state / "claude"
        model_id = split_model(arm.model)[1]
        command = [self.executable, "-p", *_STREAMS, *_DETAIL, "--model", model_id]
        command += ["--effort", "low" if context.thinking == "off" else context.thinking]
        command += ["--resume" if context.resume else "--session-id", context.session_id]
        # `user` is the fresh folder alone, and nothing in or above the workspace.
        command += ["--setting-sources", "user,project,local" if arm.config.project else "user"]
        command += _tool_flags(context, folder) + _content_flags(arm, folder)
        env = {
            "CLAUDE_CONFIG_DIR": str(folder),
            "MAX_THINKING_TOKENS": str(_THINKING_BUDGETS[context.thinking]),
            "CLAUDE_CODE_SUBAGENT_MODEL": model_id,  # any other would be a model mismatch
        }
        return Launch(command, _ENV | env | _model_access(context))

    def stdin(self, prompt: str) -> str:
        """Send the prompt as `client_composed`, or `@file` would be replaced by the file and `/name` would run."""
        message = {"type": "user", "client_composed": True, "message": {"role": "user", "content": prompt}}
        return json.dumps(message) + "\n"

    def invoking_stdin(self, prompt: str, invocation: Invocation) -> str:
        return json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}) + "\n"

    def bundled_servers(self, arm: Arm) -> list[str]:
        return [_safe(name) for name in (*plugin_servers(arm), *project_servers(arm))]

    def translator(self, arm: Arm, version: str) -> Translator:
        return WithSkillLoads(ClaudeTranslator(arm.model), arm, self.skill_route.tool)


def _check_model(arm: Arm) -> None:
    provider, model_id = split_model(arm.model)
    if provider != "anthropic" and uses_agents_own_provider(arm):
        raise UsageError(
            f"Claude Code cannot reach the provider '{provider}'. Use anthropic/<id>, or set `base_url` under "
            f"[providers.{provider}] in armrunner.toml to a server that speaks Anthropic's Messages protocol."
        )
    if model_id in _AUTOMATIC_MODELS:
        raise UsageError(f"{arm.model} leaves the choice of a model to Claude Code. Name one, as in {provider}/sonnet.")


def _model_access(context: Context) -> dict[str, str]:
    if not context.endpoint:
        return {"CLAUDE_CODE_MAX_RETRIES": "2"} | ({"ANTHROPIC_BASE_URL": context.gateway} if context.gateway else {})
    env = {
        "ANTHROPIC_BASE_URL": context.endpoint.base_url.removesuffix("/v1"),
        "ANTHROPIC_API_KEY": key_of(context.endpoint),
        "ANTHROPIC_AUTH_TOKEN": "",  # the user's own would go to this server too
        "CLAUDE_CODE_MAX_RETRIES": "0" if context.scripted else "1",  # only a retry shows a Retry-After
    }
    model_id = split_model(context.arm.model)[1]
    if not model_id.startswith(("claude", *CLAUDE_FAMILIES)):
        env["ANTHROPIC_DEFAULT_HAIKU_MODEL"] = model_id  # errands go to Haiku, which this server does not have
    return env | (_NO_COMPACTION if context.scripted else {})


def _tool_flags(context: Context, folder: Path) -> list[str]:
    """Return the flags for the arm's tools. Each is permitted by name, as root may not skip permission checks."""
    config, servers = context.arm.config, mcp_servers(context)
    names = (*servers, *plugin_servers(context.arm), *project_servers(context.arm))
    permitted = [*_BUILTIN_TOOLS, *(f"mcp__{_safe(name)}" for name in names)]
    # Not --allowedTools, which would also switch on the tools that are off by default.
    settings = write_json(folder / "permissions.json", {"permissions": {"allow": permitted}})
    declared = write_json(folder / "mcp.json", {"mcpServers": {name: _server(s) for name, s in servers.items()}})
    flags = ["--permission-mode", "dontAsk", "--settings", str(settings), "--mcp-config", str(declared)]
    if config.builtin_tools is not None:
        flags += ["--tools", ",".join(config.builtin_tools)]
    if denied := [_safe(name) for name in config.disabled_tools]:
        flags += ["--disallowedTools", ",".join([*denied, *(f"mcp__*__{name}" for name in denied)])]
    return flags


def _content_flags(arm: Arm, folder: Path) -> list[str]:
    for name, skill in skill_folders(arm).items():
        link_in(skill, folder / "skills" / name)
    flags = [part for path in arm.config.plugins for part in ("--plugin-dir", str(arm.locate(path)))]
    if arm.config.instructions:
        joined = write_text(folder / "instructions.md", joined_instructions(arm))
        flags += ["--append-system-prompt-file", str(joined)]
    return flags


def _safe(name: str) -> str:
    """A server's or a tool's name as Claude Code spells it."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)


def _server(server: McpServer) -> dict[str, Any]:
    def literal(value: str) -> str:
        return value.replace("${", "${ARMRUNNER_DOLLAR}{")  # Claude Code expands ${NAME}, once, and has no escape

    if server.url:
        return {"type": "http", "url": literal(server.url)}
    program, *arguments = map(literal, server.command)
    return {"command": program, "args": arguments, "env": {name: literal(value) for name, value in server.env.items()}}


AGENT = Claude()
