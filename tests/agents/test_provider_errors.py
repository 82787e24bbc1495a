"""A full context is the arm's doing, in whatever words a provider says so. The conformance suite tries each agent."""

import pytest

from armrunner.agents.provider_errors import model_problem
from tests.support.shell_agent import SOLVE, answer, refuse

BEDROCK = "Input is too long for requested model."


@pytest.mark.parametrize(
    "message",
    [
        f"400 {BEDROCK}",
        "400 prompt is too long: 210000 tokens > 200000 maximum",
        "400 Prompt too long",
        "400 Prompt exceeds max length",
        '413 {"error":{"type":"request_too_large"}}',
        "413 status code (no body)",
        "400 status code (no body)",
        "400 decoded body exceeds 1048576 bytes",
        "400 Your input exceeds the context window of this model",
        "400 Bad request (context_length_exceeded)",
        "400 The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)",
        "400 This model's maximum prompt length is 131072 but the request contains 500000 tokens",
        "400 Please reduce the length of the messages or completion",
        "400 Input length 300000 exceeds the maximum allowed input length of 262144 tokens",
        "400 prompt token count of 140000 exceeds the limit of 128000",
        "500 the request exceeds the available context size, try increasing it",
        "400 Your request exceeded model token limit: 262144 (requested: 300000)",
        "400 Range of input length should be [1, 129024]",
        "400 too many tokens",
        "400 The decoder prompt is longer than the maximum model length of 4096",
        "400 input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000",
    ],
)
def test_an_overflow_is_a_crash(message):
    assert model_problem(message).kind == "crash"


@pytest.mark.parametrize(
    "message",
    [
        "429 This request would exceed the context window's tokens per minute",
        "413 Request too large for model on tokens per minute (TPM): Limit 6000",
        "Throttling error: Too many tokens, please wait before trying again.",
        "403 Monthly token limit exceeded",
        "400 max_tokens exceeds the limit of 8192",
        "500 upstream answered 413 times",
        "504 The request took too long",
        "529 Overloaded",
    ],
)
def test_any_other_refusal_is_the_providers(message):
    assert model_problem(message).kind == "provider"


def test_a_declared_agents_overflow_is_scored_unless_it_gets_over_it(trial):
    assert trial(refuse(f"400 {BEDROCK}")).only["failure"] == "crash"
    assert trial(refuse(f"400 {BEDROCK}") + answer() + SOLVE).only["status"] == "pass"
