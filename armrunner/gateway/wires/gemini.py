"""Google's generateContent protocol."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from armrunner.events import ToolCall, ToolResult
from armrunner.events.fields import count, joined_text, mapping, records, text
from armrunner.events.token_counts import split_prompt
from armrunner.gateway.messages import Answer, Item, OfferedTool, Reading, Reply, Request, Said, error_in

_PATH = re.compile(r".*/v1(?:beta|alpha)?/models/(?P<model>.+):(?P<method>generateContent|streamGenerateContent)")
_COUNTS = ("prompt", "toolUsePrompt", "cachedContent", "candidates", "thoughts")
_STATUS_NAMES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}


def serves(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


def parse(path: str, body: dict[str, Any], size: int) -> Request:
    target = _PATH.fullmatch(path)
    turns = [turn for turn in records(body.get("contents")) if turn.get("role") != "model"]
    first = takewhile(lambda turn: turn.get("role") != "model", records(body.get("contents")))
    parts = [part for turn in turns for part in records(turn.get("parts"))]
    functions = [each for tool in records(body.get("tools")) for each in records(tool.get("functionDeclarations"))]
    return Request(
        model=target["model"] if target else "",
        system=joined_text(mapping(body.get("systemInstruction")).get("parts")),
        user=joined_text(parts),
        tools=[OfferedTool(text(each.get("name")), text(each.get("description")), _schema(each)) for each in functions],
        results=dict(_result(mapping(part["functionResponse"])) for part in parts if "functionResponse" in part),
        stream=path.endswith(":streamGenerateContent"),
        size=size,
        opening="\n".join(joined_text(turn.get("parts")) for turn in first),
    )


def read(events: list[dict[str, Any]]) -> Reading:
    reading = Reading()
    for event in events:
        reading.model = text(event.get("modelVersion")) or reading.model
        reading.error = reading.error or error_in(event)
        reading.is_complete |= "blockReason" in mapping(event.get("promptFeedback"))
        for candidate in records(event.get("candidates")):
            parts = records(mapping(candidate.get("content")).get("parts"))
            reading.has_content |= any(any(part.values()) for part in parts)
            reading.calls_tools |= any("functionCall" in part for part in parts)
            reading.is_complete |= bool(candidate.get("finishReason"))
        if "promptTokenCount" in (usage := mapping(event.get("usageMetadata"))):
            prompt, for_tools, cached, output, thoughts = (
                count(usage.get(f"{name}TokenCount")) or 0 for name in _COUNTS
            )
            reading.usage = split_prompt(prompt + for_tools, output + thoughts, cached, 0)
    return reading


def history(body: dict[str, Any]) -> Iterator[Item]:
    for turn in records(body.get("contents")):
        yield from _items(records(turn.get("parts")), is_users=turn.get("role") != "model")


def written(events: list[dict[str, Any]]) -> Iterator[Item]:
    candidates = (candidate for event in events for candidate in records(event.get("candidates")))
    parts = [part for candidate in candidates for part in records(mapping(candidate.get("content")).get("parts"))]
    yield Said("model", "".join(text(part.get("text")) for part in parts if not part.get("thought")))
    yield from _items([part for part in parts if "functionCall" in part], is_users=False)


def whole(answer: Answer) -> dict[str, Any]:
    prompt, output, cached = answer.usage.prompt, answer.usage.output or 0, answer.usage.cache_read or 0
    content = {"role": "model", "parts": [_part(answer.reply)]}
    return {
        "candidates": [{"index": 0, "content": content, "finishReason": "STOP"}],
        "usageMetadata": {
            "promptTokenCount": prompt,
            "cachedContentTokenCount": cached,
            "candidatesTokenCount": output,
            "totalTokenCount": prompt + output,
        },
        "modelVersion": answer.model,
    }


def streamed(answer: Answer) -> str:
    return f"data: {json.dumps(whole(answer))}\n\n"


def refusal(status: int, message: str) -> dict[str, Any]:
    return {"error": {"code": status, "message": message, "status": _STATUS_NAMES.get(status, "UNKNOWN")}}


def _schema(function: dict[str, Any]) -> dict[str, Any]:
    # The API takes a field in either case, and the Python SDK sends this one in snake case.
    names = ("parametersJsonSchema", "parameters_json_schema", "parameters")
    return next((mapping(function[name]) for name in names if name in function), {})


def _result(result: dict[str, Any]) -> tuple[str, str]:
    """The call's id, without the tool's name that Gemini CLI puts before it, and the text."""
    call_id = text(result.get("id")).removeprefix(f"{text(result.get('name'))}__")
    response = mapping(result.get("response"))
    said = response.get("output", response.get("error", response))
    return call_id, text(said) if isinstance(said, str) else json.dumps(said, ensure_ascii=False)


def _items(parts: list[dict[str, Any]], *, is_users: bool) -> Iterator[Item]:
    """A call need not have an id. Its result is then known by the tool's name."""
    for part in parts:
        if call := mapping(part.get("functionCall")):
            name = text(call.get("name"))
            yield ToolCall(text(call.get("id")).removeprefix(f"{name}__") or name, name, call.get("args"))
        elif result := mapping(part.get("functionResponse")):
            call_id, output = _result(result)
            yield ToolResult(call_id or text(result.get("name")), "error" in mapping(result.get("response")), output)
        elif "text" in part:
            yield Said("user" if is_users else "reasoning" if part.get("thought") else "model", text(part["text"]))


def _part(reply: Reply) -> dict[str, Any]:
    if isinstance(reply, ToolCall):
        return {"functionCall": {"id": reply.id, "name": reply.name, "args": reply.arguments}}
    return {"text": reply}
