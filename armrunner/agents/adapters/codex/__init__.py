"""Launching Codex: @openai/codex."""

import json
import re
import shlex
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import tomli_w

from armrunner.agents.adapters.codex import catalog, credentials, plugins, providers, rollouts, tools
from armrunner.agents.adapters.codex.events import LOG_FILTER, CodexTranslator
from armrunner.agents.adapters.codex.skills import SKILL_ROUTE
from armrunner.agents.arm_contents import joined_instructions, skill_paths
from armrunner.agents.credentials.credential import Credential
from armrunner.agents.files import link_in, write_json, write_text
from armrunner.agents.installation import installed_version
from armrunner.agents.mcp_servers import RESOURCE_TOOLS, mcp_servers
from armrunner.agents.protocol import Agent, Context, Launch, Roles, Translator
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import refuse_native_extensions
from armrunner.arms.arm import Arm
from armrunner.arms.project_settings import project_servers
from armrunner.events import Record
from armrunner.gateway.matching import Noise
from armrunner.processes.environment import base_environment
from armrunner.providers.names import split_model
from armrunner.scripted.builtin import BuiltinScript, Spelling
from armrunner.settings.schema import McpServer

_INSTALL = "npm install -g @openai/codex@latest"
_SERVER_START_SECONDS = 60
_BOOKKEEPING = re.compile(r"^(Chunk ID: \w+|Wall time: [\d.]+ seconds|Original token count: \d+)$\n?", re.MULTILINE)
_SETTINGS = {
    # Confining the agent is the runner's job, so that every agent is confined alike.
    "approval_policy": "never",
    "sandbox_mode": "danger-full-access",
    "allow_login_shell": False,  # a login shell would replace PATH
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "check_for_update_on_startup": False,
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "otel": {"metrics_exporter": "none"},
}
_FEATURES_OFF = (
    # These come with the user's account, and so would differ between the preflight and a paid trial.
    "apps",
    "image_generation",
    "remote_plugin",
    "tool_suggest",
    "omit_skill_descriptions",  # a description is often the very thing that two arms differ in
    "shell_snapshot",  # it writes the environment, keys included, to a file
    "unbounded_connection_retries",
)


class Codex(Agent):
    name = "codex"
    tested_versions = ("0.177.3",)
    usual_providers = ("openai",)
    roles = Roles(edit=(tools.PATCH,), write=(tools.PATCH,), shell=tools.SHELL)
    tools_beside_servers = RESOURCE_TOOLS
    script = BuiltinScript(
        read=Spelling(tools.SHELL[0], lambda path: {"cmd": f"cat {shlex.quote(path)}"}),
        shell=Spelling(tools.SHELL[0], lambda command: {"cmd": command}),
        patch=Spelling(tools.PATCH, lambda patch: {"input": patch}),
        refusal=r"\A(apply_patch verification failed|Exit code: [1-9])",
    )
    skill_route = SKILL_ROUTE
    noise = (
        Noise("the ids of items", r'"id":"([a-z]+_[0-9a-f-]{36})"'),
        Noise("a command's id and duration", r'"output":"Chunk ID: (\w+\\nWall time: [\d.]+)'),
        Noise("a tool's duration", r'"output":"(?:Exit code: \d+\\n)?Wall time: ([\d.]+)'),
        Noise("an item's turn", r'_passthrough":\{"turn_id":"([\w-]+)"'),
        Noise("an item's time", r'_passthrough":\{"turn_id":"[\w-]*"(,"create_time":[\d.]+)'),
        Noise("the date", r"</shell>\\n +<current_date>([\d-]{10})<"),
    )

    def version(self) -> str:
        return installed_version(self.executable, _INSTALL)

    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        refuse_native_extensions(
            arm, "Codex has plugins and no extensions. Use `plugins`, a Python file of tools, or --agent pi"
        )
        providers.check(arm)
        plugins.check(arm)
        tools.check(arm, has_servers=bool(self.bundled_servers(arm)))

    def credential(self, arm: Arm) -> Credential:
        return credentials.find(arm)

    def launch(self, context: Context) -> Launch:
        arm, home = context.arm, _home(context)
        access, env = providers.configure(context)
        config = _SETTINGS | _model(context) | access
        policy = _server_policy(context)
        config["mcp_servers"] = {
            name: plugins.with_policy(policy, _server(server)) for name, server in mcp_servers(context).items()
        }
        config["plugins"] = {
            plugins.install(arm.locate(path), home, policy): {"enabled": True} for path in arm.config.plugins
        }
        config["skills"] = _skills(context)
        if arm.config.instructions:
            config["developer_instructions"] = joined_instructions(arm)
        config["features"] = dict.fromkeys(_FEATURES_OFF, False) | {"plugins": bool(arm.config.plugins)}
        tools.switch_off(arm, config)
        if "RUST_LOG" not in (*arm.config.env, *arm.config.pass_env):
            env |= {"RUST_LOG": LOG_FILTER}
            config["shell_environment_policy"] = {"exclude": ["RUST_LOG"]}
        flags = _read_the_project(context, config) if arm.config.project else []
        write_text(home / "config.toml", tomli_w.dumps(config))
        command = [self.executable, "exec", "--json", "--skip-git-repo-check", *flags]
        # The only hooks within reach are the arm's own, and nobody is there to approve them.
        if arm.config.plugins or arm.config.project:
            command.append("--dangerously-bypass-hook-trust")
        command += ["resume", "--last", "-"] if context.resume else ["-"]
        return Launch(command, env | {"CODEX_HOME": str(home)})

    def bundled_servers(self, arm: Arm) -> list[str]:
        return [*plugins.server_names(arm), *project_servers(arm)]

    def records_in_files(self, context: Context) -> Iterable[Record]:
        return rollouts.unread(_home(context))

    def follow_files(self, context: Context) -> Callable[[], Iterable[Record]]:
        return rollouts.Follower(_home(context))

    def readable_output(self, output: str) -> str:
        return _BOOKKEEPING.sub("", output)

    def translator(self, arm: Arm, version: str) -> Translator:
        has_hooks = bool(arm.config.plugins or arm.config.project)
        return WithSkillLoads(CodexTranslator(arm.model, ends_with_hooks=has_hooks), arm)


