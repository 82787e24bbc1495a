"""Launching Pi: @earendil-works/pi-coding-agent, and the earlier @mariozechner line."""

import json
import re
from pathlib import Path
from typing import Any

from armrunner.agents.adapters.pi import credentials, providers
from armrunner.agents.adapters.pi.events import PiTranslator
from armrunner.agents.arm_contents import native_extensions
from armrunner.agents.credentials.auth_files import COMMON_PROVIDERS
from armrunner.agents.credentials.credential import Credential
from armrunner.agents.files import write_json
from armrunner.agents.installation import compile_cache_env, installed_version
from armrunner.agents.mcp_servers import RESOURCE_TOOLS, mcp_servers, server_names
from armrunner.agents.protocol import Agent, Context, Launch, Roles, Translator
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import IF_IT_IS_BUILT, refuse_keys, refuse_unknown_builtins
from armrunner.arms.arm import Arm
from armrunner.arms.project_files import project_files
from armrunner.errors import UsageError
from armrunner.events.fields import items, mapping, text
from armrunner.events.tool_names import plain
from armrunner.providers.names import split_model
from armrunner.scripted.builtin import BuiltinScript, Spelling
from armrunner.scripted.skills import SkillRoute, listed_as_xml
from armrunner.settings.packages import read_package_json
from armrunner.settings.schema import McpServer

_INSTALL = "npm install -g @earendil-works/pi-coding-agent@latest"
_BUILTIN_TOOLS = ("read", "bash", "edit", "write", "grep", "find", "ls")
_APPENDED = ".pi/APPEND_SYSTEM.md"
_PROBE = Path(__file__).with_name("probe.mjs")
# Each of these shuts out a part of the user's or the workspace's configuration. An empty system prompt
# keeps Pi's own, and stops it from reading SYSTEM.md.
_ISOLATION = ("--no-extensions", "--no-skills", "--no-prompt-templates", "--no-themes", "--no-context-files")


class Pi(Agent):
    name = "pi"
    tested_versions = ("1.10.0", "0.73.1")
    usual_providers = COMMON_PROVIDERS
    roles = Roles(read=("read",), edit=("edit",), write=("write",), shell=("bash",))
    tools_beside_servers = RESOURCE_TOOLS
    switchable_tools = _BUILTIN_TOOLS
    extensions_add_bare_tools = True
    script = BuiltinScript(
        read=Spelling("read", lambda path: {"path": path}),
        replace=Spelling("edit", lambda path, old, new: {"path": path, "edits": [{"oldText": old, "newText": new}]}),
        write=Spelling("write", lambda path, content: {"path": path, "content": content}),
        shell=Spelling("bash", lambda command: {"command": command}),
    )
    skill_route = SkillRoute(listed_as_xml, read=lambda path: ("read", {"path": path}))

    def version(self) -> str:
        return installed_version(self.executable, _INSTALL)

    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        refuse_keys(arm, ["plugins"], "Pi has extensions and no plugins")
        refuse_unknown_builtins(arm, _BUILTIN_TOOLS)
        if server_names(arm) and _is_legacy(version):
            raise UsageError(
                f"The arm '{arm.name}' needs MCP, which Pi {version} does not have. Upgrade with `{_INSTALL}`."
            )
        providers.check(arm)
        for package in native_extensions(arm):
            _check_manifest(arm, package)

    def credential(self, arm: Arm) -> Credential:
        return credentials.find(arm)

    def launch(self, context: Context) -> Launch:
        arm, folder = context.arm, context.state / "pi"
        provider, model_id = split_model(arm.model)
        env = providers.configure(context, folder, legacy=_is_legacy(context.version))
        command = [
            self.executable,
            "--mode",
            "json",
            "-p",
            *([] if arm.config.project else [*_ISOLATION, "--system-prompt", ""]),
        ]
        command += ["--model", f"{provider}/{model_id}", "--thinking", context.thinking]
        command += ["--session", str(context.state / "session.jsonl")]
        for path in _appended(context):
            command += ["--append-system-prompt", path]
        for path in arm.config.skills:
            command += ["--skill", str(arm.locate(path))]
        if arm.config.builtin_tools is not None:
            command.append("--no-builtin-tools")  # the probe turns the allowed ones back on
        extensions = [*arm.provider.extension, *map(str, native_extensions(arm))]
        if not _is_legacy(context.version):
            # An extension may register a server of its own, so MCP is on in every arm.
            extensions.append("builtin:mcp")
            servers = {name: _server(server) for name, server in mcp_servers(context).items()}
            write_json(folder / "mcp.json", {"mcpServers": servers})
            command.append("--approve" if arm.config.project else "--no-approve")
            if denied := arm.config.disabled_tools:  # a server's tools arrive too late for the probe to remove
                command += ["--exclude-tools", ",".join([*denied, *(f"mcp__*__{plain(name)}" for name in denied)])]
        for path in (*extensions, str(_PROBE)):
            command += ["-e", path]
        lists = {"allowed": arm.config.builtin_tools, "denied": arm.config.disabled_tools, "servers": server_names(arm)}
        env |= credentials.OFFLINE | compile_cache_env(self.executable)
        return Launch(command, env | {"PI_CODING_AGENT_DIR": str(folder), "ARMRUNNER_PI_TOOLS": json.dumps(lists)})

    def translator(self, arm: Arm, version: str) -> Translator:
        return WithSkillLoads(PiTranslator(legacy=_is_legacy(version)), arm)


def _appended(context: Context) -> list[str]:
    """What to add to the system prompt. Given anything, even an empty text, Pi looks for no APPEND_SYSTEM.md."""
    arm = context.arm
    paths = [str(arm.locate(path)) for path in arm.config.instructions]
    if not arm.config.project:
        return paths or [""]
    return [f"{context.cwd}/{_APPENDED}", *paths] if paths and _APPENDED in project_files(arm) else paths


def _is_legacy(version: str) -> bool:
    return version.startswith("0.")


def _server(server: McpServer) -> dict[str, Any]:
    if server.url:
        return {"url": server.url, "exposure": "direct"}
    # Pi would run a value that starts with "!", and expand "$".
    literal = {name: re.sub(r"\$|^!", r"$\g<0>", value) for name, value in server.env.items()}
    return {"command": server.command[0], "args": server.command[1:], "env": literal, "exposure": "direct"}


def _check_manifest(arm: Arm, package: Path) -> None:
    """Refuse a manifest entry that does not exist, which Pi would silently skip."""
    manifest = mapping(read_package_json(package).get("pi"))
    for entry in map(text, items(manifest.get("extensions")) + items(manifest.get("skills"))):
        if entry.startswith(("!", "+", "-")) or (package / entry).exists():
            continue
        if "*" not in entry or not any(package.glob(entry.lstrip("./"))):
            raise UsageError(
                f"The arm '{arm.name}' has no {entry}, which its package.json names under `pi`. {IF_IT_IS_BUILT}"
            )


AGENT = Pi()
