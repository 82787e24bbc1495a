"""Where Pi sends a model's calls, for the providers whose address its models.json can change."""

from armrunner.agents.credentials.credential import Credential
from armrunner.agents.endpoints import PUBLIC_URLS
from armrunner.arms.arm import Arm
from armrunner.events import Record
from armrunner.events.fields import records, text
from armrunner.providers.names import split_model

_ADDRESSES = PUBLIC_URLS | {"openai-codex": "https://chatgpt.com/backend-api"}
_READ_BY_THE_GATEWAY = ("anthropic-messages", "google-generative-ai", "openai-completions", "openai-responses")


def address_of(arm: Arm, own: Record, credential: Credential) -> str | None:
    """`own` is the provider's entry in the user's models.json."""
    provider, model_id = split_model(arm.model)
    model = next((each for each in records(own.get("models")) if each.get("id") == model_id), {})
    protocol = model.get("api") or own.get("api")
    if arm.provider.extension or credential.keys is None or "baseUrl" in model:
        return None
    if not (protocol in _READ_BY_THE_GATEWAY if protocol else provider in _ADDRESSES):
        return None
    if provider == "openai" and credential.login:  # which Pi recognises only at the vendor's own address
        return None
    if address := text(own.get("baseUrl")):
        return address.rstrip("/")
    speaks_messages = model_id.lstrip("~").startswith("anthropic/") and not model_id.endswith(":batch")
    if provider == "openrouter" and speaks_messages:
        return _ADDRESSES[provider].removesuffix("/v1")
    return _ADDRESSES.get(provider)
