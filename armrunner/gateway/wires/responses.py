"""OpenAI's Responses protocol."""

import json
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from armrunner.events import ToolCall, ToolResult
from armrunner.events.fields import amount, count, joined_text, mapping, records, text
from armrunner.events.token_counts import split_prompt
from armrunner.gateway.messages import Answer, Item, OfferedTool, Reading, Request, Said, error_in
from armrunner.gateway.wires import chat_completions

_FREEFORM_SCHEMA = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}
_RESULTS = ("function_call_output", "custom_tool_call_output")
# For each kind of call, the field that is streamed and the events that carry it.
_STREAMED_FIELDS = {
    "function_call": ("arguments", "function_call_arguments"),
    "custom_tool_call": ("input", "custom_tool_call_input"),
}
_CLOSING = ("response.completed", "response.done", "response.incomplete")
_Event = tuple[str, dict[str, Any]]

refusal = chat_completions.refusal


def serves(path: str) -> bool:
    return path.endswith(("/responses", "/responses/compact"))


def parse(path: str, body: dict[str, Any], size: int) -> Request:
    def said_by(*roles: str) -> list[str]:
        return [joined_text(item.get("content")) for item in conversation if item.get("role") in roles]

    conversation = _conversation(body)
    # For its newer models, Codex lists the tools inside the conversation.
    holders = [body, *(item for item in conversation if item.get("type") == "additional_tools")]
    tools = [tool for holder in holders for tool in records(holder.get("tools"))]
    # A namespace's description is where the model reads an MCP server's instructions.
    notes = [text(tool.get("description")) for tool in tools if tool.get("type") == "namespace"]
    first = takewhile(lambda item: not _is_the_models(item), conversation)
    results = [item for item in conversation if item.get("type") in _RESULTS]
    return Request(
        model=text(body.get("model")),
        system="\n".join(filter(None, [text(body.get("instructions")), *said_by("system", "developer"), *notes])),
        user="\n".join(said_by("user")),
        tools=list({tool.name: tool for tool in _offered(tools)}.values()),
        results={text(item.get("call_id")): joined_text(item.get("output")) for item in results},
        stream=bool(body.get("stream")),
        size=size,
        opening="\n".join(joined_text(item.get("content")) for item in first if item.get("role") == "user"),
    )


def read(events: list[dict[str, Any]]) -> Reading:
    reading, items = Reading(), []
    for event in events:
        response = mapping(event.get("response")) or event
        reading.model = text(response.get("model")) or reading.model
        reading.error = reading.error or error_in(response)
        if event.get("type") in ("error", "response.failed"):
            reading.error = reading.error or error_in({"error": event})
        reading.is_complete |= event.get("type") in _CLOSING or "output" in event
        items += records([event.get("item")]) or records(response.get("output"))
        usage = mapping(response.get("usage"))
        if (prompt := count(usage.get("input_tokens"))) is not None:
            details = mapping(usage.get("input_tokens_details"))
            cached, stored = (count(details.get(name)) or 0 for name in ("cached_tokens", "cache_write_tokens"))
            reading.usage = split_prompt(prompt, count(usage.get("output_tokens")), cached, stored)
            reading.cost = amount(usage.get("cost"))
    reading.has_content = bool(items)
    reading.calls_tools = any(item.get("type") in _STREAMED_FIELDS for item in items)
    return reading


def history(body: dict[str, Any]) -> Iterator[Item]:
    return _items(_conversation(body))


def written(events: list[dict[str, Any]]) -> Iterator[Item]:
    done = records([event.get("item") for event in events if event.get("type") == "response.output_item.done"])
    last = events[-1] if events else {}
    return _items(done or records((mapping(last.get("response")) or last).get("output")))


def whole(answer: Answer) -> dict[str, Any]:
    return {
        "id": "resp_scripted",
        "object": "response",
        "created_at": 0,
        "status": "completed",
        "model": answer.model,
        "output": [_item(answer)],
        "parallel_tool_calls": False,
        "tool_choice": "auto",
        "tools": [],
        "usage": _usage(answer),
    }


def streamed(answer: Answer) -> str:
    response = whole(answer)
    (item,) = response["output"]
    events: list[_Event] = [
        ("created", {"response": response | {"status": "in_progress", "output": [], "usage": None}}),
        *(_message_events(item) if item["type"] == "message" else _call_events(item)),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": response}),
    ]
    numbered = ({"type": f"response.{kind}", "sequence_number": n} | rest for n, (kind, rest) in enumerate(events))
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in numbered)