def _home(context: Context) -> Path:
    return context.state / "codex"


def _read_the_project(context: Context, config: dict[str, Any]) -> list[str]:
    """Trust the workspace, and return the flags for what its own config.toml must not overrule."""
    del config["project_doc_max_bytes"]
    config["projects"] = {context.cwd: {"trust_level": "trusted"}}
    kept = {key: config[key] for key in ("model", "model_reasoning_effort", "approval_policy", "sandbox_mode")}
    kept |= {f"mcp_servers.{name}.required": True for name in project_servers(context.arm)}
    return [part for key, value in kept.items() for part in ("-c", f"{key}={json.dumps(value)}")]


def _model(context: Context) -> dict[str, Any]:
    entry = catalog.entry_for(context.arm)
    effort = catalog.least_effort(entry) if context.thinking == "off" else context.thinking
    settings = {"model": split_model(context.arm.model)[1], "model_reasoning_effort": effort}
    if entry is None:
        return settings
    entry = tools.offering(context.arm, entry)
    if context.scripted:  # a script cannot write the summary that compaction asks for
        entry |= {"context_window": 10**9, "max_context_window": 10**9}
    return settings | {"model_catalog_json": str(write_json(_home(context) / "catalog.json", {"models": [entry]}))}


def _server_policy(context: Context) -> dict[str, Any]:
    """Return the settings for every MCP server. By default Codex skips a failed one, and passes few variables."""
    config = context.arm.config
    return {
        "required": True,
        "startup_timeout_sec": _SERVER_START_SECONDS,
        "default_tools_approval_mode": "approve",
        "disabled_tools": config.disabled_tools,
        "env_vars": [*base_environment(context.state, context.state), *config.pass_env, *config.env],
    }


def _server(server: McpServer) -> Record:
    return (
        {"url": server.url}
        if server.url
        else {"command": server.command[0], "args": server.command[1:], "env": server.env}
    )


def _skills(context: Context) -> dict[str, Any]:
    """Links the arm's skills in, and turns off those that come with Codex or with the workspace."""
    for number, folder in enumerate(skill_paths(context.arm)):
        link_in(folder, _home(context) / "skills" / str(number) / context.arm.neutral_name(folder.name))
    unwanted = () if context.arm.config.project else (".agents", ".codex")
    others = [path for name in unwanted for path in (context.workspace / name).rglob("SKILL.md")]
    return {"bundled": {"enabled": False}, "config": [{"path": str(path), "enabled": False} for path in others]}


AGENT = Codex()
