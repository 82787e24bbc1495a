"""Launching Gemini CLI."""

import os
import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import tomli_w

from armrunner.agents.adapters.gemini import credentials, extensions, providers
from armrunner.agents.adapters.gemini.events import LOAD_FAILURE, GeminiTranslator
from armrunner.agents.adapters.gemini.logs import Follower, load_failures, saved_answers, server_logs
from armrunner.agents.arm_contents import joined_instructions, native_extensions, single_skill_paths
from armrunner.agents.credentials.credential import Credential
from armrunner.agents.files import link_in, write_json, write_text
from armrunner.agents.installation import compile_cache_env, installed_version
from armrunner.agents.mcp_servers import mcp_servers, server_names
from armrunner.agents.protocol import Agent, Context, Launch, Roles, Translator
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import refuse_keys, refuse_unknown_builtins
from armrunner.arms.arm import Arm
from armrunner.arms.project_files import project_files
from armrunner.arms.project_settings import project_servers
from armrunner.errors import UsageError
from armrunner.events import Record
from armrunner.gateway.matching import Noise
from armrunner.providers.names import split_model
from armrunner.scripted.builtin import BuiltinScript, Spelling
from armrunner.scripted.skills import SkillRoute, SkillTool, listed_as_xml
from armrunner.settings.schema import McpServer

_RESOURCE_TOOLS = ("list_mcp_resources", "read_mcp_resource")
_BUILTIN_TOOLS = (
    *("read_file", "replace", "write_file", "list_directory", "glob", "grep_search"),
    *("run_shell_command", "list_background_processes", "read_background_output"),
    *("web_fetch", "google_web_search", *_RESOURCE_TOOLS),
    *("activate_skill", "invoke_agent", "update_topic", "write_todos", "enter_plan_mode", "exit_plan_mode"),
)
_ALIASES = re.compile(r"auto(-.*)?|pro|flash(-lite)?")
_BUDGETS = {"off": 0, "low": 2048, "medium": 8192, "high": 24576}
_LEAST_PRO_BUDGET = 128
_STEADY = Path(__file__).with_name("steady.cjs")
_VERBATIM_COMMAND = "request"
_BOOKKEEPING = re.compile(r"^Process Group PGID: \d+$\n?", re.MULTILINE)


class Gemini(Agent):
    name = "gemini"
    tested_versions = ("0.72.0",)
    usual_providers = ("google",)
    roles = Roles(read=("read_file",), edit=("replace",), write=("write_file",), shell=("run_shell_command",))
    tools_beside_servers = _RESOURCE_TOOLS
    thinking_levels = tuple(_BUDGETS)
    script = BuiltinScript(
        read=Spelling("read_file", lambda path: {"file_path": path}),
        replace=Spelling(
            "replace",
            lambda path, old, new: {"file_path": path, "instruction": "Edit.", "old_string": old, "new_string": new},
        ),
        write=Spelling("write_file", lambda path, content: {"file_path": path, "content": content}),
        shell=Spelling("run_shell_command", lambda command: {"command": command}),
        refusal=r"\A(?!Successfully|Created new file)",
    )
    skill_route = SkillRoute(listed_as_xml, SkillTool("activate_skill", "name"))
    noise = (
        Noise("a command's process id", r'\\nProcess Group PGID: (\d+)(?:\\n</\w+>)?"\}'),
        Noise("the date", r"context for our chat\.\\nToday's date is ([^(]{8,40})\("),
    )

    def version(self) -> str:
        return installed_version(self.executable, "npm install -g @google/gemini-cli@latest")

    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        refuse_keys(arm, ["plugins"], "Gemini CLI has extensions and no plugins")
        refuse_unknown_builtins(arm, _BUILTIN_TOOLS)
        providers.check(arm)
        if (taken := f".gemini/commands/{_VERBATIM_COMMAND}.toml") in project_files(arm):
            raise UsageError(f"The arm '{arm.name}' has {taken}, whose name armrunner needs for prompts. Rename it.")
        if _ALIASES.fullmatch(split_model(arm.model)[1]):
            raise UsageError(
                f"With {arm.model}, Gemini CLI would choose the model. Give a full id, such as google/gemini-3.8-flash."
            )
        for folder in native_extensions(arm):
            extensions.check(arm, folder)

    def credential(self, arm: Arm) -> Credential:
        return credentials.find(arm)

    def launch(self, context: Context) -> Launch:
        arm, folder, log = context.arm, _folder(context), _log(context)
        auth, env = providers.configure(context)
        write_json(folder / "settings.json", _settings(context, auth))
        write_text(folder / "policies/arm.toml", _policy(arm, [*server_names(arm), *self.bundled_servers(arm)]))
        write_text(folder / f"commands/{_VERBATIM_COMMAND}.toml", tomli_w.dumps({"prompt": ""}))
        write_text(log, "")
        if arm.config.instructions:
            write_text(folder / "GEMINI.md", joined_instructions(arm))
        for number, skill in enumerate(single_skill_paths(arm)):
            link_in(skill, folder / f"skills/{number}")
        for number, extension in enumerate(native_extensions(arm)):
            extensions.link(extension, folder / f"extensions/{number}")
        # --skip-trust comes into force after the settings are read, so the workspace's own stay out.
        command = [self.executable, "--output-format", "stream-json", "--skip-trust", "--approval-mode", "yolo"]
        command += ["--model", split_model(arm.model)[1]]
        if context.resume and any(folder.glob("tmp/*/chats/session-*")):
            command += ["--resume", "latest"]
        env |= compile_cache_env(self.executable) | _steady_order(context)
        if arm.config.project:
            env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
        return Launch(command, env | credentials.HEADLESS | {"GEMINI_DEBUG_LOG_FILE": str(log)})

    def stdin(self, prompt: str) -> str:
        """The CLI runs `/name` and inlines `@path`, and would pass an escape's backslash on to the model.

        What follows a custom command that has no template is passed on untouched, after the command's name.
        """
        return f"/{_VERBATIM_COMMAND}\n{prompt}" if prompt.startswith("/") or "@" in prompt else prompt

    def bundled_servers(self, arm: Arm) -> list[str]:
        bundled = [name for folder in native_extensions(arm) for name in extensions.server_names(folder)]
        return [*bundled, *project_servers(arm)]

    def records_in_files(self, context: Context) -> Iterator[Record]:
        yield from load_failures(_log(context))
        yield from server_logs(context.state / "servers")
        yield from saved_answers(_folder(context), _reported(context))

    def follow_files(self, context: Context) -> Callable[[], Iterable[Record]]:
        return Follower(_folder(context), _reported(context))

    def readable_output(self, output: str) -> str:
        return _BOOKKEEPING.sub("", output)

    def translator(self, arm: Arm, version: str) -> Translator:
        return WithSkillLoads(
            GeminiTranslator(arm.model, ends_with_hooks=bool(arm.config.extensions or arm.config.project)),
            arm,
            self.skill_route.tool,
        )


