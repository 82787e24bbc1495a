"""Each protocol's conversations and responses, read into the one form."""

import json

import pytest

from armrunner.events import ToolCall, ToolResult, Usage
from armrunner.gateway.messages import Answer, Said
from armrunner.gateway.reading import events_in
from armrunner.gateway.registry import WIRES
from armrunner.gateway.wires import anthropic_messages, chat_completions, gemini, responses

CALL = ToolCall("c1", "read", {"path": "a"})
USER = {"role": "user", "content": "Go."}
each_wire = pytest.mark.parametrize("wire", WIRES, ids=lambda wire: wire.__name__.rpartition(".")[2])


def plainly(items):
    return [
        ToolCall(item.id, item.name, json.loads(item.arguments))
        if isinstance(getattr(item, "arguments", None), str)
        else item
        for item in items
        if getattr(item, "text", True)
    ]


@each_wire
def test_a_conversation_is_read_in_order(wire):
    whole = wire.whole(Answer(CALL, "m", Usage()))
    if wire is anthropic_messages:
        result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "text"}]}
        body = {"system": "Be.", "messages": [USER, whole, result]}
    elif wire is chat_completions:
        result = {"role": "tool", "tool_call_id": "c1", "content": "text"}
        body = {"messages": [{"role": "system", "content": "Be."}, USER, whole["choices"][0]["message"], result]}
    elif wire is responses:
        result = {"type": "function_call_output", "call_id": "c1", "output": "text"}
        body = {"input": [{"role": "developer", "content": "Be."}, USER, *whole["output"], result]}
    else:
        assert wire is gemini
        result = {"parts": [{"functionResponse": {"id": "read__c1", "name": "read", "response": {"output": "text"}}}]}
        body = {"contents": [{"role": "user", "parts": [{"text": "Go."}]}, whole["candidates"][0]["content"], result]}

    assert plainly(wire.history(body)) == [Said("user", "Go."), CALL, ToolResult("c1", output="text")]


@each_wire
@pytest.mark.parametrize(("reply", "item"), [(CALL, CALL), ("Done.", Said("model", "Done."))])
def test_a_response_reads_the_same_streamed_or_whole(wire, reply, item):
    answer = Answer(reply, "m", Usage())

    for body in (wire.streamed(answer), json.dumps(wire.whole(answer))):
        assert plainly(wire.written(list(events_in(body.encode())))) == [item]


def test_calls_that_arrive_in_pieces_are_put_together():
    pieces = [(0, "c1", "read", '{"pa'), (1, "c2", "ls", "{}"), (0, None, None, 'th": "a"}')]
    calls = [{"index": n, "id": id, "function": {"name": name, "arguments": text}} for n, id, name, text in pieces]

    written = chat_completions.written([{"choices": [{"delta": {"tool_calls": [call]}}]} for call in calls])

    assert plainly(written) == [CALL, ToolCall("c2", "ls", {})]
