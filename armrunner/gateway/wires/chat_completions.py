"""OpenAI's Chat Completions protocol."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from armrunner.events import ToolCall, ToolResult, Usage
from armrunner.events.fields import amount, count, joined_text, mapping, records, text
from armrunner.events.token_counts import split_prompt
from armrunner.gateway.messages import Answer, Item, OfferedTool, Reading, Reply, Request, Said, error_in

END_OF_STREAM: dict[str, Any] = {}
"""Stands for the line `data: [DONE]`."""


def serves(path: str) -> bool:
    return path.endswith("/chat/completions")


def parse(path: str, body: dict[str, Any], size: int) -> Request:
    def said_by(*roles: str) -> list[dict[str, Any]]:
        return [message for message in records(body.get("messages")) if message.get("role") in roles]

    first = takewhile(lambda message: message.get("role") != "assistant", records(body.get("messages")))
    # A custom tool takes plain text. Copilot accepts a function call for one, with the text as `input`.
    functions = [mapping(tool.get("function") or tool.get("custom")) for tool in records(body.get("tools"))]
    return Request(
        model=text(body.get("model")),
        system="\n".join(joined_text(message.get("content")) for message in said_by("system", "developer")),
        user="\n".join(joined_text(message.get("content")) for message in said_by("user")),
        tools=[
            OfferedTool(text(each.get("name")), text(each.get("description")), mapping(each.get("parameters")))
            for each in functions
        ],
        results={text(each.get("tool_call_id")): joined_text(each.get("content")) for each in said_by("tool")},
        stream=bool(body.get("stream")),
        size=size,
        opening="\n".join(joined_text(message.get("content")) for message in first if message.get("role") == "user"),
    )


def read(events: list[dict[str, Any]]) -> Reading:
    reading = Reading()
    for event in events:
        reading.model = text(event.get("model")) or reading.model
        reading.error = reading.error or error_in(event)
        reading.is_complete |= event is END_OF_STREAM
        for choice in records(event.get("choices")):
            said = mapping(choice.get("delta") or choice.get("message"))
            reading.has_content |= any(value for name, value in said.items() if name != "role")
            reading.calls_tools |= bool(said.get("tool_calls"))
            reading.is_complete |= bool(choice.get("finish_reason")) or "message" in choice
            if choice.get("error") or choice.get("finish_reason") == "error":
                reading.error = reading.error or error_in(choice) or "The completion ended in an error."
        if usage := mapping(event.get("usage")):
            reading.usage, reading.cost = _read_usage(usage), amount(usage.get("cost"))
    return reading


def _read_usage(usage: dict[str, Any]) -> Usage:
    prompt, output = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
    if prompt is None or output is None:
        return Usage()
    details = mapping(usage.get("prompt_tokens_details"))
    cached = count(details.get("cached_tokens")) or count(usage.get("prompt_cache_hit_tokens")) or 0
    output = max(output, (count(usage.get("total_tokens")) or 0) - prompt)  # some count reasoning beside it
    return split_prompt(prompt, output, cached, count(details.get("cache_write_tokens")) or 0)


def history(body: dict[str, Any]) -> Iterator[Item]:
    for message in records(body.get("messages")):
        said = joined_text(message.get("content"))
        if message.get("role") == "user":
            yield Said("user", said)
        elif message.get("role") == "tool":
            yield ToolResult(text(message.get("tool_call_id")), output=said)
        elif message.get("role") == "assistant":
            yield Said("reasoning", text(message.get("reasoning_content") or message.get("reasoning")))
            yield Said("model", said)
            yield from map(_call, records(message.get("tool_calls")))


def written(events: list[dict[str, Any]]) -> Iterator[Item]:
    choices = (choice for event in events for choice in records(event.get("choices")))
    pieces = [mapping(choice.get("delta") or choice.get("message")) for choice in choices]
    yield Said("model", "".join(joined_text(piece.get("content")) for piece in pieces))
    calls: dict[str, ToolCall] = {}
    for given in (given for piece in pieces for given in records(piece.get("tool_calls"))):
        key, more = text(given.get("index", given.get("id"))), _call(given)
        begun = calls.get(key, ToolCall("", "", ""))
        calls[key] = ToolCall(begun.id or more.id, begun.name or more.name, begun.arguments + more.arguments)
    yield from calls.values()


def _call(given: dict[str, Any]) -> ToolCall:
    call = mapping(given.get("function") or given.get("custom"))
    return ToolCall(text(given.get("id")), text(call.get("name")), text(call.get("arguments") or call.get("input")))


def whole(answer: Answer) -> dict[str, Any]:
    choice = {"index": 0, "message": _message(answer.reply), "finish_reason": _finish_reason(answer.reply)}
    return _envelope(answer, "chat.completion", [choice]) | _usage(answer)


def streamed(answer: Answer) -> str:
    kind = "chat.completion.chunk"
    chunks = [
        _envelope(answer, kind, [{"index": 0, "delta": _message(answer.reply), "finish_reason": None}]),
        _envelope(answer, kind, [{"index": 0, "delta": {}, "finish_reason": _finish_reason(answer.reply)}]),
        _envelope(answer, kind, []) | _usage(answer),
    ]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


def refusal(status: int, message: str) -> dict[str, Any]:
    return {"error": {"type": "server_error" if status >= 500 else "invalid_request_error", "message": message}}


def _message(reply: Reply) -> dict[str, Any]:
    if not isinstance(reply, ToolCall):
        return {"role": "assistant", "content": reply}
    # Text is a replay of arguments that were not valid JSON.
    given = reply.arguments if isinstance(reply.arguments, str) else json.dumps(reply.arguments, ensure_ascii=False)
    function = {"name": reply.name, "arguments": given}
    call = {"index": 0, "id": reply.id, "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def _finish_reason(reply: Reply) -> str:
    return "tool_calls" if isinstance(reply, ToolCall) else "stop"


def _envelope(answer: Answer, kind: str, choices: list[dict[str, Any]]) -> dict[str, Any]:
    return {"id": "chatcmpl-scripted", "object": kind, "created": 0, "model": answer.model, "choices": choices}


def _usage(answer: Answer) -> dict[str, Any]:
    prompt, output, cached = answer.usage.prompt, answer.usage.output or 0, answer.usage.cache_read or 0
    totals = {"prompt_tokens": prompt, "completion_tokens": output, "total_tokens": prompt + output}
    return {"usage": totals | {"prompt_tokens_details": {"cached_tokens": cached}}}
