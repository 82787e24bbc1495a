"""Gemini CLI's way to its model: an endpoint, or Google."""

from typing import Any

from armrunner.agents.adapters.gemini.credentials import KEY_TYPE, VERTEX
from armrunner.agents.endpoints import key_of, uses_agents_own_provider
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.providers.names import split_model

_PROVIDERS = ("google", "gemini", VERTEX)


def check(arm: Arm) -> None:
    provider = split_model(arm.model)[0]
    if provider not in _PROVIDERS and uses_agents_own_provider(arm):
        raise UsageError(
            f"Gemini CLI cannot reach the provider '{provider}'. Use google/<id> or {VERTEX}/<id>; for a server "
            f"that speaks Gemini's protocol, set `base_url` under [providers.{provider}] in armrunner.toml."
        )


def configure(context: Context) -> tuple[dict[str, Any], dict[str, str]]:
    """The CLI's `security.auth` setting, and its variables."""
    if not (endpoint := context.endpoint):
        return context.credential.settings, {"GOOGLE_GEMINI_BASE_URL": context.gateway} if context.gateway else {}
    address = endpoint.base_url.removesuffix("/v1").removesuffix("/v1beta")
    env = {"GOOGLE_GEMINI_BASE_URL": address, "GEMINI_API_KEY": key_of(endpoint)}
    return {"selectedType": KEY_TYPE, "useExternal": True}, env
