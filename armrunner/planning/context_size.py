"""The context that a local server gives a model. Ollama cuts a longer request short, and does not say so."""

import ipaddress
import json
import re
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from armrunner.errors import UsageError
from armrunner.events import Record
from armrunner.events.fields import count, mapping, records, text
from armrunner.gateway.messages import estimate_tokens
from armrunner.providers.names import OLLAMA, Endpoint, endpoint_for, is_scripted, split_model
from armrunner.settings.schema import Provider
from armrunner.store.record import RunRecord
from armrunner.tasks.task import Task

LITTLE_ROOM = 8000
"""Fewer spare tokens than this earn a warning. Reading a file or two takes as many."""
_AMPLE = 32768
_ANSWER_SECONDS = 5
_LOAD_SECONDS = 300
_LARGER_MODEL = "The model was trained for no more, so choose another."


class LocalContext(NamedTuple):
    server: str
    """`Ollama` or `llama.cpp`."""
    tokens: int | None
    """None where the server does not say."""
    advice: str
    """How to get more, or why the size is unknown."""


def local_context(model: str, provider: Provider) -> LocalContext | None:
    """The context that a local Ollama or llama.cpp gives the model.

    None for any other server, and for one that is down. It has the model loaded, and generates nothing.
    """
    prefix, model_id = split_model(model)
    endpoint = None if is_scripted(model) else endpoint_for(model, provider)
    if not endpoint or not (prefix == OLLAMA or _is_on_this_machine(endpoint.base_url)):
        return None
    if "models" in _ask(endpoint, "/api/ps"):
        return _ollama_context(endpoint, model_id)
    props = _ask(endpoint, f"/props?{urlencode({'model': model_id})}")  # a router of several models needs the name
    if "default_generation_settings" not in props:
        return None
    tokens = count(mapping(props["default_generation_settings"]).get("n_ctx")) or None
    return LocalContext("llama.cpp", tokens, "Start llama-server with a larger --ctx-size, which its slots may share.")


def check_local_contexts(record: RunRecord, tasks: Iterable[Task]) -> list[str]:
    """Raises where a first request does not fit. Returns a note where little room is left."""
    if record.settings.cluster or record.settings.replay_arm:  # these ask no server of this machine's
        return []
    prompt = estimate_tokens(max((len("".join(task.prompts).encode(errors="replace")) for task in tasks), default=0))
    # A declared agent has no preflight, so only its prompt is known.
    sizes = {name: loadout.fixed_tokens for name, loadout in record.preflight.items()}
    largest = {arm.model: arm for arm in sorted(record.arms, key=lambda arm: sizes.get(arm.name, 0))}
    notes = []
    for model, arm in largest.items():
        context, needed = local_context(model, arm.provider), sizes.get(arm.name, 0) + prompt
        if not (context and context.tokens):
            continue
        facts = (
            f"{context.server} gives {model} a context of {context.tokens:,} tokens, and the first request of "
            f"'{arm.name}' takes {'about' if arm.name in sizes else 'more than'} {needed:,}"
        )
        if needed >= context.tokens:
            raise UsageError(f"{facts}, so the model would not see all of it. {context.advice}")
        if context.tokens - needed < LITTLE_ROOM:
            loss = "is cut short without notice" if context.server == "Ollama" else "fails"
            notes.append(f"{facts}. A conversation that outgrows the rest {loss}. {context.advice}")
    return notes


def _ollama_context(endpoint: Endpoint, model_id: str) -> LocalContext:
    """Ollama's context for a model. Only a loaded model shows it, as the default goes by the video memory."""
    shown = _ask(endpoint, "/api/show", {"model": model_id})
    if shown.get("remote_host") or model_id.endswith("cloud"):
        return LocalContext("Ollama", None, "A cloud model has its full context.")
    if not shown:
        return LocalContext("Ollama", None, f"It does not describe this model. Run: ollama pull {model_id}")
    facts = mapping(shown.get("model_info"))
    trained = count(facts.get(f"{text(facts.get('general.architecture'))}.context_length"))
    own = re.search(r"^num_ctx\s+(\d+)", text(shown.get("parameters")), re.MULTILINE)
    tokens = _loaded_context(endpoint, model_id) or (min(int(own[1]), trained or int(own[1])) if own else None)
    if tokens and trained and tokens >= trained:
        return LocalContext("Ollama", tokens, _LARGER_MODEL)
    more = max(_AMPLE, 2 * (tokens or 0))
    more = min(more, trained or more)
    advice = (
        f"Create the model anew with `PARAMETER num_ctx {more}` in its Modelfile."  # which beats the server's setting
        if own
        else f"Restart it as `OLLAMA_CONTEXT_LENGTH={more} ollama serve`, or raise the context in its app's settings."
    )
    return LocalContext("Ollama", tokens, f"{advice} The model takes up to {trained:,}." if trained else advice)


def _loaded_context(endpoint: Endpoint, model_id: str) -> int | None:
    # Without a prompt this only loads the model, anew if another client had it loaded with another context.
    if not _ask(endpoint, "/api/generate", {"model": model_id, "stream": False}, _LOAD_SECONDS):
        return None
    names = (model_id.lower(), f"{model_id.lower()}:latest")
    loaded = records(_ask(endpoint, "/api/ps").get("models"))
    return next((count(each.get("context_length")) for each in loaded if text(each.get("name")).lower() in names), None)


def _is_on_this_machine(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host in ("localhost", "0.0.0.0") or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def _ask(endpoint: Endpoint, path: str, body: Record | None = None, seconds: float = _ANSWER_SECONDS) -> Record:
    """The server's JSON answer, or an empty one on any error.

    Unlike urllib, http.client takes the key through no proxy and no redirect.
    """
    import http.client  # slow, and of use only for a local model

    headers = {"Content-Type": "application/json"}
    if endpoint.api_key:
        headers["Authorization"] = f"Bearer {endpoint.api_key}"
    try:
        root = urlsplit(endpoint.base_url.removesuffix("/v1"))
        connect = http.client.HTTPSConnection if root.scheme == "https" else http.client.HTTPConnection
        with closing(connect(root.netloc, timeout=seconds)) as connection:
            connection.request("POST" if body else "GET", root.path + path, json.dumps(body) if body else None, headers)
            response = connection.getresponse()
            return mapping(json.loads(response.read())) if response.status == 200 else {}
    except (OSError, http.client.HTTPException, ValueError):
        return {}
