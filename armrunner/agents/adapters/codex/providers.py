"""Codex's way to a model: an endpoint, or OpenAI."""

from typing import Any

from armrunner.agents.endpoints import KEY_VARIABLE, key_of, uses_agents_own_provider
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.providers.names import split_model

_OPENAI = {
    "name": "OpenAI",
    "requires_openai_auth": True,
    "env_http_headers": {"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"},
    "request_max_retries": 1,
    "stream_max_retries": 2,
}


def check(arm: Arm) -> None:
    provider = split_model(arm.model)[0]
    if provider != "openai" and uses_agents_own_provider(arm):
        raise UsageError(
            f"Codex does not know the provider '{provider}'. Use openai/<id>, or for any other server that speaks "
            f"the Responses protocol, set `base_url` under [providers.{provider}] in armrunner.toml."
        )


def configure(context: Context) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the settings and their variables. They declare a provider, as the built-in one's retries are fixed."""
    settings, env = dict(context.credential.settings), {}
    if endpoint := context.endpoint:
        entry = {"name": "runner", "base_url": endpoint.base_url, "env_key": KEY_VARIABLE}
        provider: dict[str, Any] = entry | {"request_max_retries": 0, "stream_max_retries": 0}
        env = {KEY_VARIABLE: key_of(endpoint)}
    else:
        users_address = settings.pop("openai_base_url", None)
        provider = _OPENAI | ({"base_url": address} if (address := context.gateway or users_address) else {})
    return settings | {"model_provider": "runner", "model_providers": {"runner": provider}}, env
