"""The Responses protocol, as OpenAI's own SDK reads it."""

import json

import openai
import pytest

from tests.support.provider import KEY

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
READ = {"type": "function", "name": "read", "description": "Read a file.", "parameters": SCHEMA}
PATCH = {"type": "custom", "name": "apply_patch", "description": "Patch files."}
SERVER = {"type": "namespace", "name": "mcp__files", "description": "SERVER-NOTES", "tools": [READ]}


@pytest.fixture(params=["whole", "streamed"])
def ask(request, provider):
    client = openai.OpenAI(base_url=provider.url, api_key=KEY, max_retries=0, _strict_response_validation=True)

    def ask(**body):
        if request.param == "whole":
            return client.responses.create(model="m1", **body)
        with client.responses.stream(model="m1", **body) as stream:
            return stream.get_final_response()

    with client:
        yield ask


def test_text_and_usage(provider, ask):
    provider.replies = ["héllo"]

    response = ask(instructions="Be brief.", input="Greet me.")

    assert (response.output_text, response.model, response.status) == ("héllo", "m1", "completed")
    assert (response.usage.input_tokens, response.usage.output_tokens) == (1000, 50)
    assert response.usage.input_tokens_details.cached_tokens == 400
    assert (provider.requests[0].system, provider.requests[0].user) == ("Be brief.", "Greet me.")


def test_a_function_call_and_its_result(provider, ask):
    provider.replies = [("read", {"path": "é.txt"})]

    (call,) = ask(input="Read it.", tools=[READ]).output
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "content"}
    last = ask(input=[{"role": "user", "content": "Read it."}, call.to_dict(), result], tools=[READ])

    assert (call.type, call.name, json.loads(call.arguments)) == ("function_call", "read", {"path": "é.txt"})
    assert [(tool.name, tool.schema) for tool in provider.requests[0].tools] == [("read", SCHEMA)]
    assert provider.requests[1].results == {call.call_id: "content"}
    assert last.output_text == "done"


def test_a_freeform_tool_is_called_with_plain_text(provider, ask):
    provider.replies = [("apply_patch", {"input": '"as"\nit is'})]

    (call,) = ask(input="Patch it.", tools=[PATCH]).output
    output = [{"type": "input_text", "text": "patched"}]
    ask(input=[call.to_dict(), {"type": "custom_tool_call_output", "call_id": call.call_id, "output": output}])

    assert (call.type, call.name, call.input) == ("custom_tool_call", "apply_patch", '"as"\nit is')
    assert provider.requests[1].results == {call.call_id: "patched"}


def test_a_servers_tool_is_called_within_its_namespace(provider, ask):
    provider.replies = [("read", {})]

    (call,) = ask(input="Read it.", tools=[READ, SERVER]).output

    assert [tool.name for tool in provider.requests[0].tools] == ["read", "mcp__files__read"]
    assert (call.namespace, call.name) == ("mcp__files", "read")
    assert "SERVER-NOTES" in provider.requests[0].system


def test_tools_inside_the_conversation_and_the_providers_own_are_seen(provider, ask):
    group = {"type": "namespace", "name": "functions", "description": "", "tools": [READ, PATCH]}

    ask(input=[{"type": "additional_tools", "role": "developer", "tools": [group]}], tools=[{"type": "web_search"}])

    assert [tool.name for tool in provider.requests[0].tools] == ["web_search", "read", "apply_patch"]


def test_a_refusal_raises_the_sdks_error(provider, ask):
    provider.status = 429

    with pytest.raises(openai.RateLimitError, match="The test refuses"):
        ask(input="Greet me.")
