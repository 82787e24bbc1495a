"""Anthropic's Messages protocol."""

import json
import secrets
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from armrunner.events import ToolCall, ToolResult, Usage
from armrunner.events.fields import amount, count, joined_text, mapping, records, text
from armrunner.events.token_counts import NO_TOKENS
from armrunner.gateway.messages import Answer, Item, OfferedTool, Reading, Reply, Request, Said, error_in

_BUCKETS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_ERROR_TYPES = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def serves(path: str) -> bool:
    return path.endswith("/v1/messages")


def parse(path: str, body: dict[str, Any], size: int) -> Request:
    def said_by(role: str) -> list[Any]:
        return [message.get("content") for message in records(body.get("messages")) if message.get("role") == role]

    first = takewhile(lambda message: message.get("role") != "assistant", records(body.get("messages")))
    results = [block for content in said_by("user") for block in records(content) if block.get("type") == "tool_result"]
    return Request(
        model=text(body.get("model")),
        system=_joined([body.get("system"), *said_by("system")]),
        user=_joined(said_by("user")),
        tools=[
            OfferedTool(text(tool.get("name")), text(tool.get("description")), mapping(tool.get("input_schema")))
            for tool in records(body.get("tools"))
        ],
        results={text(block.get("tool_use_id")): joined_text(block.get("content")) for block in results},
        stream=bool(body.get("stream")),
        size=size,
        opening=_joined([message.get("content") for message in first if message.get("role") == "user"]),
    )


def read(events: list[dict[str, Any]]) -> Reading:
    reading, blocks = Reading(), []
    usage: dict[str, Any] = {}
    for event in events:
        message = mapping(event.get("message")) or event
        reading.model = text(message.get("model")) or reading.model
        reading.error = reading.error or error_in(event)
        reading.is_complete |= event.get("type") in ("message_stop", "message")
        # Running totals, of which a later event may leave some out.
        usage |= {name: value for name, value in mapping(message.get("usage")).items() if value is not None}
        blocks += records([event.get("content_block")]) or records(message.get("content"))
    reading.has_content = bool(blocks)
    reading.calls_tools = any(block.get("type") == "tool_use" for block in blocks)
    if count(usage.get("input_tokens")) is None:
        return reading
    compactions = [each for each in records(usage.get("iterations")) if each.get("type") == "compaction"]
    parts = (Usage(*(count(each.get(name)) or 0 for name in _BUCKETS)) for each in (usage, *compactions))
    reading.usage = sum(parts, NO_TOKENS)
    reading.hour_writes = count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")) or 0
    reading.cost = amount(usage.get("cost"))
    return reading


def history(body: dict[str, Any]) -> Iterator[Item]:
    for message in records(body.get("messages")):
        if message.get("role") != "system":
            content = message.get("content")
            yield from _items(records(content) or [{"text": content}], is_users=message.get("role") == "user")


def written(events: list[dict[str, Any]]) -> Iterator[Item]:
    blocks: list[dict[str, Any]] = []
    for event in events:
        blocks += map(dict, records([event.get("content_block")]) or records(event.get("content")))
        for streamed_as, field in (("text", "text"), ("partial_json", "input")):
            if blocks and (piece := text(mapping(event.get("delta")).get(streamed_as))):
                blocks[-1][field] = text(blocks[-1].get(field)) + piece
    return _items(blocks, is_users=False)


def whole(answer: Answer) -> dict[str, Any]:
    fresh, output, cached, stored = (bucket or 0 for bucket in answer.usage.buckets())
    return {
        "id": f"msg_{secrets.token_hex(12)}",  # Claude Code merges messages that share an id
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [_block(answer.reply)],
        "stop_reason": "tool_use" if isinstance(answer.reply, ToolCall) else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": fresh,
            "output_tokens": output,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": stored,
        },
    }


def streamed(answer: Answer) -> str:
    message, reply = whole(answer), answer.reply
    if isinstance(reply, ToolCall):
        empty: dict[str, Any] = _block(reply) | {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments, ensure_ascii=False)}
    else:
        empty, delta = _block(""), {"type": "text_delta", "text": reply}
    # As at Anthropic, the output tokens are a placeholder until the message ends.
    opening: dict[str, Any] = message | {
        "content": [],
        "stop_reason": None,
        "usage": message["usage"] | {"output_tokens": 1},
    }
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    events: list[dict[str, Any]] = [
        {"type": "message_start", "message": opening},
        {"type": "content_block_start", "index": 0, "content_block": empty},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": message["usage"]},
        {"type": "message_stop"},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def refusal(status: int, message: str) -> dict[str, Any]:
    kind = _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")
    return {"type": "error", "error": {"type": kind, "message": message}}


def _items(blocks: list[dict[str, Any]], *, is_users: bool) -> Iterator[Item]:
    for block in blocks:
        if block.get("type") == "tool_use":
            yield ToolCall(text(block.get("id")), text(block.get("name")), block.get("input"))
        elif block.get("type") == "tool_result":
            failed = block.get("is_error") is True
            yield ToolResult(text(block.get("tool_use_id")), failed, joined_text(block.get("content")))
        elif "thinking" in block:
            yield Said("reasoning", text(block["thinking"]))
        elif "text" in block:
            yield Said("user" if is_users else "model", text(block["text"]))


def _joined(contents: list[Any]) -> str:
    return "\n".join(filter(None, map(joined_text, contents)))


def _block(reply: Reply) -> dict[str, Any]:
    if isinstance(reply, ToolCall):
        return {"type": "tool_use", "id": reply.id, "name": reply.name, "input": reply.arguments}
    return {"type": "text", "text": reply}
