"""Launching OpenCode."""

import json
import os
from pathlib import Path
from typing import Any

from armrunner.agents.adapters.opencode import credentials, providers
from armrunner.agents.adapters.opencode.events import OpenCodeTranslator
from armrunner.agents.arm_contents import skill_paths
from armrunner.agents.credentials.auth_files import COMMON_PROVIDERS
from armrunner.agents.credentials.credential import Credential
from armrunner.agents.files import link_in, users_folder, write_text
from armrunner.agents.installation import installed_version
from armrunner.agents.invocations import Invocation
from armrunner.agents.mcp_servers import RESOURCE_TOOLS, mcp_servers
from armrunner.agents.protocol import Agent, Context, Launch, Roles, Translator
from armrunner.agents.skill_loads import WithSkillLoads
from armrunner.agents.unsupported import IF_IT_IS_BUILT, refuse_native_extensions, refuse_unknown_builtins
from armrunner.arms.arm import Arm
from armrunner.arms.project_settings import project_code
from armrunner.errors import UsageError
from armrunner.events.fields import mapping, text
from armrunner.files.times import AFTER_BUILD, set_times
from armrunner.gateway.matching import Noise
from armrunner.scripted.builtin import BuiltinScript, Spelling
from armrunner.scripted.skills import SkillRoute, SkillTool, listed_as_xml
from armrunner.settings.packages import read_package_json

_BUILTIN_TOOLS = (
    *("read", "edit", "write", "apply_patch", "bash", "glob", "grep", "skill", "task", "todowrite"),
    *("webfetch", "websearch", *RESOURCE_TOOLS),
)
_PROBE = Path(__file__).with_name("probe.js")
_INDEX_FILES = ("index.ts", "index.tsx", "index.js", "index.mjs", "index.cjs")
_LONGEST_WAIT_SECONDS = 10
_PROJECT_SWITCHES = [f"OPENCODE_DISABLE_{part}" for part in ("PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")]


class OpenCode(Agent):
    name = "opencode"
    tested_versions = ("1.19.5",)
    usual_providers = COMMON_PROVIDERS
    roles = Roles(read=("read",), edit=("edit", "apply_patch"), write=("write", "apply_patch"), shell=("bash",))
    tools_beside_servers = RESOURCE_TOOLS
    script = BuiltinScript(
        read=Spelling("read", lambda path: {"filePath": path}),
        replace=Spelling("edit", lambda path, old, new: {"filePath": path, "oldString": old, "newString": new}),
        write=Spelling("write", lambda path, content: {"filePath": path, "content": content}),
        shell=Spelling("bash", lambda command: {"command": command}),
        patch=Spelling("apply_patch", lambda patch: {"patchText": patch}),
    )
    skill_route = SkillRoute(listed_as_xml, SkillTool("skill", "name"))
    noise = (Noise("the date", r"\\n  Today's date: ([\w ]{15})\\n</env>"),)

    def version(self) -> str:
        return installed_version(self.executable, "npm install -g opencode-ai@latest")

    def check(self, arm: Arm, version: str, *, recovery: bool) -> None:
        refuse_native_extensions(arm, "OpenCode takes only Python tools there. Put an OpenCode plugin under `plugins`")
        refuse_unknown_builtins(arm, _BUILTIN_TOOLS)
        for plugin in arm.config.plugins:
            if not (entry := _entry_point(arm.locate(plugin))).is_file():
                raise UsageError(
                    f"The arm '{arm.name}' has no {os.path.relpath(entry, arm.root)}, the entry point of its plugin. "
                    f"{IF_IT_IS_BUILT}"
                )
        providers.check(arm)

    def credential(self, arm: Arm) -> Credential:
        return credentials.find(arm)

    def launch(self, context: Context) -> Launch:
        arm, home = context.arm, context.state / "home"
        model, config, env = providers.configure(context)
        _write_config(context.state, _arm_config(context) | config)
        # Without it, OpenCode downloads ripgrep anew in each trial.
        link_in(users_folder("XDG_CACHE_HOME", ".cache") / "opencode/bin/rg", home / ".cache/opencode/bin/rg")
        variant = "none" if context.thinking == "off" else context.thinking
        # A title of our own spares the request for one.
        command = [self.executable, "run", "--format", "json", "--auto", "--title", "task", "--dir", context.cwd]
        command += ["--model", model, "--variant", variant, "--print-logs", "--log-level", "ERROR"]
        orders = {
            "unlisted": _unlisted_builtins(arm),
            "denied": arm.config.disabled_tools,
            "plugins": [str(_entry_point(arm.locate(path))) for path in arm.config.plugins],
            "variant": variant,
            "patience": 0 if context.endpoint else _LONGEST_WAIT_SECONDS,
        }
        env |= credentials.SWITCHED_OFF
        if arm.config.project:
            env = {name: value for name, value in env.items() if name not in _PROJECT_SWITCHES}
            _spare_the_sdk(context)
        if not context.resume:
            _make_room_for_project_id(context.workspace / ".git")
        if context.invocation:
            command += ["--command", context.invocation.name]
        return Launch(
            command + (["--continue"] if context.resume else []), env | {"ARMRUNNER_OPENCODE": json.dumps(orders)}
        )

    def invoking_stdin(self, prompt: str, invocation: Invocation) -> str:
        return invocation.arguments

    def translator(self, arm: Arm, version: str) -> Translator:
        return WithSkillLoads(OpenCodeTranslator(arm.model), arm, self.skill_route.tool)


