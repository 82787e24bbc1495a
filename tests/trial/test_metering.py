"""What the gateway records of a trial, whom it blames, and what it refuses."""

import os
import signal

import pytest

from armrunner.events import Usage
from armrunner.gateway.scripted_server import RefusalError
from armrunner.store.requests import SavedRequests
from tests.support.calling_agent import ENV, call, config
from tests.support.provider import Slowly
from tests.support.repo import read_lines, wait_until
from tests.support.shell_agent import SOLVE, answer

ONE_CALL = {"input": 600, "output": 50, "cache_read": 400, "cache_write": 0}


@pytest.fixture
def run(repo, provider):
    def run(script, options="", more="", expect=0):
        repo.write({"armrunner.toml": config(provider, more)})
        repo.task("only", prompt=script)
        return repo.run(f"--retries 0 {options}", expect, ENV)

    return run


def printed(outcome):
    return "\n".join(line["text"] for line in outcome.trace(outcome.only) if line["type"] == "stdout")


def test_usage_comes_from_the_provider_and_is_never_added_to_the_agents_own(run):
    result = run(call() + answer(cost=5, model="mock/m1") + SOLVE).only

    assert (result["gateway"], result["tokens"], result["model_calls"]) == (True, ONE_CALL, 1)
    assert (result["cost"], result["paid"], result["models"]) == (0.1, 0.1, ["mock/m1"])


def test_another_model_is_priced_as_itself_and_is_no_mismatch_beside_the_agents_own(run):
    outcome = run(call() + call("Name this.", model="m2") + SOLVE, more='[prices."mock/m2"]\ninput = 0\noutput = 200')

    assert (outcome.only["status"], outcome.only["cost"], outcome.only["side_models"]) == ("pass", 0.11, ["mock/m2"])
    assert "calls to `mock/m2`" in outcome.out


def test_the_model_that_answered_is_known_though_the_agent_says_nothing(run, provider):
    provider.served_model = "cheaper"

    result = run(call() + SOLVE, expect=None).only

    assert (result["failure"], result["models"]) == ("model-mismatch", ["mock/cheaper"])


def test_a_trial_that_worked_without_a_call_has_bypassed_the_gateway(run):
    outcome = run(answer(cost=5, model="mock/m1") + SOLVE)

    assert (outcome.only["gateway"], outcome.only["tokens"]["input"]) == (False, 100)
    assert "**1 trial of `working` bypassed the gateway**" in outcome.out


def test_a_response_is_read_to_its_end_after_the_agent_has_hung_up(run, provider):
    provider.replies = [Slowly(1, "late")]

    result = run(call(hang_up=True) + "sleep 0.5\n" + SOLVE).only

    assert (result["status"], result["tokens"], result["cost"]) == ("pass", ONE_CALL, 0.1)


def test_a_request_of_ten_megabytes_passes_whole(run, provider):
    assert run(call(size=10**7) + SOLVE).only["cost"] == 0.1
    assert provider.requests[0].user == "Go." + "x" * 10**7


def test_a_stalled_provider_is_an_error_and_its_cost_is_unknown(run, provider):
    provider.replies = ["first", Slowly(600, "never")]

    result = run(call() + call("Go.", "first", "On."), "--timeout 8", expect=3).only

    assert (result["failure"], result["cost"], result["partial_cost"]) == ("provider", None, 0.1)
    assert "stalled" in result["detail"]


def test_a_refusal_that_the_agent_ignores_is_still_the_providers_error(run, provider):
    provider.replies = [RefusalError(503, "Down.")]

    result = run(call(), expect=3).only

    assert (result["failure"], result["cost"]) == ("provider", 0)
    assert result["detail"].startswith("503 Down.")


def test_the_wait_after_a_rate_limit_is_not_the_arms_time(run, provider):
    provider.replies = [RefusalError(429, "Slow down.")]

    outcome = run(call() + "sleep 2\n" + call() + SOLVE)

    assert (outcome.only["status"], outcome.only["model_calls"]) == ("pass", 1)
    assert outcome.only["seconds"] <= outcome.trace(outcome.only)[-1]["seconds"] - 2


def test_a_provider_out_of_reach_is_an_error_that_costs_nothing(run, provider):
    provider.url = "http://127.0.0.1:1/v1"

    result = run(call(), expect=3).only

    assert (result["failure"], result["cost"]) == ("provider", 0)
    assert "No reply from 127.0.0.1:1" in result["detail"]


@pytest.mark.parametrize(
    ("option", "failure", "calls"), [("--max-turns 2", "too-many-turns", 2), ("--trial-budget 0.25", "over-limit", 3)]
)
def test_a_limit_stops_the_agent_at_its_next_call(run, provider, option, failure, calls):
    result = run(call() * 6 + SOLVE, option).only

    assert (result["failure"], result["model_calls"], len(provider.requests)) == (failure, calls, calls)


