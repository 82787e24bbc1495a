"""OpenCode's credential: a key in its configuration, then what `opencode auth login` stored, then a variable."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from armrunner.agents.credentials.auth_files import (
    entries_for,
    key_variable,
    stored_keys,
    stored_login,
    unstored_credential,
)
from armrunner.agents.credentials.credential import Credential, Renewal, display_path
from armrunner.agents.credentials.sources import endpoint_credential, exported_env, read_json
from armrunner.agents.endpoints import PUBLIC_URLS
from armrunner.agents.files import parse_object, text_of, users_folder
from armrunner.arms.arm import Arm
from armrunner.events import Record
from armrunner.events.fields import mapping, text
from armrunner.providers.names import split_model

SWITCHED_OFF = {
    f"OPENCODE_DISABLE_{feature}": "1"
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS")
}
# OpenCode installs its plugin SDK unless it seems to be there, and waits for that before it loads a plugin.
PLUGIN_SDK = {
    "home/.config/opencode/node_modules/.keep": "",
    "home/.config/opencode/package-lock.json": json.dumps(
        {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    ),
}
_COPY = "home/.local/share/opencode/auth.json"
_LOG_IN = "Run `opencode auth login`"
_RENEW = Path(__file__).with_name("renew.js")
_NO_LOGIN_PLUGIN = ("anthropic", "google")
"""The providers whose logins need a plugin of the user's, which no trial loads."""
_ADDRESSES = PUBLIC_URLS | {"anthropic": "https://api.anthropic.com/v1"}
_CONFIG_FILES = ("config.json", "opencode.json", "opencode.jsonc")


def find(arm: Arm) -> Credential:
    if declared := endpoint_credential(arm):
        return declared
    provider, env = split_model(arm.model)[0], exported_env(arm)
    options = _users_options(provider, env)
    found = _find(arm, env, text(options.get("apiKey")))
    if found.keys and provider in _ADDRESSES:  # with a login, it goes to the vendor whatever the address
        exported = env.get(f"{provider.upper()}_BASE_URL") if provider in ("anthropic", "openai") else None
        found = replace(found, address=(text(options.get("baseURL")) or exported or _ADDRESSES[provider]).rstrip("/"))
    passed = {name: env[name] for name in ("GOOGLE_GENERATIVE_AI_API_KEY",) if name in env}
    return replace(found, env=passed, settings=options)


def _find(arm: Arm, env: dict[str, str], configured_key: str) -> Credential:
    provider = split_model(arm.model)[0]
    path = users_folder("XDG_DATA_HOME", ".local/share") / "opencode/auth.json"
    given = parse_object(env.get("OPENCODE_AUTH_CONTENT", ""))
    entries = entries_for(arm, given or read_json(path), provider)
    keys = {_COPY: json.dumps(stored_keys(entries))}
    has_login = mapping(entries.get(provider)).get("type") == "oauth"
    if has_login and not (provider in _NO_LOGIN_PLUGIN and (configured_key or key_variable(provider, env))):
        if given or provider.startswith("github-copilot"):  # no file to renew, or a token that is never refreshed
            files = {_COPY: json.dumps(stored_keys(entries) | {provider: entries[provider]})}
            source = "OPENCODE_AUTH_CONTENT" if given else f"the login in {display_path(path)}"
            return Credential(source, files=files, keys=())
        return stored_login(path, entries, provider, _COPY, _renewal(provider, path), f"{_LOG_IN}, or use a key.")
    stored = text(mapping(stored_keys(entries).get(provider)).get("key"))
    if configured_key:
        return Credential("the key in its configuration", files=keys, keys=(configured_key, stored))
    if stored:
        source = "OPENCODE_AUTH_CONTENT" if given else f"the key in {display_path(path)}"
        return Credential(source, files=keys, keys=(stored,))
    found = unstored_credential(provider, env, _LOG_IN)
    return replace(found, files=keys | found.files)


def _renewal(provider: str, path: Path) -> Renewal:
    """Return the renewal. OpenCode refreshes only before a model call, so a plugin ends it there.

    The provider's address leads nowhere, in case the plugin fails to.
    """
    nowhere = {"options": {"baseURL": "http://127.0.0.1:0"}, "models": {"gpt-999": {}}}
    config = {"autoupdate": False, "plugin": [_RENEW.as_uri()], "provider": {provider: nowhere}}
    return Renewal(
        command=["opencode", "run", "--title", "renewal", "--model", f"{provider}/gpt-999", "armrunner-renewal"],
        env=SWITCHED_OFF,
        files=PLUGIN_SDK | {"home/.config/opencode/opencode.json": json.dumps(config)},
        links={_COPY: str(path)},
    )


def _users_options(provider: str, env: dict[str, str]) -> Record:
    """Return the user's options for a provider, which may hold the key or the only server that it is meant for."""
    folder = users_folder("XDG_CONFIG_HOME", ".config") / "opencode"
    named = [Path(env["OPENCODE_CONFIG"])] if "OPENCODE_CONFIG" in env else []
    options: Record = {}
    for path in (*(folder / name for name in _CONFIG_FILES), *named):
        own = mapping(mapping(mapping(read_json(path).get("provider")).get(provider)).get("options"))
        options |= _filled(own, env, path.parent)
    return {name: value for name, value in options.items() if value != ""}


def _filled(value: Any, env: dict[str, str], folder: Path) -> Any:
    """Fill in {env:...} and {file:...} now, as a trial cannot reach the variables and files that they name."""

    def content(placeholder: re.Match[str]) -> str:
        kind, name = placeholder.groups()
        return env.get(name, "") if kind == "env" else text_of(folder / Path(name).expanduser()).strip()

    if isinstance(value, dict):
        return {name: _filled(item, env, folder) for name, item in value.items()}
    return re.sub(r"\{(env|file):([^}]+)\}", content, value) if isinstance(value, str) else value
