import pytest

from armrunner.providers.names import same_model
from tests.support.shell_agent import SOLVE, answer, refuse, say


def test_a_result_has_the_documented_fields(trial):
    call, failed = say(type="tool_call", id="1", name="edit"), say(type="tool_result", id="1", error=True, output="no")

    outcome = trial(answer(0.25) + call + failed + call + answer(0.5) + SOLVE)

    expected = {
        "schema": 1, "arm": "working", "task": "only", "family": "only", "attempt": 1, "status": "pass", "pass": True,
        "failure": None, "diffs": [], "first_pass": True, "rounds": 1, "model_calls": 2, "models": ["test/m1"],
        "tool_calls": {"edit": 2}, "tool_errors": {"edit": 1}, "cost": 0.75, "trace": "traces/working/only#1.jsonl",
        "tokens": {"input": 200, "output": 20, "cache_read": 0, "cache_write": 0},
    }  # fmt: skip
    assert {key: outcome.only[key] for key in expected} == expected
    assert (outcome.folder / outcome.only["changes"] / "a.txt").read_text() == "new\n"


@pytest.mark.parametrize(
    ("script", "status", "failure", "detail"),
    [
        ("true", "fail", "mismatch", r'line 1: expected "new\n", got "old\n"'),
        (SOLVE + "echo broke >&2; exit 7", "fail", "crash", "status 7: broke"),
        (SOLVE + "kill -9 $$", "fail", "crash", "signal 9"),
        (SOLVE + answer(model="test/m2"), "fail", "model-mismatch", "test/m2 answered"),
        (SOLVE + refuse(), "error", "provider", "429"),
        (refuse() + answer() + SOLVE, "pass", None, "passed"),
        ('rm -rf "$PWD"', "fail", "mismatch", "Missing a.txt"),
    ],
)
def test_blame_goes_where_it_belongs(trial, script, status, failure, detail):
    result = trial(script, expect=3 if status == "error" else 0).only

    assert (result["status"], result["failure"]) == (status, failure)
    assert detail in result["detail"]


def test_a_timeout_fails_a_right_tree_and_a_task_may_set_its_own(trial):
    result = trial(SOLVE + "trap '' TERM; sleep 60", toml="timeout = 0.3").only

    assert (result["failure"], result["detail"]) == (
        "timeout",
        "The agent did not finish within 0.3 s. The files were right.",
    )


def test_unknown_is_not_zero(trial):
    outcome = trial(answer(None) + say(type="model", text="no usage here") + SOLVE)

    assert outcome.only["cost"] is None
    assert set(outcome.only["tokens"].values()) == {None}
    assert "Spent: unknown" in outcome.out
    assert "model is unverified" in outcome.out
    assert trial(SOLVE).summary["arms"][0]["means"]["tool-calls"] is None


def test_a_missing_cost_is_estimated_from_the_configured_or_the_known_price(trial):
    configured = trial(answer(None, tokens=1000), config='[prices."test/m1"]\ninput = 2\noutput = 100').only
    known = trial(answer(None, "gpt-4o", tokens=1000), "--model openai/gpt-4o")

    assert (configured["cost"], configured["cost_estimated"]) == (pytest.approx(0.003), True)
    assert known.only["cost"] == pytest.approx(0.0026)  # $2.50 and $10 a million
    assert "$0.0026 estimated" in known.out


def test_an_error_is_retried_from_a_fresh_workspace_and_its_trace_is_kept(trial, tmp_path):
    script = f"{answer()}[ -e {tmp_path}/once ] || {{ touch {tmp_path}/once litter; {refuse().strip()}; exit; }}\n"

    outcome = trial(script + SOLVE, "--retries 2")

    assert [line["status"] for line in outcome.lines] == ["error", "pass"]
    assert any(event["type"] == "error" for event in outcome.trace(outcome.lines[0]))
    assert not any(event["type"] == "error" for event in outcome.trace(outcome.lines[1]))
    assert outcome.summary["spent"]["known"] == 0.02
    assert outcome.summary["arms"][0]["errors"] == 0


@pytest.mark.parametrize(
    ("requested", "answered", "same"),
    [
        ("anthropic/claude-haiku-4-5", "anthropic/claude-haiku-4-5-20251001", True),
        ("openai/gpt-4o", "gpt-4o-2024-08-06", True),
        ("ollama/qwen3", "qwen3:latest", True),
        ("openrouter/anthropic/claude-haiku-4.5", "anthropic/claude-haiku-4.5", True),
        ("openai/gpt-4o", "gpt-4o-mini", False),
        ("openai/gpt-4o-2024-05-13", "gpt-4o-2024-08-06", False),
        ("anthropic/claude-sonnet-4", "claude-sonnet-4-5-20250929", False),
        ("ollama/qwen3:4b", "ollama/qwen3:8b", False),
        ("ollama/qwen", "ollama/qwen3:8b", False),
        ("anthropic/claude-haiku-4-5", "other/claude-haiku-4-5", False),
    ],
)
def test_a_dated_id_is_the_same_model_and_nothing_else_is(requested, answered, same):
    assert same_model(requested, answered) == same


def test_the_summary_says_that_a_cut_off_trials_cost_may_be_too_low(trial):
    assert "was cut off in 1 trial" in trial(answer() + "sleep 60", "--timeout 0.3").out
    assert "was cut off" not in trial(answer() + SOLVE).out
