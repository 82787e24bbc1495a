"""Google's own SDK must accept what the scripted model says."""

import pytest
from google import genai
from google.genai import errors, types

from tests.support.provider import KEY

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
CONFIG = types.GenerateContentConfig(
    system_instruction="Be brief.",
    tools=[{"function_declarations": [{"name": "read", "description": "Reads.", "parameters_json_schema": SCHEMA}]}],
)


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def ask(request, provider):
    with genai.Client(vertexai=False, api_key=KEY, http_options={"base_url": f"http://{provider.host}"}) as client:

        def send(contents):
            if not request.param:
                return client.models.generate_content(model="m1", contents=contents, config=CONFIG)
            (chunk,) = client.models.generate_content_stream(model="m1", contents=contents, config=CONFIG)
            return chunk

        yield send


def test_text_comes_with_its_model_and_usage(provider, ask):
    provider.replies, provider.served_model = ["h\u00e9\u2028llo"], "m2"

    reply = ask("Hi.")

    assert (reply.text, reply.model_version) == ("h\u00e9\u2028llo", "m2")
    assert reply.candidates[0].finish_reason == types.FinishReason.STOP
    assert reply.usage_metadata.model_dump(exclude_none=True) == {
        "prompt_token_count": 1000,
        "cached_content_token_count": 400,
        "candidates_token_count": 50,
        "total_token_count": 1050,
    }


def test_the_request_is_understood(provider, ask):
    ask("Hi.")

    (request,) = provider.requests
    assert (request.model, request.system, request.user) == ("m1", "Be brief.", "Hi.")
    assert [(tool.name, tool.description, tool.schema) for tool in request.tools] == [("read", "Reads.", SCHEMA)]


@pytest.mark.parametrize(
    ("prefix", "response", "seen"),
    [("", {"output": "old"}, "old"), ("read__", {"error": "gone"}, "gone"), ("", {"lines": 2}, '{"lines": 2}')],
)
def test_a_tool_call_and_its_result(provider, ask, prefix, response, seen):
    provider.replies = [("read", {"path": "a.txt"})]

    reply = ask("Hi.")
    (call,) = reply.function_calls
    result = types.FunctionResponse(id=prefix + call.id, name=call.name, response=response)
    last = ask(["Hi.", reply.candidates[0].content, types.UserContent([types.Part(function_response=result)])])

    assert (call.name, call.args) == ("read", {"path": "a.txt"})
    assert (provider.requests[1].results, provider.requests[1].user) == ({call.id: seen}, "Hi.")
    assert last.text == "done"


@pytest.mark.parametrize(("status", "name"), [(401, "UNAUTHENTICATED"), (429, "RESOURCE_EXHAUSTED"), (500, "INTERNAL")])
def test_a_refusal(provider, ask, status, name):
    provider.status = status

    with pytest.raises(errors.APIError) as refusal:
        ask("Hi.")

    assert (refusal.value.code, refusal.value.status) == (status, name)
    assert refusal.value.message == "The test refuses this request."
