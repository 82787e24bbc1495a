"""Reads a Chat Completions reply, allowing for the ways in which servers and models differ."""

import json
from typing import Any

from msgspec import Struct

from armrunner.basic.session import Message

# Some providers refuse to go on unless their reasoning comes back to them.
_ECHOED = ("reasoning", "reasoning_content", "reasoning_details", "extra_content")
_EMPTY_THOUGHT = 8
"""Some models open and close their thinking even when it is off, in up to this many tokens."""


class Call(Struct, frozen=True):
    id: str
    name: str
    arguments: dict[str, Any]
    fault: str | None
    """Why the call cannot be made, in words for the model."""
    given: object = None
    """The arguments as the model wrote them."""


class Reply(Struct, frozen=True):
    model: str | None
    text: str
    calls: list[Call]
    usage: dict[str, int] | None
    cost: float | None
    thought: bool
    message: Message
    """The message to add to the conversation. Malformed calls are repaired, as servers refuse to read them back."""


def parse_reply(body: Any, position: int) -> Reply:
    """Read a completion. Raises LookupError, TypeError or AttributeError if the body is not one."""
    received = body["choices"][0]["message"]
    text = _text(received.get("content") or received.get("refusal") or "")
    requested = received.get("tool_calls") or []
    calls = [_call(each, f"call_{position}_{index}") for index, each in enumerate(requested)]
    message = {"role": "assistant", "content": text, **_echoed(received)}
    if calls:
        message["content"] = text or None
        message["tool_calls"] = [
            _as_valid_call(call) | _echoed(each) for call, each in zip(calls, requested, strict=True)
        ]
    model, usage = body.get("model"), body.get("usage") or {}
    cost = usage.get("cost")
    return Reply(
        model=model if model and isinstance(model, str) else None,
        text=text,
        calls=calls,
        usage=_tokens(usage),
        cost=cost if isinstance(cost, int | float) else None,
        thought=_thought(received, usage),
        message=message,
    )


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _echoed(received: dict[str, Any]) -> dict[str, Any]:
    return {key: received[key] for key in _ECHOED if received.get(key)}


def _thought(received: dict[str, Any], usage: dict[str, Any]) -> bool:
    shown = received.get("reasoning") or received.get("reasoning_content") or ""
    counted = (usage.get("completion_tokens_details") or {}).get("reasoning_tokens") or 0
    return bool(str(shown).strip() or counted > _EMPTY_THOUGHT)


def _call(requested: dict[str, Any], spare_id: str) -> Call:
    function = requested.get("function") or {}
    arguments, fault = _arguments(function.get("arguments") or "{}")
    if not requested.get("id"):
        fault = "The call had no id, so it was not made. Send it again."
    return Call(
        str(requested.get("id") or spare_id),
        str(function.get("name") or "unnamed"),
        arguments,
        fault,
        function.get("arguments"),
    )


def _arguments(given: object) -> tuple[dict[str, Any], str | None]:
    try:
        arguments = json.loads(given) if isinstance(given, str) else given
        json.dumps(arguments, allow_nan=False)  # Python reads NaN, which is not JSON
    except (ValueError, RecursionError) as error:
        return {}, f"The arguments are not valid JSON ({error}). They began: {str(given)[:200]!a}"
    if not isinstance(arguments, dict):
        return {}, f"The arguments must be a JSON object. They began: {str(given)[:200]!a}"
    return arguments, None


def _as_valid_call(call: Call) -> dict[str, Any]:
    arguments = json.dumps(call.arguments, ensure_ascii=False, separators=(",", ":"))
    # A lone surrogate stays an escape within the arguments, so that the request is valid Unicode.
    arguments = arguments.encode(errors="backslashreplace").decode()
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}


def _tokens(usage: dict[str, Any]) -> dict[str, int] | None:
    prompt, output = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if not isinstance(prompt, int) or not isinstance(output, int):
        return None
    if isinstance(total := usage.get("total_tokens"), int):
        output = max(output, total - prompt)  # xAI and Gemini count reasoning in the total, but not in the completion
    details = usage.get("prompt_tokens_details") or {}
    read = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or 0
    written = details.get("cache_write_tokens") or 0
    return {
        "input": max(prompt - read - written, 0),
        "output": output,
        "cache_read": read,
        "cache_write": written,
    }
