"""Pi's way to a model: an endpoint that we describe, or the user's own providers."""

from pathlib import Path
from typing import Any

from armrunner.agents.adapters.pi.credentials import USERS_MODELS, users_agent_folder
from armrunner.agents.endpoints import KEY_VARIABLE, key_of
from armrunner.agents.files import link_in, parse_object, write_json
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events.fields import mapping
from armrunner.providers.names import OLLAMA, Endpoint, split_model

# The runner retries, from a fresh workspace; a local or scripted server needs no patience from Pi.
_NO_RETRIES = {"retry": {"enabled": False, "provider": {"maxRetries": 0}}}


def check(arm: Arm) -> None:
    for path in arm.provider.extension:
        if not Path(path).exists():
            raise UsageError(
                f"The provider extension {path} does not exist. Give --provider-extension, "
                f"or set `extension` under [providers.{split_model(arm.model)[0]}] in armrunner.toml."
            )


def configure(context: Context, folder: Path, *, legacy: bool) -> dict[str, str]:
    """Write a fresh agent folder, which keeps the user's settings out, and return the variables that it needs."""
    write_json(folder / "settings.json", _NO_RETRIES if context.endpoint else {})
    link_in(users_agent_folder() / "bin", folder / "bin")  # the rg and fd that Pi's grep and find run
    users_models = context.credential.files.get(USERS_MODELS)
    if context.gateway:
        models, provider = parse_object(users_models or '{"providers": {}}'), split_model(context.arm.model)[0]
        models["providers"][provider] = mapping(models["providers"].get(provider)) | {"baseUrl": context.gateway}
        write_json(folder / "models.json", models)
    if not context.endpoint or users_models:
        return {}
    entry = _provider_entry(context, context.endpoint, legacy=legacy)
    write_json(folder / "models.json", {"providers": {split_model(context.arm.model)[0]: entry}})
    return {KEY_VARIABLE: key_of(context.endpoint)}


def _provider_entry(context: Context, endpoint: Endpoint, *, legacy: bool) -> dict[str, Any]:
    model: dict[str, Any] = {"id": split_model(context.arm.model)[1], "reasoning": context.thinking != "off"}
    if split_model(context.arm.model)[0] == OLLAMA:  # which thinks unless it is told not to
        model |= {"reasoning": True, "thinkingLevelMap": {"off": "none"}}
    if context.scripted:
        model["contextWindow"] = 10**9  # a script cannot write the summary that compaction asks for
    return {
        "baseUrl": endpoint.base_url,
        "api": "openai-completions",
        "apiKey": KEY_VARIABLE if legacy else f"${KEY_VARIABLE}",
        "compat": {"supportsDeveloperRole": False},
        "models": [model],
    }
