"""What the bundled agent sends to a provider when the real command runs it."""

import json
import sys

import pytest

from tests.basic.harness import DONE, call, completion
from tests.basic.test_mcp import PLAIN_SERVER

NO_TOOLS = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions."
WANTS_NONE = f"{NO_TOOLS} To use function tools, use /v1/responses or set reasoning_effort to 'none'."
ALWAYS_THINKS = "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
ANSWER = DONE | {"model": "m"}
THOUGHTFUL = {"model": "m", "choices": [{"message": {"content": "done", "reasoning": "Let me see."}}]}


def refused(message):
    return 400, {"error": {"message": message}}


@pytest.fixture
def endpoint(repo, agent):
    endpoint = agent.endpoint
    repo.task("a", after="old\n")
    repo.write({"armrunner.toml": 'agent = "basic"\narms = "default"\ntasks = "tasks"\nconcurrency = 1\n'})
    repo.env |= {"OLLAMA_HOST": endpoint.url, "OPENAI_BASE_URL": f"{endpoint.url}/v1", "OPENAI_API_KEY": "dummy"}
    return endpoint


def efforts(requests):
    return [request.get("reasoning_effort") for request in requests]


@pytest.mark.parametrize(
    ("provider", "billed"), [("openai", ["org-sdk", "proj-plain"]), ("ollama", [None, None])], ids=["openai", "ollama"]
)
def test_off_asks_for_no_thinking_and_only_openai_hears_whom_to_bill(repo, endpoint, provider, billed):
    endpoint.replies = [ANSWER]
    env = {"OPENAI_ORG_ID": "org-sdk", "OPENAI_ORGANIZATION": "org-plain", "OPENAI_PROJECT": "proj-plain"}

    assert repo.run(f"--model {provider}/m", env=env).only["pass"]
    assert efforts(endpoint.requests) == ["none"]
    assert [endpoint.headers[0][name] for name in ("OpenAI-Organization", "OpenAI-Project")] == billed


@pytest.mark.parametrize(
    ("thinking", "refusal", "sent"),
    [("none", "Unrecognized request argument.", ["none", None, None]), ("off", WANTS_NONE, [None, "none", "none"])],
)
def test_no_thinking_is_asked_for_in_the_way_that_the_server_takes(agent, thinking, refusal, sent):
    outcome = agent.run(refused(refusal), completion(call("x", {})), DONE, thinking=thinking)

    assert (outcome.status, efforts(outcome.requests), outcome.of("error")) == (0, sent, [])


def test_a_request_that_is_bad_either_way_is_reported_as_it_is(agent):
    outcome = agent.run(*[refused("Bad schema.")] * 3, thinking="none")

    assert (outcome.failure, len(outcome.requests)) == (("provider", "400 Bad schema."), 2)


@pytest.mark.parametrize(
    ("thinking", "reply", "fix"),
    [
        ("high", refused(WANTS_NONE), "Give --thinking off, or use an agent"),
        ("off", refused(ALWAYS_THINKS), "Give --thinking low"),
        ("off", THOUGHTFUL, "Give --thinking low"),
    ],
)
def test_a_level_that_cannot_be_had_stops_the_run_at_once(repo, endpoint, thinking, reply, fix):
    endpoint.replies = [reply] * 9

    outcome = repo.run(f"--model openai/m --thinking {thinking} --repeat 3", expect=3)

    assert (outcome.only["status"], len(endpoint.requests)) == ("error", 1)
    assert fix in outcome.err


@pytest.mark.full
def test_a_run_of_the_first_version_resumes_with_the_requests_of_that_version(repo, endpoint):
    arm = f'[arm.mcp.s]\ncommand = ["{sys.executable}", "{{arm}}/server.py", "idle"]\n'
    repo.commit({"server.py": PLAIN_SERVER, "armrunner.toml": (repo.path / "armrunner.toml").read_text() + arm})
    endpoint.replies = [ANSWER] * 2
    first = repo.run("--model ollama/m --arms working")
    (first.folder / "run.json").write_text(json.dumps(first.record | {"agent_versions": {"basic": "1.0.0"}}))

    resumed = repo.run("--resume --repeat 2")

    assert resumed.record["agent_versions"] == {"basic": "1.0.0"}
    assert efforts(endpoint.requests) == ["none", None]
    assert ["Be PLAIN." in request["messages"][0]["content"] for request in endpoint.requests] == [True, False]
