"""Providers' addresses and keys, as several adapters need them."""

import os

from armrunner.agents.credentials.credential import Credential
from armrunner.arms.arm import Arm
from armrunner.providers.names import Endpoint, endpoint_for, is_scripted

KEY_VARIABLE = "ARMRUNNER_API_KEY"
"""The variable that holds an endpoint's key, so that the key stays out of the agent's files."""
PUBLIC_URLS = {
    "anthropic": "https://api.anthropic.com",
    "google": "https://generativelanguage.googleapis.com/v1beta",
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
}


def uses_agents_own_provider(arm: Arm) -> bool:
    """Whether it is up to the agent to find the provider, as no server is declared for it."""
    return not is_scripted(arm.model) and not endpoint_for(arm.model, arm.provider)


def public_endpoint(provider: str) -> Endpoint:
    """Return a provider's own endpoint with the user's key, at the address that they have exported, if any."""
    base_url, key = (os.environ.get(f"{provider.upper()}_{name}", "") for name in ("BASE_URL", "API_KEY"))
    return Endpoint(base_url.rstrip("/") or PUBLIC_URLS[provider], key)


def public_credential(provider: str) -> Credential:
    """Return the exported key of a provider that an agent reaches at its `public_endpoint`."""
    address, key = public_endpoint(provider)
    return Credential(f"{provider.upper()}_API_KEY" if key else "no key", address=address, keys=(key,))


def key_of(endpoint: Endpoint) -> str:
    """Return the endpoint's key, or a placeholder: the CLIs need one even for a server that wants none."""
    return endpoint.api_key or "none"
