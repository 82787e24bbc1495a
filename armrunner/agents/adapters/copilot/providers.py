"""Copilot's way to a model: GitHub with the user's login, or another provider with a key."""

from typing import NamedTuple

from armrunner.agents.adapters.copilot.credentials import GITHUB, find
from armrunner.agents.endpoints import key_of, public_endpoint, uses_agents_own_provider
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.providers.names import OLLAMA, Endpoint, split_model


class _Protocol(NamedTuple):
    kind: str
    wire: str


_CHAT = _Protocol("openai", "completions")
_KEYED = {
    "anthropic": _Protocol("anthropic", "completions"),
    "openai": _Protocol("openai", "responses"),
    "openrouter": _CHAT,
}


def check(arm: Arm) -> None:
    provider = split_model(arm.model)[0]
    if provider == GITHUB or not uses_agents_own_provider(arm):
        return
    if provider not in _KEYED:
        raise UsageError(
            f"Copilot does not know the provider '{provider}'. Choose from: {', '.join([GITHUB, *_KEYED, OLLAMA])}. "
            f"For any other OpenAI-compatible server, set `base_url` under [providers.{provider}] in armrunner.toml."
        )
    find(arm)  # a key is quick to look for, unlike a login


def configure(context: Context) -> dict[str, str]:
    provider, model_id = split_model(context.arm.model)
    env = {"COPILOT_MODEL": model_id}
    if context.scripted:
        env["COPILOT_PROVIDER_MAX_PROMPT_TOKENS"] = str(10**9)  # a script cannot write the summary for a compaction
    if context.endpoint:
        return env | _own_provider(_CHAT, context.endpoint)
    if provider == GITHUB:
        return env
    address, key = public_endpoint(provider)
    return env | _own_provider(_KEYED[provider], Endpoint(context.gateway or address, key))


def _own_provider(protocol: _Protocol, endpoint: Endpoint) -> dict[str, str]:
    return {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": protocol.kind,
        "COPILOT_PROVIDER_WIRE_API": protocol.wire,
        "COPILOT_PROVIDER_BASE_URL": endpoint.base_url,
        "COPILOT_PROVIDER_API_KEY": key_of(endpoint),
    }
