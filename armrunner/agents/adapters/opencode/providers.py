"""OpenCode's way to a model: an endpoint that we describe, or a provider from its catalogue."""

import json
from functools import cache
from typing import Any, NamedTuple

from armrunner.agents.endpoints import KEY_VARIABLE, key_of, uses_agents_own_provider
from armrunner.agents.files import users_folder, write_json
from armrunner.agents.installation import CliError, run_cli
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.providers.names import OLLAMA, split_model

# Not the model's own prefix, for which OpenCode may have another protocol in store.
_ENDPOINT = "endpoint"
# Every catalogue has these, and asking OpenCode would take seconds of each run.
_ALWAYS_KNOWN = ("anthropic", "openai", "google", "google-vertex", "openrouter", "github-copilot")


class ModelSetup(NamedTuple):
    model: str
    config: dict[str, Any]
    env: dict[str, str]


def configure(context: Context) -> ModelSetup:
    if not context.endpoint:
        return ModelSetup(context.arm.model, _own_provider(context), _users_catalogue())
    model_id = split_model(context.arm.model)[1]
    variants: dict[str, Any] = {}
    if context.thinking != "off":
        variants[context.thinking] = {"reasoningEffort": context.thinking}
    elif split_model(context.arm.model)[0] == OLLAMA:  # which thinks unless it is told not to
        variants["none"] = {"reasoningEffort": "none"}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "env": [KEY_VARIABLE],
        "options": {"baseURL": context.endpoint.base_url},
        "models": {model_id: {"variants": variants}},
    }
    env = {
        KEY_VARIABLE: key_of(context.endpoint),
        # Going through the bundled catalogue of models takes two fifths of OpenCode's start.
        "OPENCODE_MODELS_PATH": str(write_json(context.state / "no-models.json", {})),
    }
    return ModelSetup(f"{_ENDPOINT}/{model_id}", {"provider": {_ENDPOINT: provider}}, env)


def _own_provider(context: Context) -> dict[str, Any]:
    options = context.credential.settings | ({"baseURL": context.gateway} if context.gateway else {})
    declared = {"provider": {split_model(context.arm.model)[0]: {"options": options}}} if options else {}
    return {"small_model": context.arm.model, **declared}


def check(arm: Arm) -> None:
    provider = split_model(arm.model)[0]
    if uses_agents_own_provider(arm) and provider not in _ALWAYS_KNOWN and _is_unknown(provider):
        raise UsageError(
            f"OpenCode does not know the provider '{provider}', and does not take it from your opencode.json. For an "
            f"OpenAI-compatible server, set `base_url` under [providers.{provider}] in armrunner.toml."
        )


@cache
def _is_unknown(provider: str) -> bool:
    env = {
        # A provider that the configuration names is listed without a login.
        "OPENCODE_CONFIG_CONTENT": json.dumps({"provider": {provider: {"options": {"apiKey": "none"}}}}),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
        "npm_config_offline": "true",
    }
    try:
        run_cli(["opencode", "models", provider], env | _users_catalogue())
    except CliError as error:
        return "Provider not found" in str(error)
    return False


def _users_catalogue() -> dict[str, str]:
    """Return the variable that names the user's cached catalogue of models, which is newer than the bundled one."""
    catalogue = users_folder("XDG_CACHE_HOME", ".cache") / "opencode/models.json"
    return {"OPENCODE_MODELS_PATH": str(catalogue)} if catalogue.is_file() else {}