def test_the_runs_budget_holds_within_a_trial_and_a_resume_pays_nothing_twice(run, repo, provider):
    stopped = run(call() * 5 + SOLVE, "--budget 0.25", expect=3)
    assert (stopped.only["failure"], len(provider.requests)) == ("budget", 3)
    assert stopped.summary["stop"]["reason"] == "budget"

    resumed = repo.run("--resume --budget 1", env=ENV)

    assert (resumed.only["status"], resumed.only["shared_calls"], len(provider.requests)) == ("pass", 3, 5)
    assert sum(line["paid"] for line in resumed.lines) == pytest.approx(0.5)


def test_a_killed_runner_loses_no_spend(repo, provider):
    repo.write({"armrunner.toml": config(provider)})
    repo.task("only", prompt=call() + call("Go.", "first", "On.") + SOLVE)
    provider.replies = ["first", Slowly(600, "never")]
    running = repo.start("--out tmp/run", ENV)
    wait_until(lambda: len(provider.requests) == 2)
    os.kill(running.pid, signal.SIGKILL)
    running.communicate()

    lost, again = repo.run("--resume --out tmp/run", env=ENV).lines

    assert (lost["status"], lost["cost"], lost["partial_cost"]) == ("error", None, 0.1)
    assert (again["status"], again["cost"], again["paid"]) == ("pass", 0.2, 0.1)


def test_a_trials_token_serves_only_its_model_calls(run, provider):
    script = call(key="guess") + call(path="/files") + call(path="/files/../chat/completions") + call()

    outcome = run(script, more="[arm]\npass_keys = false")

    assert [line[:3] for line in printed(outcome).splitlines()] == ["401", "403", "403", "200"]
    assert len(provider.requests) == 1


def test_keys_pass_unless_told_not_to_and_check_lists_them(repo, provider):
    repo.task("only", prompt=f'{call()}[ -n "$GROQ_API_KEY" ] && {SOLVE}')
    env = ENV | {"GROQ_API_KEY": "dummy-key-of-another"}
    seen = []
    for more in ("", "[arm]\npass_keys = false"):
        repo.write({"armrunner.toml": config(provider, more)})
        seen.append((repo.run(env=env).only["pass"], "Keys that pass: GROQ_API_KEY" in repo.run("check", env=env).out))

    assert seen == [(True, True), (False, False)]


def test_no_network_needs_the_sandbox(repo, provider):
    repo.write({"armrunner.toml": config(provider, "[arm]\nnetwork = false")})
    repo.task("only")

    assert "only the sandbox can enforce" in repo.refusal(env=ENV)


def test_requests_are_kept_masked_each_message_once(run):
    turns = [f"message {number} {'x' * 1000}" for number in range(19)]
    script = "".join(call(*turns[:end]) for end in range(1, 20, 2)) + call("Go.").replace(
        "Go.", "'\"$OPENAI_API_KEY\"'"
    )

    outcome = run(script + SOLVE)

    file = outcome.folder / "requests/working/only#1.jsonl"
    saved = SavedRequests(file)
    *_, longest, with_key = map(saved.body_of, saved.exchanges)
    assert [message["content"] for message in longest["messages"]] == turns
    assert with_key["messages"][0]["content"] == "[masked]"
    assert file.read_text().count("message 0 ") == 1
    assert len(read_lines(file)) == 19 + 1 + 1 + 11


def test_an_interrupt_waits_for_a_response_that_is_about_to_end(repo, provider):
    repo.write({"armrunner.toml": config(provider)})
    repo.task("only", prompt=call() + SOLVE)
    provider.replies = [Slowly(2, "done")]
    running = repo.start("--out tmp/run", ENV)
    wait_until(lambda: provider.requests)
    running.send_signal(signal.SIGINT)
    repo.finish(running, 130)

    lines = repo.run("--resume --out tmp/run", env=ENV).lines

    assert ([line["paid"] for line in lines], len(provider.requests)) == ([0.1, 0], 1)


def test_a_trial_budget_holds_where_the_provider_leaves_out_the_usage(run, provider, monkeypatch):
    monkeypatch.setattr("tests.support.provider.USAGE", Usage(0, 0, 0, 0))

    outcome = run(call() * 9 + SOLVE, "--trial-budget 0.2 --repeat 2 --concurrency 1", expect=3)

    # It is no fail, as the cost is only guessed, and no reason to stop the run.
    assert [(each["status"], each["failure"], each["cost"]) for each in outcome.results] == [
        ("error", "budget", None)
    ] * 2
    assert len(provider.requests) < 2 * 5


def test_a_trial_that_ends_by_itself_is_graded_whatever_its_cost_is_guessed_to_be(run, monkeypatch):
    monkeypatch.setattr("tests.support.provider.USAGE", Usage(0, 0, 0, 0))

    assert run(call() + SOLVE, "--trial-budget 0.0001").only["status"] == "pass"
