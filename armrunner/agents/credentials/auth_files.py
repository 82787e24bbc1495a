"""The auth.json of Pi and of OpenCode, which holds a key or a login for each provider."""

import json
from collections.abc import Mapping
from pathlib import Path

from armrunner.agents.credentials.clouds import cloud_credential
from armrunner.agents.credentials.credential import Credential, CredentialError, Login, Renewal, display_path
from armrunner.agents.credentials.sources import first_set
from armrunner.arms.arm import Arm
from armrunner.events import Record
from armrunner.events.fields import amount, mapping
from armrunner.providers.keys import holds_a_key, variable_prefix

COMMON_PROVIDERS = ("anthropic", "openai", "openai-codex", "google", "openrouter", "github-copilot")
_KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_FEDERATION_RULE_ID"),
    "google": ("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "GOOGLE_API_KEY"),
    "github-copilot": ("COPILOT_GITHUB_TOKEN", "GITHUB_TOKEN"),
    "openai-codex": (),
}


def entries_for(arm: Arm, entries: Record, *names: str) -> Record:
    """Return the entries that a trial may be given: with `pass_keys = false`, only those of these names."""
    return entries if arm.passes_keys else {name: entries[name] for name in names if name in entries}


def stored_keys(entries: Record) -> Record:
    """Return the API keys of all providers, as an extension may call another model."""
    return {name: entry for name, entry in entries.items() if mapping(entry).get("type") in ("api", "api_key")}


def stored_login(path: Path, entries: Record, name: str, place: str, renewal: Renewal, advice: str) -> Credential:
    """Return the login `name` as a credential whose file, at `place`, holds no refresh token."""
    entry, login = entries[name], None
    # One token in both places is a key under another name, as Poe's is.
    if (expires := amount(entry.get("expires"))) is not None and entry.get("refresh") != entry.get("access"):
        login = Login(
            file=str(path),
            expires=expires / 1000,
            expiry_keys=[name, "expires"],
            renewal=renewal if entry.get("refresh") else None,
            advice=advice,
        )
    if entry.get("refresh") != entry.get("access"):
        entry = entry | {"refresh": ""}
    files = {place: json.dumps(stored_keys(entries) | {name: entry})}
    return Credential(f"the login in {display_path(path)}", files=files, login=login, keys=())


def key_variable(provider: str, env: Mapping[str, str]) -> str | None:
    return first_set(env, *_key_variables(provider))


def unstored_credential(provider: str, env: Mapping[str, str], log_in: str) -> Credential:
    """Return the credential of a provider that has no entry. Only the agent knows a rare provider's variables."""
    if cloud := cloud_credential(provider, env):
        return cloud
    if variable := key_variable(provider, env):
        is_key = holds_a_key(variable)
        return Credential(variable, keys=(env[variable],) if is_key else () if provider == "github-copilot" else None)
    if provider not in COMMON_PROVIDERS:
        return Credential(f"whatever key it finds for {provider}")
    export = "".join(f", or export {name}" for name in _key_variables(provider)[:1])
    raise CredentialError(f"There is no key or login for {provider}. {log_in}{export}.")


def _key_variables(provider: str) -> tuple[str, ...]:
    return _KEY_VARIABLES.get(provider, (f"{variable_prefix(provider)}_API_KEY",))
