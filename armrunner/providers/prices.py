"""Estimating a cost from tokens, for agents that report none."""

import re

from msgspec import UNSET

from armrunner.events import Usage
from armrunner.providers.names import LONG_CONTEXT_SUFFIX, is_local, is_scripted, split_model
from armrunner.settings.schema import Price

# The agents' names for providers, where genai-prices has another.
_PROVIDER_IDS = {
    "amazon-bedrock": "aws",
    "anthropic-cc": "anthropic",
    "azure-cognitive-services": "azure",
    "azure-openai-responses": "azure",
    "cloudflare-workers-ai": "cloudflare",
    "fireworks-ai": "fireworks",
    "gemini": "google",
    "google-vertex": "google",
    "google-vertex-anthropic": "google",
    "moonshotai-cn": "moonshotai",
    "novita-ai": "novita",
    "openai-codex": "openai",
    "togetherai": "together",
    "xai": "x-ai",
}
_PRICED_APART = {"lite", "mini", "nano", "pro", "max", "fast", "flex", "free", "image", "audio", "tts"}


def is_free(model: str) -> bool:
    return is_scripted(model) or is_local(model)


def has_price(model: str, price: Price | None) -> bool:
    return is_free(model) or estimate_cost(model, price, Usage(1, 1, 0, 0)) is not None


def estimate_cost(model: str, price: Price | None, usage: Usage, hour_writes: int = 0) -> float | None:
    """Return US dollars at the configured price, else at genai-prices' own, or None if the cost is unknown.

    Rates may rise with a request's size.
    """
    if usage.total is None:
        return None
    fresh, output, read, written = (bucket or 0 for bucket in usage.buckets())
    hour_writes = min(hour_writes, written)
    if not price:
        return _listed_cost(model, fresh + read + written, output, read, written, hour_writes)
    read_rate = price.input if price.cache_read is None else price.cache_read
    write_rate = price.input if price.cache_write is None else price.cache_write
    writing = (written - hour_writes) * write_rate + hour_writes * _hour_rate(price, write_rate)
    return (fresh * price.input + output * price.output + read * read_rate + writing) / 1e6


def _hour_rate(price: Price, write_rate: float) -> float:
    """Return the rate for cache writes kept an hour. A surcharge on writes is taken to double, as Anthropic's does."""
    if price.cache_write_1h is not UNSET:
        return price.cache_write_1h
    return max(2 * price.input, write_rate) if write_rate > price.input else write_rate


def _listed_cost(model: str, prompt: int, output: int, read: int, written: int, hour_writes: int) -> float | None:
    """Return the cost by genai-prices, unless it matched a name that only resembles one, like `my-openai-server`."""
    import genai_prices  # slow

    prefix, model_id = split_model(model.lower().removesuffix(LONG_CONTEXT_SUFFIX))
    provider = _PROVIDER_IDS.get(prefix, prefix)
    tokens = genai_prices.Usage(
        input_tokens=prompt,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=hour_writes,
        output_tokens=output,
    )
    try:
        found = genai_prices.calc_price(tokens, model_id, provider_id=provider)
    except (LookupError, ValueError):
        return None
    matched_by_its_start = found.model.is_match(f"{model_id}-other")
    is_a_sibling = matched_by_its_start and _PRICED_APART & (_words(model_id) - _words(found.model.id))
    return None if found.provider.id != provider or is_a_sibling else float(found.total_price)


def _words(model_id: str) -> set[str]:
    return set(re.findall("[a-z]+", model_id.lower()))