def _arm_config(context: Context) -> dict[str, Any]:
    arm = context.arm
    no_skills = "skill" in (*_unlisted_builtins(arm), *arm.config.disabled_tools)
    return {
        "autoupdate": False,
        "share": "disabled",
        "snapshot": False,
        "instructions": [str(arm.locate(path)) for path in arm.config.instructions],
        "skills": {"paths": list(map(str, skill_paths(arm)))},
        "plugin": [*(arm.locate(path).as_uri() for path in arm.config.plugins), _PROBE.as_uri()],
        "mcp": {
            name: {"type": "remote", "url": server.url, "oauth": False}
            if server.url
            else {"type": "local", "command": server.command, "environment": server.env}
            for name, server in mcp_servers(context).items()
        },
        # The probe hides tools, but only a permission takes the list of skills out of the system prompt.
        "permission": {"skill": "deny"} if no_skills else {},
    }


def _spare_the_sdk(context: Context) -> None:
    """OpenCode would install its plugin SDK into .opencode/ in each trial, though only code there can need it."""
    folder = context.workspace / ".opencode"
    if context.resume or folder.is_symlink() or not folder.is_dir() or project_code(context.arm):
        return
    for place, content in credentials.PLUGIN_SDK.items():
        if not os.path.lexists(stub := folder / place.removeprefix("home/.config/opencode/")):
            write_text(stub, content)


def _make_room_for_project_id(git: Path) -> None:
    """OpenCode fills this file as it starts. Creating it would give .git the present time, which `ls -la` shows."""
    if git.is_dir() and not git.is_symlink() and not os.path.lexists(git / "opencode"):
        (git / "opencode").touch()
        set_times(git, ["opencode"], AFTER_BUILD)


def _unlisted_builtins(arm: Arm) -> list[str]:
    allowed = arm.config.builtin_tools
    return [] if allowed is None else [name for name in _BUILTIN_TOOLS if name not in allowed]


def _write_config(state: Path, config: dict[str, Any]) -> None:
    for place, content in credentials.PLUGIN_SDK.items():
        write_text(state / place, content)
    # It would fill in {env:...} and {file:...} anywhere in the text.
    literal = json.dumps(config).replace("{env:", r"\u007benv:").replace("{file:", r"\u007bfile:")
    write_text(state / "home/.config/opencode/opencode.json", literal)


def _entry_point(plugin: Path) -> Path:
    """Return the file that OpenCode imports for a plugin. It silently skips one that is missing."""
    if not plugin.is_dir():
        return plugin
    manifest = read_package_json(plugin)
    server = mapping(manifest.get("exports")).get("./server")
    declared = (server, mapping(server).get("import"), mapping(server).get("default"), manifest.get("main"))
    if entry := next(filter(None, map(text, declared)), None):
        return plugin / entry
    return next((plugin / name for name in _INDEX_FILES if (plugin / name).exists()), plugin / _INDEX_FILES[0])


AGENT = OpenCode()
