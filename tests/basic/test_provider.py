import socket
import time

import pytest

from armrunner.agents.provider_errors import model_problem
from tests.basic.harness import DONE, call, completion

KEY = "dummy-key-0123456789"


def test_usage_buckets_are_disjoint_and_cost_is_the_servers(agent):
    details = {"cached_tokens": 60, "cache_write_tokens": 10}
    rich = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": details, "cost": 0.25}
    plain = {"prompt_tokens": 5, "completion_tokens": 1, "prompt_tokens_details": None}
    outcome = agent.run(completion(call("x", {}), usage=rich), completion(text="", usage=plain))
    assert [(event["usage"], event["cost"]) for event in outcome.of("model")] == [
        ({"input": 30, "output": 7, "cache_read": 60, "cache_write": 10}, 0.25),
        ({"input": 5, "output": 1, "cache_read": 0, "cache_write": 0}, None),
    ]


@pytest.mark.parametrize(("completion_tokens", "total"), [(9, 135), (103, 135), (103, None)])
def test_reasoning_is_counted_once_wherever_the_server_puts_it(agent, completion_tokens, total):
    usage = {"prompt_tokens": 32, "completion_tokens": completion_tokens, "total_tokens": total}
    outcome = agent.run(completion(text="", usage=usage | {"completion_tokens_details": {"reasoning_tokens": 94}}))
    assert outcome.of("model")[0]["usage"]["output"] == 103


def busy(headers, status=429):
    return status, {"error": {"message": "Slow down"}}, headers


def test_it_waits_as_told_and_keeps_its_work(agent):
    times = []

    def timed(reply):
        return lambda: times.append(time.monotonic()) or reply

    told = busy({"retry-after-ms": "200", "Retry-After": "1"})
    outcome = agent.run(completion(call("shell", {"command": "true"})), timed(told), timed(DONE))
    assert outcome.status == 0 and outcome.requests[1] == outcome.requests[2]
    assert outcome.events[-2] == {"type": "error", "kind": "provider", "message": "429 Slow down", "retry_after": 0.2}
    assert times[1] - times[0] >= 0.2


@pytest.mark.parametrize(
    ("reply", "waits"),
    [
        (busy({"Retry-After": "0"}, 503), [0] * 5),
        (busy({"Retry-After": "Sun Nov  6 08:49:37 1994"}), [0] * 5),
        (busy({"Retry-After": "600"}), [600]),
        (busy({"Retry-After": "Sun, 06 Nov 1994 08:51:37 GMT", "Date": "Sun, 06 Nov 1994 08:49:37 GMT"}), [120]),
        (busy({"Retry-After": "nan", "retry-after-ms": "-1"}), [None]),
        (busy({"Retry-After": "0"}, 401), [None]),
    ],
)
def test_it_gives_up_on_long_or_endless_waits_and_says_what_was_asked(agent, reply, waits):
    outcome = agent.run(*[reply] * 9)
    assert outcome.failure[0] == "provider" and len(outcome.requests) == len(waits)
    assert [event.get("retry_after") for event in outcome.of("error")] == waits


def test_the_key_reaches_the_server_but_no_tool(agent):
    outcome = agent.run_calls(("shell", {"command": "env"}), env={"BASIC_API_KEY": KEY}, thinking="high")
    assert agent.endpoint.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "PATH=" in outcome.results[0][1] and KEY not in outcome.results[0][1]
    assert outcome.requests[0]["reasoning_effort"] == "high"


def test_nothing_optional_is_sent_by_default(agent):
    outcome = agent.run(DONE, builtin_tools=[])
    assert set(outcome.requests[0]) == {"model", "messages"}
    assert "Authorization" not in agent.endpoint.headers[0]


@pytest.mark.parametrize(
    ("reply", "kind", "start"),
    [
        ((429, {"error": {"message": "Slow down; mind the context length"}}), "provider", "429 Slow down"),
        ((401, {"error": f"Bad key {KEY}"}), "provider", "401 Bad key [key]"),
        ((502, b"<html>\nBad gateway"), "provider", "502 <html> Bad gateway"),
        (
            {"error": {"code": 503, "message": "Down", "metadata": {"raw": "why"}}},
            "provider",
            "503 Down: why",
        ),
        ({"choices": [{"finish_reason": "error", "message": {}}]}, "provider", "200 The completion"),
        ({"choices": []}, "provider", "The reply is not"),
        (b"\xff not JSON", "provider", "The reply is not"),
        ((400, {"error": {"message": "Big", "code": "context_length_exceeded"}}), "crash", "400 Big"),
        ((400, {"object": "error", "message": "The maximum context length is 8"}), "crash", "400 The max"),
    ],
)
def test_failures_are_blamed_and_not_retried(agent, reply, kind, start):
    outcome = agent.run(reply, DONE, env={"BASIC_API_KEY": KEY})
    assert (outcome.failure[0], model_problem(outcome.failure[1]).kind) == ("provider", kind)
    assert outcome.failure[1].startswith(start)
    assert len(outcome.requests) == 1


def test_a_refused_connection_is_the_providers(agent):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        kind, message = agent.run(base_url=f"http://127.0.0.1:{not_listening.getsockname()[1]}").failure
    assert kind == "provider" and "refused" in message


def test_a_proxy_is_used_except_for_loopback(agent):
    proxy = {"http_proxy": agent.endpoint.url}
    agent.run(DONE, env=proxy, base_url="http://model.invalid/v1/")
    agent.run(DONE, env=proxy)
    assert agent.endpoint.paths == ["http://model.invalid/v1/chat/completions", "/v1/chat/completions"]