def namespaced(namespace: str, name: str) -> str:
    """One name for a tool that is offered in a namespace. Only an MCP server's is needed to tell tools apart."""
    return f"{namespace.removesuffix('__')}__{name}" if namespace.startswith("mcp__") else name


def _conversation(body: dict[str, Any]) -> list[dict[str, Any]]:
    given = body.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else records(given)


def _items(conversation: list[dict[str, Any]]) -> Iterator[Item]:
    for item in conversation:
        kind, role = text(item.get("type")), item.get("role")
        if kind in _STREAMED_FIELDS:
            name = namespaced(text(item.get("namespace")), text(item.get("name")))
            yield ToolCall(text(item.get("call_id")), name, text(item.get(_STREAMED_FIELDS[kind][0])))
        elif kind in _RESULTS:
            yield ToolResult(text(item.get("call_id")), output=joined_text(item.get("output")))
        elif kind == "reasoning":
            yield Said("reasoning", joined_text(item.get("content") or item.get("summary")))
        elif role in ("user", "assistant"):
            yield Said("user" if role == "user" else "model", joined_text(item.get("content")))


def _is_the_models(item: dict[str, Any]) -> bool:
    return item.get("role") == "assistant" or item.get("type") in (*_STREAMED_FIELDS, "reasoning")


def _offered(tools: list[dict[str, Any]], namespace: str = "") -> Iterator[OfferedTool]:
    for tool in tools:
        kind, name = text(tool.get("type")), text(tool.get("name"))
        if kind == "namespace":
            yield from _offered(records(tool.get("tools")), name)
            continue
        schema = _FREEFORM_SCHEMA if kind == "custom" else mapping(tool.get("parameters"))
        # A tool that the provider runs itself, such as web_search, has a type and no name.
        full_name = namespaced(namespace, name or kind)
        yield OfferedTool(full_name, text(tool.get("description")), schema, namespace, freeform=kind == "custom")


def _item(answer: Answer) -> dict[str, Any]:
    reply = answer.reply
    if not isinstance(reply, ToolCall):
        content = [{"type": "output_text", "text": reply, "annotations": []}]
        return {"type": "message", "id": "msg_scripted", "status": "completed", "role": "assistant", "content": content}
    tool = next((tool for tool in answer.offered if tool.name == reply.name), OfferedTool(reply.name))
    call = {"call_id": reply.id, "status": "completed", "name": tool.name.removeprefix(namespaced(tool.namespace, ""))}
    if tool.namespace:
        call["namespace"] = tool.namespace
    if tool.freeform:
        given = text(mapping(reply.arguments).get("input"))
        return {"type": "custom_tool_call", "id": f"ctc_{reply.id}", "input": given} | call
    arguments = json.dumps(reply.arguments, ensure_ascii=False)
    return {"type": "function_call", "id": f"fc_{reply.id}", "arguments": arguments} | call


def _message_events(item: dict[str, Any]) -> Iterator[_Event]:
    (part,) = item["content"]
    place = {"item_id": item["id"], "output_index": 0, "content_index": 0}
    yield "output_item.added", {"output_index": 0, "item": item | {"status": "in_progress", "content": []}}
    yield "content_part.added", place | {"part": part | {"text": ""}}
    yield "output_text.delta", place | {"delta": part["text"], "logprobs": []}
    yield "output_text.done", place | {"text": part["text"], "logprobs": []}
    yield "content_part.done", place | {"part": part}


def _call_events(item: dict[str, Any]) -> Iterator[_Event]:
    field, kind = _STREAMED_FIELDS[item["type"]]
    place = {"item_id": item["id"], "output_index": 0}
    yield "output_item.added", {"output_index": 0, "item": item | {"status": "in_progress", field: ""}}
    yield f"{kind}.delta", place | {"delta": item[field]}
    yield f"{kind}.done", place | {"name": item["name"], field: item[field]}


def _usage(answer: Answer) -> dict[str, Any]:
    fresh, output, cached, stored = (bucket or 0 for bucket in answer.usage.buckets())
    prompt = fresh + cached + stored
    return {
        "input_tokens": prompt,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": stored},
        "output_tokens": output,
        "output_tokens_details": {"reasoning_tokens": 0},
        "total_tokens": prompt + output,
    }
