"""A judge within a run: what it is asked, what it costs, and what happens when it fails."""

import signal
import time

import pytest

from armrunner.gateway.scripted_server import RefusalError
from tests.support.provider import Slowly
from tests.support.repo import wait_until
from tests.support.shell_agent import answer
from tests.support.statements import COST, JUDGE, by_arm, fair, judge_by, set_up, starts


def test_equal_evidence_is_asked_once_a_block_and_the_spend_is_kept_apart(repo, provider):
    set_up(repo, provider)
    judge_by(provider, lambda request: Slowly(0.3, fair(request)))

    outcome = repo.run(f"{JUDGE} --repeat 2 --concurrency 4")

    assert len(provider.requests) == 2
    assert {(result["pass"], result["cost"], result["tokens"]["input"]) for result in outcome.results} == {
        (True, 0.01, 100)
    }
    paid = sorted((result["attempt"], result["judge"]["cost"]) for result in outcome.results if result["judge"])
    assert paid == [(1, COST), (2, COST)]
    assert (outcome.summary["spent"]["known"], outcome.summary["judge"]["spent"]["known"]) == (0.04, 0.2)
    assert "decided 4 statements in 2 calls. Spent on it, besides the above: $0.2000" in outcome.out


def test_a_judge_without_a_price_has_an_unknown_cost(repo, provider):
    set_up(repo, provider)

    outcome = repo.run("--judge mock/unpriced --arms working")

    assert outcome.only["judge"]["cost"] is None
    assert "besides the above: unknown" in outcome.out


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", "no judge is chosen. Give --judge"),
        ("--judge scripted", "only a model can judge"),
        ("--judge openai/gpt-4o", "OPENAI_API_KEY is not set"),
        ("--judge mock/unpriced --budget 1", "mock/unpriced has no known price"),
        (f"{JUDGE} --judge-agent shell", "cannot take the tools from an agent under [agents]"),
    ],
)
def test_a_judge_that_cannot_work_is_refused_before_any_trial(repo, provider, options, words):
    set_up(repo, provider)

    assert words in repo.refusal(options)
    assert not starts(repo)


def test_the_judge_counts_in_the_plan_and_in_the_budget(repo, provider):
    set_up(repo, provider, tasks=5)

    plan = repo.run(f"{JUDGE} --dry-run").out
    assert "Judge:    mock/j1 through basic, thinking off: 10 questions, cost $2." in plan
    assert not provider.requests

    outcome = repo.run(f"{JUDGE} --budget 0.4", expect=3)
    assert outcome.summary["stop"]["reason"] == "budget"
    assert len(outcome.results) == 4


def test_an_unreadable_reply_and_a_refusal_are_retried_without_the_agent(repo, provider):
    set_up(repo, provider)
    asked = []

    def refuse(request):
        asked.append(time.monotonic())
        return RefusalError(402, "Busy. Try again in 2 seconds.")

    provider.replies = ["Looks fine!", refuse, lambda request: asked.append(time.monotonic()) or fair(request)]

    outcome = repo.run(f"{JUDGE} --arms working")

    assert outcome.only["pass"]
    assert (starts(repo), outcome.only["judge"]["cost"]) == (1, 2 * COST)
    assert asked[1] - asked[0] >= 2


