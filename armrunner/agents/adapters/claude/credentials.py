"""Claude Code's credential, in its own order: a cloud, a key, a key's helper, a token, the login, the Console's key."""

import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

from armrunner.agents.credentials.clouds import aws_credential, google_credential
from armrunner.agents.credentials.credential import Credential, CredentialError, Login, Renewal, display_path
from armrunner.agents.credentials.sources import endpoint_credential, exported_env, first_set, output_of, read_json
from armrunner.agents.endpoints import KEY_VARIABLE, PUBLIC_URLS
from armrunner.agents.files import users_folder
from armrunner.arms.arm import Arm
from armrunner.events import Record
from armrunner.events.fields import amount, items, mapping, text
from armrunner.providers.keys import AWS_VARIABLES

QUIET = {
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",  # --strict-mcp-config would drop plugins' servers too
}
_LOGIN = ".credentials.json"
_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode")
_WAYS = "Export ANTHROPIC_API_KEY, or run `claude setup-token` and export CLAUDE_CODE_OAUTH_TOKEN"
_TRANSPORT = r"CLAUDE_CODE_(CLIENT_(CERT|KEY|KEY_PASSPHRASE)|CERT_STORE)|NODE_EXTRA_CA_CERTS|(?i:(https?|no)_proxy)"
_DIRECT = r"ANTHROPIC_(API_KEY|AUTH_TOKEN|BASE_URL|CUSTOM_HEADERS)"
_CLOUD = (
    r"CLAUDE_CODE_(USE_{0}|SKIP_\w+_AUTH)|ANTHROPIC_(DEFAULT_\w+_MODEL|(BEDROCK|VERTEX|FOUNDRY|AWS|GOOGLE_CLOUD)_\w+)"
)
_GOOGLE = r"CLOUD_ML_REGION|VERTEX_REGION_\w+|GOOGLE_CLOUD_\w+|GCLOUD_PROJECT"
_CLOUDS = {
    "BEDROCK": (AWS_VARIABLES, aws_credential),
    "MANTLE": (AWS_VARIABLES, aws_credential),
    "ANTHROPIC_AWS": (AWS_VARIABLES, aws_credential),
    "VERTEX": (_GOOGLE, google_credential),
    "ANTHROPIC_GOOGLE_CLOUD": (_GOOGLE, google_credential),
    "FOUNDRY": (r"AZURE_\w+", lambda env: Credential("Microsoft Foundry's variables")),
}


def find(arm: Arm) -> Credential:
    if declared := endpoint_credential(arm):
        return replace(declared, env=_matching(_TRANSPORT, exported_env(arm)))
    folder = users_folder("CLAUDE_CONFIG_DIR", ".claude")
    settings = read_json(folder / "settings.json")
    for managed in (read_json(Path(place, "managed-settings.json")) for place in _MANAGED):
        settings |= managed | {"env": mapping(settings.get("env")) | mapping(managed.get("env"))}
    # The settings' variables beat the shell's, and may name the only server that the key is meant for.
    saved = {name: text(value) for name, value in mapping(settings.get("env")).items()}
    env = {name: value for name, value in (exported_env(arm) | saved | arm.config.env).items() if value}
    found = _cloud(env) or _key(env, settings) or _login(folder, env) or _console_key()
    if found.keys is not None:
        found = replace(found, address=env.get("ANTHROPIC_BASE_URL", PUBLIC_URLS["anthropic"]).rstrip("/"))
    return replace(found, env=_matching(f"{_TRANSPORT}|{_DIRECT}", env) | found.env)


def _cloud(env: dict[str, str]) -> Credential | None:
    for cloud, (variables, find_in) in _CLOUDS.items():
        if env.get(f"CLAUDE_CODE_USE_{cloud}", "").lower() in ("1", "true", "yes", "on"):
            found = find_in(env)
            passed = _matching(f"{_CLOUD.format(cloud)}|{variables}", env)
            return replace(found, source=f"{found.source}, by CLAUDE_CODE_USE_{cloud}", env=passed)
    return None


def _key(env: dict[str, str], settings: Record) -> Credential | None:
    if names := [name for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY") if name in env]:
        return Credential(names[0], keys=tuple(env[name] for name in names))
    if helper := text(settings.get("apiKeyHelper")):
        key = output_of(["sh", "-c", helper], "Claude Code's apiKeyHelper")
        # Still by way of a helper, whose key goes into other headers than a variable's does.
        files = {"claude/settings.json": json.dumps({"apiKeyHelper": f'printf %s "${KEY_VARIABLE}"'})}
        return Credential("the key from its apiKeyHelper", {KEY_VARIABLE: key}, files, keys=(key,))
    if name := first_set(env, "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_FEDERATION_RULE_ID"):
        return Credential(name, {name: env[name]}, keys=() if name == "CLAUDE_CODE_OAUTH_TOKEN" else None)
    return None


def _login(folder: Path, env: dict[str, str]) -> Credential | None:
    path = Path(env.get("CLAUDE_SECURESTORAGE_CONFIG_DIR", folder)) / _LOGIN
    tokens = mapping(read_json(path).get("claudeAiOauth"))
    if not tokens.get("accessToken") or "user:inference" not in items(tokens.get("scopes")):
        return None
    # With that variable, Claude Code writes to the user's folder under its own locks. On macOS it would move the
    # login into a keychain entry that the user's own sessions do not read.
    places = {"CLAUDE_CONFIG_DIR": "{state}/claude", "CLAUDE_SECURESTORAGE_CONFIG_DIR": str(path.parent)}
    renewal = Renewal(
        command=["claude", "mcp", "list"],
        env=QUIET | places | _matching(_TRANSPORT, env),
        links={f"claude/{_LOGIN}": str(path)},
    )
    login = Login(
        file=str(path),
        expires=(amount(tokens.get("expiresAt")) or 0) / 1000,
        expiry_keys=["claudeAiOauth", "expiresAt"],
        renewal=None if sys.platform == "darwin" else renewal,
        advice=f"{_WAYS}." if sys.platform == "darwin" else "Run `claude auth login`, or export ANTHROPIC_API_KEY.",
    )
    files = {f"claude/{_LOGIN}": json.dumps({"claudeAiOauth": tokens | {"refreshToken": None}})}
    return Credential(
        f"the login in {display_path(path)}", files=files, login=login if tokens.get("expiresAt") else None, keys=()
    )


def _console_key() -> Credential:
    path = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home(), ".claude.json")
    if key := text(read_json(path).get("primaryApiKey")):
        return Credential(f"the Console's key in {display_path(path)}", {"ANTHROPIC_API_KEY": key}, keys=(key,))
    if sys.platform == "darwin":
        raise CredentialError(f"Claude Code keeps its login in the macOS keychain, which a trial cannot use. {_WAYS}.")
    raise CredentialError("Claude Code has no key or login. Run `claude auth login`, or export ANTHROPIC_API_KEY.")


def _matching(pattern: str, env: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if re.fullmatch(pattern, name)}
