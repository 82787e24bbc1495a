"""What a project's settings files say: its hooks, its MCP servers, and what would redirect the model."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import NamedTuple

from armrunner.arms.arm import Arm
from armrunner.arms.project_files import OPENCODE_SETTINGS, parse_json, project_files
from armrunner.arms.project_paths import matches_one
from armrunner.basic.front_matter import field_of, split_front_matter
from armrunner.errors import UsageError
from armrunner.events import Record
from armrunner.events.fields import mapping, records, text

_CLAUDE_FILES = (".claude/settings.json", ".claude/settings.local.json")
_VARIABLE = re.compile(r"^\s*(?:export\s+)?(\w+)\s*[=:]", re.MULTILINE)
_PATH = re.compile(r"[\w.@+-]+(?:/[\w.@+-]+)*")


class _Settings(NamedTuple):
    files: tuple[str, ...] = ()
    redirects: tuple[str, ...] = ()
    """Patterns of dotted keys, in lower case. A plain `model` is absent where the adapter's flag overrules it."""
    servers: str = "mcpServers"
    code: tuple[str, ...] = ()
    """Files of code that the agent runs as it starts."""
    choosers: tuple[str, ...] = ()
    """Sub-agents and commands whose own `model` no flag overrules."""


_SETTINGS = {
    "claude": _Settings(
        (*_CLAUDE_FILES, ".mcp.json"),
        (
            *("apikeyhelper", "awsauthrefresh", "awscredentialexport", "gcpauthrefresh", "forcelogin*"),
            *("fallbackmodel", "modeloverrides", "env.anthropic_*", "env.http*_proxy", "env.claude_config_dir"),
            *("env.claude_code_use_bedrock", "env.claude_code_use_vertex", "env.claude_code_use_foundry"),
            *("env.claude_code_oauth_*", "env.claude_code_subagent_model*", "env.aws_bearer_token_bedrock"),
        ),
    ),
    "codex": _Settings(
        (".codex/config.toml", ".codex/hooks.json"),
        ("model_provider*", "*_base_url", "model_catalog_json", "profile", "forced_*", "cli_auth_credentials_store"),
        servers="mcp_servers",
        choosers=(".codex/agents/*.toml",),
    ),
    "copilot": _Settings(
        (".github/copilot/settings*.json", ".github/hooks/*.json", ".github/mcp.json", ".mcp.json", *_CLAUDE_FILES),
        ("env.copilot_*",),
        code=(".github/extensions/*/extension.mjs",),
        choosers=(".github/agents/**/*.md",),
    ),
    "gemini": _Settings(
        (".gemini/settings.json", ".gemini/.env"),
        (
            "security.auth",
            "modelconfigs",
            "gemini_api_key*",
            "gemini_model",
            "google_*",
            "code_assist_*",
            "http*_proxy",
        ),
        choosers=(".gemini/agents/*.md",),
    ),
    "opencode": _Settings(
        OPENCODE_SETTINGS,
        ("provider", "small_model", "agent.*.model", "command.*.model", "*abled_providers"),
        servers="mcp",
        choosers=(".opencode/agent*/**/*.md", ".opencode/command*/**/*.md"),
        code=(".opencode/plugin*/*.[jt]s", ".opencode/tool*/*.[jt]s"),
    ),
    "pi": _Settings(
        (".pi/settings.json", ".pi/mcp.json"),
        ("httpproxy",),
        code=(".pi/extensions/*.[jt]s", ".pi/extensions/*/index.[jt]s"),
    ),
}


class Hook(NamedTuple):
    file: str
    event: str = ""
    """Empty for a file of code, which chooses its own events."""
    action: str = ""


def refuse_redirects(arm: Arm) -> None:
    """The run would pay one provider and measure another, or send the user's key to the project's server."""
    for file, key in _redirects(arm):
        raise UsageError(
            f"In the arm '{arm.name}', {file} sets `{key}`, which would redirect the model or its credential. "
            "Remove that setting, or give `project` a list of paths that leaves the file out."
        )


def project_servers(arm: Arm) -> list[str]:
    return [name for settings in _read(arm).values() for name in mapping(settings.get(_of(arm).servers))]


def project_code(arm: Arm) -> list[str]:
    return [path for path in project_files(arm) if matches_one(path, _of(arm).code)]


def project_hooks(arm: Arm) -> list[Hook]:
    declared = [
        Hook(file, event, action)
        for file, settings in _read(arm).items()
        if not settings.get("disableAllHooks")
        for event, groups in mapping(settings.get("hooks")).items()
        for group in records(groups)
        for hook in records(group.get("hooks")) or [group]
        if (action := next(filter(None, (text(hook.get(key)) for key in ("command", "bash", "url", "prompt"))), ""))
    ]
    return declared + [Hook(path) for path in project_code(arm)]


def project_notes(arm: Arm) -> Iterator[str]:
    """What the project counts on, and a trial may lack."""
    for hook in project_hooks(arm):
        for word in _PATH.findall(re.sub(r"""\$\{?\w+\}?["']?/|(?<![\w.])\./""", " ", hook.action)):
            if word not in project_files(arm) and arm.locate(word).is_file():
                yield (
                    f"A hook of the arm '{arm.name}' names {word}, which is no part of its `project`, so a trial has "
                    "the task's copy or none. To bring it along, give `project` a list of paths."
                )
    for file, settings in _read(arm).items():
        if plugins := [name for name, is_on in mapping(settings.get("enabledPlugins")).items() if is_on]:
            yield f"In the arm '{arm.name}', {file} enables {plugins[0]}, which no trial has installed. Use `plugins`."


def _redirects(arm: Arm) -> Iterator[tuple[str, str]]:
    for file, settings in _read(arm).items():
        for key in _dotted_keys(settings):
            if any(fnmatchcase(key.lower(), pattern) for pattern in _of(arm).redirects):
                yield file, key
    for file, entry in project_files(arm).items():
        if matches_one(file, _of(arm).choosers):
            front_matter = split_front_matter(entry.data.decode("utf-8-sig", errors="replace"))[0]
            model = text(_parse(arm, file).get("model")) if file.endswith(".toml") else field_of(front_matter, "model")
            if model not in ("", "inherit"):
                yield file, "model"


def _of(arm: Arm) -> _Settings:
    return _SETTINGS.get(arm.agent, _Settings())


def _read(arm: Arm) -> dict[str, Record]:
    """From the snapshot, where a link leads to its target."""
    files = [path for path in project_files(arm) if matches_one(path, _of(arm).files) and arm.locate(path).is_file()]
    return {path: _parse(arm, path) for path in files}


def _parse(arm: Arm, path: str) -> Record:
    content = arm.locate(path).read_text("utf-8-sig", errors="replace")
    if path.endswith(".env"):
        return dict.fromkeys(_VARIABLE.findall(content), "")
    with suppress(ValueError, RecursionError):
        if path.endswith(".toml"):
            return tomllib.loads(content)
        is_strict = arm.agent == "claude"  # it would pass over the whole file without a word
        return mapping(json.loads(content.strip() or "{}")) if is_strict else parse_json(content)
    raise UsageError(f"In the arm '{arm.name}', {path} is not well-formed, so {arm.agent} cannot read it. Correct it.")


def _dotted_keys(table: Record, prefix: str = "") -> Iterator[str]:
    for key, value in table.items():
        yield prefix + key
        yield from _dotted_keys(mapping(value), f"{prefix}{key}.")