@pytest.mark.parametrize("again", ["--resume", "regrade"])
def test_a_trial_whose_judge_failed_is_finished_later_without_the_agent(repo, provider, again):
    check = f"echo >> {repo.home}/checks"
    set_up(repo, provider, candidate=answer(text="bye"), statements=["It says hello.", "It says bye."], check=check)
    judge_by(provider, lambda request: "Hm." if "It says bye" in request.user else fair(request))
    outcome = repo.run(f"{JUDGE} --retries 0", expect=3)
    assert {(result["failure"], result["score"]) for result in outcome.results} == {("grader", None)}
    assert 'reply has no one decision of true or false: "Hm."' in outcome.out
    checks = (repo.home / "checks").read_text()
    judge_by(provider, fair)

    repo.run(again)

    assert (starts(repo), len(provider.requests), len(outcome.lines)) == (2, 2, 2)
    assert (repo.home / "checks").read_text() == checks
    met = {arm: [each["met"] for each in result["expectations"]] for arm, result in by_arm(outcome).items()}
    assert met == {"ref:HEAD": [True, True, False], "working": [True, False, True]}
    assert {(result["failure"], result["round_details"][0]["failure"]) for result in outcome.results} == {
        ("unmet", "unmet")
    }
    assert (outcome.summary["spent"]["known"], outcome.summary["judge"]["spent"]["known"]) == (0.02, 0.6)
    assert not list(outcome.folder.rglob("unjudged.json"))


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_while_the_judge_is_asked_keeps_the_paid_trial(repo, provider, ending):
    set_up(repo, provider, "echo made > a.txt\n" + answer(text="hello"))
    judge_by(provider, Slowly(60, "late"))
    running = repo.start(f"{JUDGE} --arms working")
    wait_until(lambda: provider.requests)
    running.send_signal(ending)
    repo.finish(running, expect=None)
    judge_by(provider, fair)

    outcome = repo.run("--resume")

    (line,) = outcome.lines
    assert (line["pass"], line["cost"], line["killed"], starts(repo)) == (True, 0.01, False, 1)
    assert (outcome.folder / line["changes"] / "a.txt").read_text() == "made\n"
    assert (line["judge"]["cost"], line["judge"]["partial_cost"]) == (None, COST)


def test_a_resume_asks_nothing_that_its_block_has_been_told(repo, provider):
    once = f"mkdir {repo.home}/once 2>/dev/null && exit 1\n"
    set_up(repo, provider, candidate=once + answer(text="hello"))
    crashed = by_arm(repo.run(JUDGE))["working"]
    assert (crashed["failure"], crashed["score"], len(provider.requests)) == ("crash", 0, 1)

    outcome = repo.run("--resume --rerun crash")

    assert by_arm(outcome)["working"]["pass"]
    assert len(provider.requests) == 1


def test_a_judge_that_always_fails_stops_the_run(repo, provider):
    set_up(repo, provider, tasks=10)
    provider.status = 401

    outcome = repo.run(f"{JUDGE} --retries 0 --concurrency 1", expect=3)

    assert "The judge failed on 3 trials in a row" in outcome.summary["stop"]["detail"]
    assert starts(repo) == 4
    assert outcome.summary["judge"]["spent"]["known"] == 0


def test_a_recovery_round_is_not_told_the_statement(repo, provider):
    set_up(repo, provider, "echo first > first.txt\n" + answer(text="bye"))
    config = (repo.path / "armrunner.toml").read_text()
    resume = 'resume = ["sh", "{arm}/again.sh"]'
    repo.write(
        {
            "armrunner.toml": config.replace('resume = ["sh", "-s", "{arm}"]', resume),
            "again.sh": "rm first.txt; cat > told.txt\n" + answer(text="hello"),
        }
    )

    outcome = repo.run(f"{JUDGE} --arms working --oracle-recoveries 1")

    assert (outcome.only["pass"], outcome.only["first_pass"], outcome.only["judge"]["calls"]) == (True, False, 2)
    (told,) = (outcome.folder / outcome.only["changes"]).iterdir()
    assert "missing or wrong" in told.read_text()
    assert "hello" not in told.read_text()


def test_merged_and_reused_trials_keep_their_rulings(repo, provider):
    set_up(repo, provider, tasks=2)
    for number in (1, 2):
        repo.run(f"{JUDGE} --shard {number}/2 --out ../shards/{number}")
    merged = repo.run("merge ../shards --out ../merged")
    assert merged.summary["judge"]["spent"]["known"] == 0.2
    repo.write({"other.txt": "The working arm has changed."})

    outcome = repo.run(f"{JUDGE} --reuse ../merged")

    assert (starts(repo), len(provider.requests)) == (6, 2)
    assert all(result["pass"] for result in outcome.results)
    assert outcome.summary["judge"]["spent"]["known"] == 0
