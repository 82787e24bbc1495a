"""Anthropic's own SDK must accept the scripted model's replies."""

import anthropic
import pytest

from tests.support.provider import KEY

TOOL = {"name": "put", "description": "Write a file.", "input_schema": {"type": "object"}}
ARGUMENTS = {"text": 'é\u2028"\n', "lines": [1, 2]}
QUESTION = {"role": "user", "content": "Begin."}


@pytest.fixture(params=["whole", "streamed"])
def ask(request, provider):
    with anthropic.Anthropic(base_url=f"http://{provider.host}", api_key=KEY, max_retries=0) as client:

        def send(*messages, **options):
            options |= {"model": "m1", "max_tokens": 100, "messages": messages}
            if request.param == "whole":
                return client.messages.create(**options)
            with client.messages.stream(**options) as stream:
                return stream.get_final_message()

        yield send


def test_text_and_usage(provider, ask):
    provider.replies = ["Hello,\n\nwörld"]

    message = ask(QUESTION, system=[{"type": "text", "text": "Be brief."}])

    assert [block.text for block in message.content] == ["Hello,\n\nwörld"]
    assert (message.model, message.stop_reason) == ("m1", "end_turn")
    usage = message.usage
    assert (usage.input_tokens, usage.output_tokens) == (600, 50)
    assert (usage.cache_read_input_tokens, usage.cache_creation_input_tokens) == (400, 0)
    assert (provider.requests[0].system, provider.requests[0].user) == ("Be brief.", "Begin.")


def test_a_tool_call_and_its_result(provider, ask):
    provider.replies = [("put", ARGUMENTS)]

    first = ask(QUESTION, tools=[TOOL])
    (call,) = first.content
    result = {"type": "tool_result", "tool_use_id": call.id, "content": [{"type": "text", "text": "written"}]}
    second = ask(
        QUESTION, {"role": "assistant", "content": [call]}, {"role": "user", "content": [result]}, tools=[TOOL]
    )

    assert (first.stop_reason, call.name, call.input) == ("tool_use", "put", ARGUMENTS)
    assert first.id != second.id
    request = provider.requests[1]
    assert (request.results, request.user) == ({call.id: "written"}, "Begin.")
    assert [(tool.name, tool.description, tool.schema) for tool in request.tools] == [tuple(TOOL.values())]


def test_system_messages_are_part_of_the_system_prompt(provider, ask):
    ask(QUESTION, {"role": "system", "content": "Later."}, system="First.")

    assert provider.requests[0].system == "First.\nLater."


@pytest.mark.parametrize(
    ("status", "exception", "kind"),
    [
        (400, anthropic.BadRequestError, "invalid_request_error"),
        (401, anthropic.AuthenticationError, "authentication_error"),
        (429, anthropic.RateLimitError, "rate_limit_error"),
        (500, anthropic.InternalServerError, "api_error"),
    ],
)
def test_a_refusal(provider, ask, status, exception, kind):
    provider.status = status

    with pytest.raises(exception) as raised:
        ask(QUESTION)

    assert raised.value.body["error"] == {"type": kind, "message": "The test refuses this request."}
