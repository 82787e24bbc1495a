"""Launching GitHub Copilot CLI."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from armrunner.agents.adapters.copilot import credentials, providers
from armrunner.agents.adapters.copilot.events import EXTENSION_ERROR, USAGE_RECORD, CopilotTranslator
from armrunner.agents.adapters.copilot.isolation import ignore_surroundings
from armrunner.agents.adapters.copilot.logs import last_refusal
from armrunner.agents.adapters.copilot.package import link_package, unpack
from armrunner.agents.adapters.copilot.plugins import (
    check_extension,
    check_plugin,
    extension_errors,
    install_extension,
    plugin_servers,
)
from armrunner.agents.arm_contents import joined_instructions, native_extensions, skill_paths
from armrunner.agents.credentials.credential import Credential
from armrunner.agents.files import read_objects, write_json
from armrunner.agents.installation import compile_cache_env, installed_version
from armrunner.agents.mcp_servers import mcp_servers, server_names
from armrunner.agents.protocol import Agent, Context, Launch, Roles, Translator
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import refuse_unknown_builtins
from armrunner.arms.arm import Arm
from armrunner.arms.project_settings import project_servers
from armrunner.errors import UsageError
from armrunner.events import Record
from armrunner.gateway.matching import Noise
from armrunner.providers.names import is_local, is_scripted
from armrunner.scripted.builtin import BuiltinScript, Spelling
from armrunner.scripted.skills import SkillRoute, SkillTool, listed_as_xml
from armrunner.settings.schema import McpServer

_SHELL_TOOLS = ("bash", "read_bash", "stop_bash", "list_bash")
_BUILTIN_TOOLS = (
    *("view", "create", "edit", "apply_patch", "grep", "rg", "glob", "skill", "sql", "session_store_sql", "web_fetch"),
    *("task", "read_agent", "write_agent", "list_agents", "fetch_copilot_cli_documentation", *_SHELL_TOOLS),
)
_HEADLESS = ("--output-format", "json", "--allow-all", "--no-ask-user")
_QUIET = ("--no-auto-update", "--disable-client-telemetry", "--no-remote-export")


class Copilot(Agent):
    name = "copilot"
    tested_versions = ("1.0.102",)
    usual_providers = (credentials.GITHUB, "anthropic", "openai", "openrouter")
    roles = Roles(read=("view",), edit=("edit", "apply_patch"), write=("create", "apply_patch"), shell=_SHELL_TOOLS)
    script = BuiltinScript(
        read=Spelling("view", lambda path: {"path": path}),
        replace=Spelling("edit", lambda path, old, new: {"path": path, "old_str": old, "new_str": new}),
        write=Spelling("create", lambda path, content: {"path": path, "file_text": content}, "already exists"),
        shell=Spelling("bash", lambda command: {"command": command, "description": "Edit"}),
        patch=Spelling("apply_patch", lambda patch: {"input": patch}, "already exists"),
    )
    skill_route = SkillRoute(listed_as_xml, SkillTool("skill", "skill", body_follows=True))
    noise = (Noise("the time of a prompt", r'"(?:text|content)":"<current_datetime>([^<"]{10,40})<'),)

    def version(self) -> str:
        return installed_version(self.executable, "npm install -g @github/copilot@latest")

    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        refuse_unknown_builtins(arm, _BUILTIN_TOOLS)
        providers.check(arm)
        for path in arm.config.plugins:
            check_plugin(arm, path)
        for extension in native_extensions(arm):
            check_extension(arm, extension)
        loaded = [name for name in arm.config.disabled_tools if name not in _BUILTIN_TOOLS]
        if loaded and arm.config.builtin_tools is not None and (arm.config.plugins or native_extensions(arm)):
            raise UsageError(
                f"The arm '{arm.name}' sets `builtin_tools`, beside which Copilot cannot disable '{loaded[0]}' of a "
                "plugin or an extension. Name the unwanted built-in tools under `disabled_tools` instead."
            )
        unpack(self.executable)

    def credential(self, arm: Arm) -> Credential:
        return credentials.find(arm)

    def launch(self, context: Context) -> Launch:
        arm, folder = context.arm, context.state / "copilot"
        env = providers.configure(context) | link_package(context.state) | compile_cache_env(self.executable)
        # With tool search, Copilot would hold a large server's tools back until the model looks for them.
        settings = {"toolSearch": False, "hooks": _instructions(arm, folder)}
        settings |= {} if arm.config.project else ignore_surroundings(context.workspace)
        write_json(folder / "settings.json", settings | {"skillDirectories": list(map(str, skill_paths(arm)))})
        env |= _configure_servers(context, folder)
        # Copilot resumes a session whose id it knows.
        command = [self.executable, *_HEADLESS, "--disable-builtin-mcps", *_QUIET, f"--session-id={context.session_id}"]
        if arm.config.project:
            env["COPILOT_ALLOW_ALL"] = "true"  # unlike the flag, it also trusts the folder's hooks and servers
            command += ["--model", env["COPILOT_MODEL"]]  # the project's settings may name another
        else:
            command.append("--no-custom-instructions")
        command += self._tool_lists(arm)
        if context.thinking != "off":
            command += ["--reasoning-effort", context.thinking]
        for path in arm.config.plugins:
            command += ["--plugin-dir", str(arm.locate(path))]
        for extension in native_extensions(arm):
            install_extension(arm, extension, folder)
        # The tool cache would have a later round offer the tools of a server that has not started.
        env |= {"COPILOT_CLI_ENABLED_FEATURE_FLAGS": "EXTENSIONS", "COPILOT_MCP_TOOL_CACHE": "false"}
        return Launch(command, env | {"COPILOT_HOME": str(folder)})

    def bundled_servers(self, arm: Arm) -> list[str]:
        bundled = [name for path in arm.config.plugins for name in plugin_servers(arm.locate(path))]
        return [*bundled, *project_servers(arm)]

    def records_in_files(self, context: Context) -> Iterator[Record]:
        for name, error in extension_errors(context.state / "copilot").items():
            yield {"type": EXTENSION_ERROR, "data": {"name": name, "error": error}}
        yield from last_refusal(context.state / "copilot")
        # Tokens are only in the session's log. Unlike the usage file, it survives a timeout.
        log = context.state / "copilot/session-state" / context.session_id / "events.jsonl"
        yield from (record for record in read_objects(log) if record.get("type") == USAGE_RECORD)

    def translator(self, arm: Arm, version: str) -> Translator:
        impatient = is_scripted(arm.model) or is_local(arm.model) or arm.provider.base_url
        return WithSkillLoads(CopilotTranslator(arm.model, retries=0 if impatient else 1), arm, self.skill_route.tool)

    def _tool_lists(self, arm: Arm) -> list[str]:
        """Return the flag that allows or denies tools. Given both lists, Copilot heeds the allow-list alone."""
        allowed, denied = arm.config.builtin_tools, arm.config.disabled_tools
        if allowed is not None:
            kept = [f"builtin:{name}" for name in allowed if name not in denied]
            return [f"--available-tools={','.join([*kept, 'mcp:*', 'custom:*'])}"]
        servers = [*server_names(arm), *self.bundled_servers(arm)]
        served = [re.sub(r"[^\w-]", "-", f"{server}-{name}") for server in servers for name in denied]
        return [f"--excluded-tools={','.join([*denied, *served])}"] if denied else []


def _configure_servers(context: Context, folder: Path) -> dict[str, str]:
    """Write the MCP configuration, and return the variables that carry values which Copilot would expand."""
    variables: dict[str, str] = {}

    def literal(value: str) -> str:
        name = f"ARMRUNNER_MCP_{len(variables)}"
        variables[name] = value
        return f"${{{name}}}"

    def transport(server: McpServer) -> dict[str, Any]:
        if server.url:
            return {"type": "http", "url": server.url}
        return {
            "type": "local",
            "command": server.command[0],
            "args": [literal(part) if "$" in part else part for part in server.command[1:]],
            "env": {key: value and literal(value) for key, value in server.env.items()},
        }

    tools = {"tools": ["*"], "excludeTools": context.arm.config.disabled_tools}
    servers = {name: transport(server) | tools for name, server in mcp_servers(context).items()}
    write_json(folder / "mcp-config.json", {"mcpServers": servers})
    return variables


def _instructions(arm: Arm, folder: Path) -> dict[str, Any]:
    """Return a hook that adds the arm's instructions. Copilot reads instruction files only with the workspace's."""
    if not arm.config.instructions:
        return {}
    file = write_json(folder / "instructions.json", {"additionalContext": joined_instructions(arm)})
    return {"sessionStart": [{"type": "command", "bash": f"cat {shlex.quote(str(file))}"}]}


AGENT = Copilot()
