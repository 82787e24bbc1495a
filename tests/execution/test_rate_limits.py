"""A provider that asks for a wait."""

import math
import signal
from email.utils import formatdate

import pytest

from armrunner.agents.provider_errors import wait_named_in
from armrunner.basic.retry_after import parse_retry_after
from tests.support.shell_agent import SOLVE, answer, refuse, say, two_arms


def ask_to_wait(seconds):
    return say(type="error", kind="provider", message="429 slow down", retry_after=seconds)


def refused_once(folder, refusal):
    """Each try notes when it began."""
    now = "python3 -c 'import time; print(time.time())'"
    return f"{now} >> {folder}/starts\nif mkdir {folder}/refused; then {refusal}exit 1; fi\n{answer()}{SOLVE}"


def starts(folder):
    return sorted(map(float, (folder / "starts").read_text().split()))


def test_a_wait_holds_back_the_other_trials_too(repo, tmp_path):
    agent = refused_once(tmp_path, ask_to_wait(2))
    two_arms(repo, agent, agent, tasks=1)

    outcome = repo.run("--concurrency 1 --retries 0", expect=3)

    first, second = starts(tmp_path)
    assert second - first >= 2
    assert "test asks for a wait of 2.0 s" in outcome.err


@pytest.mark.parametrize("refusal", [ask_to_wait(2), refuse("429 Please try again in 2s.")], ids=["field", "words"])
def test_a_retry_comes_after_the_wait(repo, tmp_path, refusal):
    two_arms(repo, SOLVE, refused_once(tmp_path, refusal), tasks=1)

    outcome = repo.run("--arms working")

    first, second = starts(tmp_path)
    assert second - first >= 2
    assert outcome.only["status"] == "pass"


@pytest.mark.parametrize(
    ("refusal", "words"),
    [
        (ask_to_wait(3 * 3600) + "sleep 600\n", "test asks for a wait of 3.0 h. Resume after 20"),
        (refuse("429 You've hit your usage limit. Try again at 3:45 PM."), "The usage limit at test is reached"),
    ],
    ids=["hours", "a plan's limit"],
)
def test_a_very_long_wait_stops_the_run_which_then_resumes(repo, tmp_path, refusal, words):
    agent = refused_once(tmp_path, refusal)
    two_arms(repo, agent, agent, tasks=2)

    stopped = repo.run("--concurrency 1 --out run", expect=3, timeout=60)

    assert [line["failure"] for line in stopped.lines] == ["provider"]
    assert words in stopped.err
    assert [result["status"] for result in repo.run("--out run --resume").results] == ["pass"] * 4


def test_a_wait_can_be_interrupted(repo):
    two_arms(repo, SOLVE, ask_to_wait(600), tasks=1)
    process = repo.start("--arms working")
    assert any("asks for a wait of 10 min" in line for line in process.stderr)
    assert any("to be retried" in line for line in process.stderr)

    process.send_signal(signal.SIGINT)

    assert repo.finish(process, expect=130, timeout=60).only["failure"] == "provider"


def test_an_agents_own_wait_is_shown_and_is_not_its_time(trial):
    outcome = trial(f"{ask_to_wait(1)}sleep 2\n{answer()}{SOLVE}")

    ran = outcome.trace(outcome.only)[-1]["seconds"]
    assert outcome.only["status"] == "pass"
    assert outcome.only["seconds"] == pytest.approx(ran - 1, abs=0.1)
    assert "asks for a wait" in outcome.err


def test_a_timeout_that_a_wait_ate_into_is_not_the_arms(trial):
    result = trial(f"{ask_to_wait(1)}sleep 1.5\n{answer()}sleep 600", "--timeout 3", expect=3).only

    assert (result["failure"], "1 s of its 3 s" in result["detail"]) == ("provider", True)


@pytest.mark.parametrize(
    ("message", "seconds"),
    [
        ("Limit 30000, used 29000. Please try again in 1m30.5s. See the docs.", 90.5),
        ("Please try again in 250ms.", 0.25),
        ("Please retry after 20 seconds.", 20),
        ('{\\"retryDelay\\": \\"33s\\"}', 33),
        ("Your quota will reset after 2h3m4s.", 7384),
        ("You have hit your ChatGPT usage limit (plus plan). Try again in ~42 min.", 2520),
        ("Wait for your limit to reset in 1 hour and 5 minutes.", 3900),
        ("You've hit your session limit · resets 3pm (UTC)", math.inf),
        ("You have exhausted your daily quota on this model.", math.inf),
        ("You've hit your global rate limit.", None),
        ("Server is temporarily limiting requests (not your usage limit)", None),
        ("Try again in 3 different ways.", None),
    ],
)
def test_a_wait_is_read_from_an_errors_words(message, seconds):
    assert wait_named_in(message) == seconds


def test_a_header_holds_seconds_or_a_date():
    assert [parse_retry_after(value) for value in ("30", formatdate(0, usegmt=True), "soon", "-1")] == [
        30,
        0,
        None,
        None,
    ]
    assert parse_retry_after(formatdate(2**32, usegmt=True)) > 3600
