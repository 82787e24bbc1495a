"""OpenAI's own SDK must accept the scripted model's Chat Completions."""

import json

import openai
import pytest
from openai.lib.streaming.chat import ChatCompletionStreamState

from tests.support.provider import KEY

FUNCTION = {"name": "put", "description": "Write a file.", "parameters": {"type": "object"}}
TOOLS = [{"type": "function", "function": FUNCTION}]
ARGUMENTS = {"text": 'é\u2028"\n', "lines": [1, 2]}
QUESTION = {"role": "user", "content": "Begin."}


@pytest.fixture
def client(provider):
    with openai.OpenAI(base_url=provider.url, api_key=KEY, max_retries=0, _strict_response_validation=True) as client:
        yield client


@pytest.fixture(params=["whole", "streamed"])
def ask(request, client):
    def send(*messages, **options):
        options |= {"model": "m1", "messages": messages}
        if request.param == "whole":
            return client.chat.completions.create(**options)
        state = ChatCompletionStreamState()
        for chunk in client.chat.completions.create(stream=True, **options):
            state.handle_chunk(chunk)
        return state.get_final_completion()

    return send


def test_text_and_usage(provider, ask):
    provider.replies = ["Hello,\n\nwörld"]
    developer = {"role": "developer", "content": [{"type": "text", "text": "Be kind."}]}

    completion = ask({"role": "system", "content": "Be brief."}, developer, QUESTION)

    (choice,), usage = completion.choices, completion.usage
    assert (completion.model, choice.message.content, choice.finish_reason) == ("m1", "Hello,\n\nwörld", "stop")
    assert (usage.prompt_tokens, usage.completion_tokens, usage.total_tokens) == (1000, 50, 1050)
    assert usage.prompt_tokens_details.cached_tokens == 400
    assert (provider.requests[0].system, provider.requests[0].user) == ("Be brief.\nBe kind.", "Begin.")


def test_a_tool_call_and_its_result(provider, ask):
    provider.replies = [("put", ARGUMENTS)]

    (choice,) = ask(QUESTION, tools=TOOLS).choices
    (call,) = choice.message.tool_calls
    result = {"role": "tool", "tool_call_id": call.id, "content": "written"}
    last = ask(QUESTION, choice.message.to_dict(), result, tools=TOOLS)

    assert (choice.finish_reason, call.function.name) == ("tool_calls", "put")
    assert json.loads(call.function.arguments) == ARGUMENTS
    assert last.choices[0].message.content == "done"
    request = provider.requests[1]
    assert (request.results, request.user) == ({call.id: "written"}, "Begin.")
    assert [(tool.name, tool.description, tool.schema) for tool in request.tools] == [tuple(FUNCTION.values())]


def test_a_custom_tool_is_among_those_offered(provider, ask):
    ask(QUESTION, tools=[{"type": "custom", "custom": {"name": "apply_patch", "description": "Patch."}}])

    assert [(tool.name, tool.description) for tool in provider.requests[0].tools] == [("apply_patch", "Patch.")]


@pytest.mark.parametrize(
    ("status", "exception"),
    [
        (400, openai.BadRequestError),
        (401, openai.AuthenticationError),
        (429, openai.RateLimitError),
        (500, openai.InternalServerError),
    ],
)
def test_a_refusal(provider, ask, status, exception):
    provider.status = status

    with pytest.raises(exception) as raised:
        ask(QUESTION)

    assert raised.value.body["message"] == "The test refuses this request."
