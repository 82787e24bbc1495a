"""Estimates from genai-prices' table, under the names that the agents use."""

import pytest

from armrunner.agents.adapters.claude.events import ClaudeTranslator
from armrunner.arms.arm import Arm
from armrunner.events import Spend, Usage
from armrunner.providers.prices import estimate_cost
from armrunner.settings.schema import Price
from armrunner.settings.toml import check
from armrunner.trial.tally import Tally

USAGE = Usage(input=1000, output=100, cache_read=0, cache_write=0)


@pytest.mark.parametrize(
    ("model", "rates"),
    [
        ("anthropic/claude-haiku-4-5-20251001", (1, 5)),
        ("anthropic/claude-sonnet-4-5[1m]", (3, 15)),
        ("anthropic-cc/claude-haiku-4-5", (1, 5)),
        ("amazon-bedrock/global.anthropic.claude-haiku-4-5-20251001-v1:0", (1, 5)),
        ("gemini/gemini-3.5-flash-lite", (0.3, 2.5)),
        ("google-vertex/gemini-3.1-pro-preview", (2, 12)),
        ("openai-codex/gpt-5.1-codex-max", (1.25, 10)),
        ("togetherai/openai/gpt-oss-120b", (0.15, 0.6)),
        ("fireworks-ai/accounts/fireworks/models/gpt-oss-120b", (0.15, 0.6)),
    ],
)
def test_a_model_is_priced_under_each_name_of_its_provider(model, rates):
    assert estimate_cost(model, None, USAGE) == pytest.approx((1000 * rates[0] + 100 * rates[1]) / 1e6)


@pytest.mark.parametrize(
    "model",
    [
        "my-openai-server/gpt-5",
        "mistralrs/mistral-large",
        "google/gemini-3.7-flash-lite",
        "anthropic/claude-opus-4-6-fast",
    ],
)
def test_a_name_that_only_resembles_a_listed_one_has_no_price(model):
    assert estimate_cost(model, None, USAGE) is None


def test_each_bucket_has_its_own_rate():
    cost = estimate_cost("anthropic/claude-haiku-4-5", None, Usage(1000, 100, 10_000, 2000))

    assert cost == pytest.approx((1000 * 1 + 100 * 5 + 10_000 * 0.1 + 2000 * 1.25) / 1e6)


def claudes_tally(price, *endings):
    """After one message that wrote 1,000 tokens for five minutes and 3,000 for an hour."""
    model, totals = "anthropic/claude-haiku-4-5", {"cache_creation_input_tokens": 4000}
    usage = totals | {"cache_creation": {"ephemeral_5m_input_tokens": 1000, "ephemeral_1h_input_tokens": 3000}}
    records = [
        {"type": "stream_event", "event": {"type": "message_start", "message": {"id": "a", "usage": usage}}},
        {"type": "assistant", "message": {"id": "a", "usage": usage}},
        {"type": "stream_event", "event": {"type": "message_delta", "usage": totals | {"output_tokens": 100}}},
    ]
    tally = Tally(Arm(name="a", agent="claude", model=model, price=price and check(price, Price)))
    translator = ClaudeTranslator(model)
    for event in (event for record in (*records, *endings) for event in translator.translate(record)):
        tally.add(event)
    return tally


@pytest.mark.parametrize(
    ("price", "rates"),
    [
        (None, (1.25, 2)),
        ({"input": 4, "output": 5, "cache_write": 5}, (5, 8)),
        ({"input": 4, "output": 5, "cache_write": 5, "cache_write_1h": 7}, (5, 7)),
        ({"input": 4, "output": 5}, (4, 4)),
    ],
)
def test_writes_for_an_hour_have_their_own_rate_and_stay_in_their_bucket(price, rates):
    tally = claudes_tally(price)

    assert tally.cost == pytest.approx((100 * 5 + 1000 * rates[0] + 3000 * rates[1]) / 1e6)
    assert tally.tokens == Usage(0, 100, 0, 4000)


def test_writes_that_only_the_result_shows_are_split_like_the_rest():
    spent = {"m": {"outputTokens": 100, "cacheCreationInputTokens": 8000, "costUSD": 9}}

    tally = claudes_tally(
        {"input": 4, "output": 5, "cache_write": 5}, {"type": "result", "model_usage_since_last_result": spent}
    )

    assert tally.cost == pytest.approx((100 * 5 + 2000 * 5 + 6000 * 8) / 1e6)


@pytest.mark.parametrize(("model", "cost"), [(None, 1), ("local/main", 1), ("local/small", 0.1), ("local/other", 7)])
def test_a_direct_trial_prices_each_model_as_itself(model, cost):
    others = {"local/small": Price(0.1, 0)}
    tally = Tally(Arm(name="a", agent="pi", model="local/main", price=Price(1, 0), other_prices=others))

    tally.add(Spend(Usage(10**6, 0), cost=7, model=model))

    assert tally.cost == pytest.approx(cost)
