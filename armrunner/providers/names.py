"""Model names, and the providers behind their prefixes."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec.structs import replace

from armrunner.errors import UsageError
from armrunner.settings.models import REPLAY as REPLAY
from armrunner.settings.project import Project
from armrunner.settings.schema import Provider, Settings

SCRIPTED = "scripted"
OLLAMA = "ollama"
CLAUDE_FAMILIES = ("haiku", "sonnet", "opus", "fable")
"""Names that Claude Code takes as aliases for the newest model of each family."""
LONG_CONTEXT_SUFFIX = "[1m]"
"""The suffix with which Claude Code asks for a long context. The model is the same with and without it."""
_DEFAULT_PROVIDERS = {"anthropic-cc": Provider(extension=["../pi-claude-header/src/index.ts"])}
_DATE = re.compile(r"[-@](20\d\d-?[01]\d-?[0-3]\d|[01]\d[0-3]\d|00\d)$")
_ALIAS = re.compile(r"[-:]latest$")


class Endpoint(NamedTuple):
    """A server that stands in for a provider."""

    base_url: str
    """The address up to, but without, `/chat/completions`."""
    api_key: str


def split_model(model: str) -> tuple[str, str]:
    """Split `provider/id` into the provider and the id, which may hold further slashes."""
    provider, slash, model_id = model.partition("/")
    return provider, model_id if slash else provider


def is_scripted(model: str | None) -> bool:
    """Whether this is `scripted` or `scripted/<id>`. The id is a real model's, as some agents choose tools by it."""
    return model is not None and split_model(model)[0] == SCRIPTED


def is_local(model: str) -> bool:
    provider, model_id = split_model(model)
    return provider == OLLAMA and not model_id.endswith("cloud")


def provider_for(model: str, settings: Settings, project: Project) -> Provider:
    prefix, aliases = split_model(model)[0], aliases_for(model, project)
    provider = project.config.providers.get(prefix)
    if provider is None or (provider.aliases and provider == Provider(aliases=provider.aliases)):
        provider = _DEFAULT_PROVIDERS.get(prefix, Provider())
    paths = [(project.root / Path(path).expanduser()).resolve() for path in provider.extension]
    return replace(provider, extension=settings.provider_extension or [str(path) for path in paths], aliases=aliases)


def aliases_for(model: str, project: Project) -> dict[str, list[str]]:
    """Return the configured aliases of this model alone, as other models' must not change an arm's identity."""
    prefix, model_id = split_model(model)
    names = project.config.providers.get(prefix, Provider()).aliases.get(model_id)
    return {model_id: names} if names else {}


def endpoint_for(model: str, provider: Provider) -> Endpoint | None:
    """Return the server to send requests to, or None if the agent knows the provider itself."""
    key = os.environ.get(provider.api_key_env or "", "")
    if provider.api_key_env and not key:
        raise UsageError(f"{provider.api_key_env} is not set. Export it, as {model} takes its key from there.")
    if provider.base_url:
        return Endpoint(provider.base_url.rstrip("/"), key)
    if split_model(model)[0] == OLLAMA and not provider.extension:
        return Endpoint(_ollama_url(), key)
    return None


def _ollama_url() -> str:
    host = os.environ.get("OLLAMA_HOST", "").strip().rstrip("/").removesuffix("/v1")
    if "://" not in host:
        host = f"http://{host}" if re.search(r":\d+$", host) else f"http://{host}:11434"
    address = urlsplit(host)
    if address.hostname in (None, "0.0.0.0"):  # what the server is told to listen on
        address = address._replace(netloc=f"127.0.0.1:{address.port or 11434}")
    return f"{address.geturl()}/v1"


def same_model(requested: str, answered: str, aliases: Mapping[str, list[str]] | None = None) -> bool:
    """Whether the model that answered is the requested one, or one of its aliases."""
    prefix, model_id = split_model(requested)
    others = (f"{prefix}/{alias}" for alias in (aliases or {}).get(model_id, []))
    return any(_is_name_of(model, answered) for model in (requested, *others))


def _is_name_of(requested: str, answered: str) -> bool:
    """Whether `answered`, with or without its provider, is the requested model, a dated id of it, or of its family."""
    provider, wanted = split_model(requested.lower().removesuffix(LONG_CONTEXT_SUFFIX))
    answered = answered.lower()
    if wanted in CLAUDE_FAMILIES and re.search(rf"\bclaude-([\d.]+-)*{wanted}\b", answered):
        return True
    names = {answered, answered.removeprefix(f"{provider}/"), answered.removeprefix("models/")}
    undated = {_DATE.sub("", _ALIAS.sub("", name)) for name in names}
    wanted_names = {_ALIAS.sub("", wanted), _ALIAS.sub("", wanted.rpartition("/")[2])}
    if provider == "openrouter":  # a variant such as `:nitro` only picks the route
        wanted_names.add(wanted.partition(":")[0])
    return not wanted_names.isdisjoint(names | undated) or _DATE.sub("", wanted) in names