def _steady_order(context: Context) -> dict[str, str]:
    """Return the variable that has the CLI list its skills in one order, without which coupled arms would fork."""
    if context.scripted:
        return {}
    config, preload = context.arm.config, write_text(context.state / _STEADY.name, _STEADY.read_text())
    passed = os.environ.get("NODE_OPTIONS", "") if "NODE_OPTIONS" in config.pass_env else ""
    own = context.expand(config.env.get("NODE_OPTIONS", passed))
    return {"NODE_OPTIONS": f'{own} --require "{preload}"'.lstrip()}


def _folder(context: Context) -> Path:
    return context.state / "home/.gemini"


def _reported(context: Context) -> Path:
    return context.state / "reported.json"


def _log(context: Context) -> Path:
    return context.state / "debug.log"


def _settings(context: Context, auth: dict[str, Any]) -> dict[str, Any]:
    config, servers = context.arm.config, mcp_servers(context)
    thinking = {"generateContentConfig": {"thinkingConfig": _thinking(context)}}
    settings = credentials.QUIET | {
        "general": {"enableAutoUpdate": False, "maxAttempts": 1 if context.endpoint else 2},
        "advanced": {"ignoreLocalEnv": True},
        "context": {"memoryBoundaryMarkers": []},  # no GEMINI.md from above the workspace
        "security": {
            "auth": auth,
            # Servers are otherwise denied any variable that is named like a secret.
            "environmentVariableRedaction": {"allowed": [*config.pass_env, *config.env]},
        },
        "modelConfigs": {"customOverrides": [{"match": {"isChatModel": True}, "modelConfig": thinking}]},
        "mcpServers": {
            name: _server(server, context.state / "servers" / quote(name, safe="")) for name, server in servers.items()
        },
    }
    if servers or config.extensions or project_servers(context.arm):
        # The CLI would go on without what failed to load. A hook's exit status 2 stops it before its first request.
        guard = f"! grep -E {shlex.quote(LOAD_FAILURE)} {shlex.quote(str(_log(context)))} >&2 || exit 2"
        settings["hooks"] = {"BeforeAgent": [{"hooks": [{"type": "command", "command": guard}]}]}
    if context.scripted:
        # Both would put questions to the model that a script cannot answer.
        settings["model"] = {"disableLoopDetection": True, "compressionThreshold": 10**6}
    return settings


def _thinking(context: Context) -> dict[str, Any]:
    """Return the thinking configuration. Some models cannot stop thinking, so `off` is the least that they take."""
    model_id, level = split_model(context.arm.model)[1], context.thinking
    if re.match(r"gemini-(?![12]\.)", model_id):
        return {"thinkingLevel": "LOW" if level == "off" else level.upper()}
    budget = max(_BUDGETS[level], _LEAST_PRO_BUDGET if model_id.startswith("gemini-2.5-pro") else 0)
    return {"thinkingBudget": budget, "includeThoughts": budget > 0}


def _server(server: McpServer, stem: Path) -> dict[str, Any]:
    """Return a server's settings, which start it through a shell script.

    The CLI expands `$` in settings, drops variables such as PYTHONPATH, and never reads a server's stderr.
    """
    if server.url:
        return {"httpUrl": server.url}
    exports = "".join(f"{shlex.quote(f'{key}={value}')} " for key, value in server.env.items())
    script, log = Path(f"{stem}.sh"), shlex.quote(f"{stem}.log")
    write_text(script, f"""exec env {exports}sh -c 'exec "$@"' sh {shlex.join(server.command)} 2> {log}\n""")
    return {"command": "sh", "args": [str(script)]}


def _policy(arm: Arm, servers: list[str]) -> str:
    """Return a policy file that denies tools. An allow-list would overrule what an extension's policies deny."""
    allowed, denied = arm.config.builtin_tools, arm.config.disabled_tools
    names = [*denied, *(name for name in _BUILTIN_TOOLS if allowed is not None and name not in allowed)]
    names += [_mcp_name(server, tool) for server in servers for tool in denied]
    return tomli_w.dumps({"rule": [{"toolName": names, "decision": "deny", "priority": 999}]}) if names else ""


def _mcp_name(server: str, tool: str) -> str:
    name = re.sub(r"[^\w.:-]", "_", "mcp_" + f"{server}_{tool}".removeprefix("mcp_"), flags=re.ASCII)
    return name if len(name) < 64 else f"{name[:30]}...{name[-30:]}"


AGENT = Gemini()
