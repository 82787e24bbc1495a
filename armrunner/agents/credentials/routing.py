"""Whether a trial's model calls pass the gateway, and what it then holds in the place of its keys."""

import json
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from armrunner.agents.credentials.credential import Credential, CredentialError
from armrunner.arms.arm import Arm
from armrunner.providers.proxies import proxies_in
from armrunner.settings.schema import Settings

_SHORTEST_KEY = 12
"""A shorter one is a placeholder, and may be an ordinary word."""
_TELLING_PREFIXES = ("sk-ant-oat01-", "sk-ant-api03-")
"""A CLI may choose its headers and its prompt by the kind of key."""


@dataclass(frozen=True)
class Route:
    address: str = ""
    """The provider's, if the gateway stands in front of it."""
    why_direct: str | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The variables with which the agent would have connected."""
    keys: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Each key that is withheld, by the token that the trial gets for it."""

    def through(self, port: int) -> str:
        """The provider's address as the trial is given it."""
        return urlsplit(self.address)._replace(scheme="http", netloc=f"127.0.0.1:{port}").geturl()

    def with_tokens(self, text: str) -> str:
        for token, key in self.keys.items():
            text = text.replace(key, token)
        return text

    def lend(self, credential: Credential) -> Credential:
        """The credential's files and settings as the trial gets them."""
        files = {place: self.with_tokens(content) for place, content in credential.files.items()}
        return replace(credential, files=files, settings=json.loads(self.with_tokens(json.dumps(credential.settings))))


def route_for(arm: Arm, credential: Credential, settings: Settings) -> Route:
    """Raises CredentialError where the settings ask for what only the gateway can do, and it cannot be used."""
    env = os.environ | credential.env | arm.config.env
    why_direct = _why_direct(arm, credential, settings, env)
    _check_demands(arm, credential, settings, why_direct)
    if why_direct or not credential.address:
        return Route(why_direct=why_direct)
    withheld = () if arm.passes_keys else credential.keys or ()
    keys = {_token_for(key): key for key in map(str.strip, withheld) if len(key) >= _SHORTEST_KEY}
    return Route(credential.address, env=env, keys=keys)


def _why_direct(arm: Arm, credential: Credential, settings: Settings, env: Mapping[str, str]) -> str | None:
    if settings.gateway == "off":
        return "--gateway is off"
    if not credential.address:
        if arm.command:
            return f"[agents.{arm.agent}] finds its provider by itself, where no `base_url` names one"
        return f"{arm.agent} cannot be redirected for {arm.model} with {credential.source}"
    address = urlsplit(credential.address)
    if address.scheme not in ("http", "https") or not address.hostname or address.username:
        return "the provider's address is no plain HTTP address"
    proxies = proxies_in(env)
    is_socks = proxies.get(address.scheme, proxies.get("all", "")).startswith("socks")
    return "the gateway does not speak to a SOCKS proxy" if is_socks else None


def _check_demands(arm: Arm, credential: Credential, settings: Settings, why_direct: str | None) -> None:
    def refuse(demand: str, cause: str, fix: str) -> CredentialError:
        return CredentialError(f"'{arm.name}' cannot run with {demand}, as {cause}. {fix}")

    if why_direct and settings.recording:
        raise refuse("--recording", why_direct, "Use an API key and the gateway, or leave the flag out.")
    if why_direct and settings.gateway == "on":
        raise refuse("--gateway on", why_direct, "Use an API key, or --gateway auto.")
    if arm.config.network is False and (why_direct or credential.needs_network):
        cause = why_direct or f"{arm.agent} checks {credential.source} with its vendor"
        raise refuse("`network = false`", cause, "Use an API key and the gateway, or remove that line.")
    has_key = credential.keys is None or any(credential.keys)
    if not arm.passes_keys and has_key and (why_direct or credential.keys is None):
        cause = why_direct or f"the gateway cannot hold {credential.source}"
        raise refuse("`pass_keys = false`", cause, "Set `pass_keys = true`, and the trial gets the key itself.")


def _token_for(key: str) -> str:
    prefix = next((prefix for prefix in _TELLING_PREFIXES if key.startswith(prefix)), "")
    return f"{prefix}trial-{secrets.token_hex(16)}"
