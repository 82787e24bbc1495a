"""Reading providers' responses: whole, compressed, cut at any byte, or with an error inside."""

import gzip
import json

import anyio
import pytest

from armrunner.events import ToolCall, Usage
from armrunner.gateway.messages import Answer
from armrunner.gateway.reading import read_response
from armrunner.gateway.registry import WIRES
from armrunner.gateway.transfer import Transfer
from armrunner.gateway.wires import anthropic_messages, chat_completions, gemini, responses

USAGE = Usage(600, 50, 400, 0)
ANSWER = Answer(ToolCall("call_1", "edit", {"text": "né"}), "m1", USAGE)
each_wire = pytest.mark.parametrize("wire", WIRES, ids=lambda wire: wire.__name__.rpartition(".")[2])


async def received(wire, body, status=200, broken="", headers=()):
    transfer = Transfer(None)
    await transfer.begin(status, list(headers))
    await transfer.write(body)
    transfer.broken = broken
    return read_response(wire, transfer)


def read(wire, body, **how):
    return anyio.run(lambda: received(wire, body, **how))


def stream(*events):
    return "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in events).encode()


@each_wire
def test_a_response_gives_its_model_and_usage_in_every_form(wire):
    streamed = wire.streamed(ANSWER).encode()

    readings = [
        read(wire, streamed),
        read(wire, json.dumps(wire.whole(ANSWER)).encode()),
        read(wire, gzip.compress(streamed), headers=[(b"content-encoding", b"gzip")]),
    ]

    assert {(each.model, each.usage, each.calls_tools, each.error) for each in readings} == {("m1", USAGE, True, "")}


@each_wire
@pytest.mark.parametrize("broken", ["", "connection reset"])
def test_a_stream_that_is_cut_at_any_byte_is_an_error_or_has_its_whole_answer(wire, broken):
    whole = wire.streamed(ANSWER).encode()

    async def read_every_cut():
        return [await received(wire, whole[:size], broken=broken) for size in range(len(whole))]

    sound = [reading for reading in anyio.run(read_every_cut) if not reading.error]

    assert len(sound) < len(whole) / 2
    assert all(reading.calls_tools and reading.is_complete for reading in sound)
    assert {reading.usage for reading in sound} <= ({USAGE} if broken else {USAGE, Usage()})


@each_wire
@pytest.mark.parametrize("body", [b"", b"{}", b"<html>Welcome</html>", b"data: [DONE]\n\n", b": wait\n\n"])
def test_a_200_with_no_content_and_no_usage_is_an_error(wire, body):
    assert "no content and no usage" in read(wire, body).error


@each_wire
def test_a_refusal_gives_its_status_and_message(wire):
    assert read(wire, json.dumps(wire.refusal(429, "Slow down.")).encode(), status=429).error.startswith(
        "429 Slow down."
    )


@pytest.mark.parametrize(
    ("wire", "event"),
    [
        (anthropic_messages, {"type": "error", "error": {"type": "overloaded_error", "message": "Too busy"}}),
        (
            responses,
            {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Too busy"}}},
        ),
        (responses, {"type": "error", "code": "server_error", "message": "Too busy"}),
        (chat_completions, {"choices": [{"finish_reason": "error", "error": {"code": 502, "message": "Too busy"}}]}),
        (gemini, {"error": {"code": 503, "message": "Too busy"}}),
    ],
)
def test_an_error_after_status_200_is_found(wire, event):
    assert "Too busy" in read(wire, stream(event)).error


def test_anthropics_running_totals_are_overwritten_and_compactions_added():
    start = {"input_tokens": 10, "output_tokens": 1, "cache_creation_input_tokens": 30}
    start["cache_creation"] = {"ephemeral_1h_input_tokens": 20}
    compaction = {"type": "compaction", "input_tokens": 100, "output_tokens": 5}
    end = {
        "input_tokens": None,
        "output_tokens": 7,
        "iterations": [compaction, {"type": "message", "input_tokens": 10}],
    }

    reading = read(
        anthropic_messages,
        stream({"message": {"usage": start}}, {"type": "message_delta", "usage": end}, {"type": "message_stop"}),
    )

    assert (reading.usage, reading.hour_writes, reading.error) == (Usage(110, 12, 0, 30), 20, "")


def test_reasoning_counts_as_output_wherever_the_provider_puts_it():
    beside = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 20, "cost": 0.5}
    thoughts = {"promptTokenCount": 10, "candidatesTokenCount": 2, "thoughtsTokenCount": 8}

    chat = read(chat_completions, stream({"usage": beside}))

    assert chat.usage == read(gemini, stream({"usageMetadata": thoughts})).usage == Usage(10, 10, 0, 0)
    assert chat.cost == 0.5
