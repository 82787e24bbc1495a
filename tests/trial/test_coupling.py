"""Arms share a model's responses until they fork, within a run and from a recording."""

import itertools
from unittest.mock import Mock

import pytest

from armrunner.analysis import forks
from armrunner.gateway.scripted_server import RefusalError
from armrunner.report.publish import Report
from armrunner.store.folder import RunFolder
from armrunner.store.requests import SavedRequests
from tests.support.calling_agent import ENV, PRICE, call, config
from tests.support.provider import Slowly
from tests.support.shell_agent import SOLVE, say

FIRST = call("Go.")


def second(result):
    return call("Go.", "Calling a tool.", result)


@pytest.fixture
def compare(repo, provider):
    """Runs ref:HEAD and working, each with a script of its own. Every answer of the model is another number."""
    numbers = itertools.count()
    provider.replies = [lambda request: f"sample {next(numbers)}"] * 100

    def compare(baseline, candidate, options="", expect=0):
        repo.task("t", prompt='. "$1/agent.sh"')
        repo.commit({"armrunner.toml": config(provider), "agent.sh": baseline + SOLVE})
        repo.write({"agent.sh": f"{candidate}{SOLVE}# changed"})
        return repo.run(f"--arms ref:HEAD,working {options}", expect, ENV)

    return compare


def samples(outcome, arm, attempt=1):
    result = next(each for each in outcome.results if (each["arm"], each["attempt"]) == (arm, attempt))
    lines = (line["text"] for line in outcome.trace(result) if "sample " in line.get("text", ""))
    return [int(line.partition("sample ")[2].partition('"')[0]) for line in lines]


def test_arms_share_until_one_character_differs(compare, provider):
    outcome = compare(FIRST + second("not found"), FIRST + second("not found."))

    ours, theirs = samples(outcome, "ref:HEAD"), samples(outcome, "working")
    assert (ours[0] == theirs[0], ours[1] == theirs[1], len(provider.requests)) == (True, False, 3)
    assert [result["cost"] for result in outcome.results] == [0.2, 0.2]
    assert sorted((result["paid"], result["shared_calls"]) for result in outcome.results) == [(0.1, 1), (0.2, 0)]
    assert outcome.summary["comparisons"][0]["forked"] == 1
    assert sum(arm["spent"]["known"] for arm in outcome.summary["arms"]) == pytest.approx(0.3)


def test_a_response_serves_each_try_once_and_no_other_block(compare):
    outcome = compare(FIRST * 2, FIRST * 2, "--repeat 2")

    first, second = (samples(outcome, "working", attempt) for attempt in (1, 2))
    assert sorted(first + second) == [0, 1, 2, 3]
    assert [samples(outcome, "ref:HEAD", attempt) for attempt in (1, 2)] == [first, second]
    assert outcome.summary["comparisons"][0]["forked"] == 0


def test_without_coupling_each_arm_pays_and_a_resume_cannot_change_that(compare, repo, provider):
    outcome = compare(FIRST, FIRST, "--no-couple")

    assert (len(provider.requests), outcome.summary["comparisons"][0]["forked"]) == (2, None)
    assert "started with --no-couple" in repo.refusal("--resume --couple", ENV)
    assert "started with --gateway auto" in repo.refusal("--resume --gateway off", ENV)


def test_a_follower_takes_as_long_as_its_leader(compare, provider):
    provider.replies = [Slowly(2, "slow")]

    outcome = compare(FIRST, FIRST)

    assert len(provider.requests) == 1
    assert all(result["seconds"] >= 2 for result in outcome.results)
    first, second = (SavedRequests(file).exchanges[0].response for file in outcome.folder.glob("requests/*/*"))
    assert first == second, "either may serve a later run, at the provider's own pace"


def test_an_error_is_not_shared_and_a_retry_replays_before_it_goes_on_live(compare, provider):
    provider.replies.insert(1, RefusalError(503, "Down."))

    outcome = compare(FIRST + second("ok"), FIRST + second("ok"))

    assert [line["failure"] for line in outcome.lines].count("provider") == 1
    assert samples(outcome, "ref:HEAD") == samples(outcome, "working") == [0, 1]
    assert (len(provider.requests), sum(line["paid"] for line in outcome.lines)) == (3, pytest.approx(0.2))


def test_a_change_that_no_trial_reaches_costs_nothing_with_a_recording(compare, provider):
    script = FIRST + second("ok")
    recorded = compare(script, script)

    outcome = compare(script, script, f"--recording {recorded.folder}")

    assert len(provider.requests) == 2
    assert [(result["status"], result["paid"], result["cost"]) for result in outcome.results] == [("pass", 0, 0.2)] * 2
    assert "the responses come from the recording" in outcome.out


@pytest.mark.parametrize("seed", [0, 1, 3])
def test_from_the_fork_every_arm_is_answered_live(compare, seed):
    baseline = FIRST + second("ok") + call("Go.", "A.", "ok", "B.", "end")
    recorded = compare(baseline, baseline)

    outcome = compare(baseline, baseline.replace('"ok"', '"OK"', 1), f"--recording {recorded.folder} --seed {seed}")

    for arm in ("ref:HEAD", "working"):
        first, *rest = samples(outcome, arm)
        assert (first, [number > 2 for number in rest]) == (0, [True, True])


def test_a_recording_that_cannot_serve_is_refused(compare, repo):
    uncoupled = compare(FIRST, FIRST, "--no-couple").folder

    assert "kept no responses" in repo.refusal(f"--recording {uncoupled}", ENV)
    assert "Leave out --no-couple" in repo.refusal(f"--recording {uncoupled} --no-couple", ENV)


def test_a_recording_that_many_versions_have_been_tried_on_gets_a_warning(compare, repo):
    recorded, warned = compare(FIRST, FIRST).folder, []
    for number in range(6):
        repo.write({"agent.sh": f"{SOLVE}# version {number}"})
        warned.append("may be tuned" in repo.run(f"--arms working --recording {recorded}", env=ENV).out)

    assert warned == [False] * 5 + [True]


def test_a_response_that_came_after_a_stall_is_asked_for_again(compare, provider):
    provider.replies.insert(0, Slowly(9, "late"))

    outcome = compare(FIRST, FIRST, "--timeout 8")

    assert [line["failure"] for line in outcome.lines] == ["provider", None, None]
    assert (len(provider.requests), outcome.summary["sharing"]["calls"]) == (2, 1)


def test_another_models_answer_fails_both_arms_alike_until_they_are_rerun(compare, repo, provider):
    provider.served_model = "other"
    assert [line["failure"] for line in compare(FIRST, FIRST, expect=None).lines] == ["model-mismatch"] * 2
    provider.served_model = None

    outcome = repo.run("--resume --rerun model-mismatch", env=ENV)

    assert (outcome.failures(), len(provider.requests)) == ({}, 2)


@pytest.mark.parametrize(
    ("input_tokens", "figures"),
    [(1000, [(0.2, 0.2, False), (0.1, 0.2, True)]), (900, [(None, None, False)] * 2)],
    ids=["the same tokens", "a part of them"],
)
def test_a_price_that_only_the_agent_knows_is_not_billed_again_for_a_shared_response(
    repo, provider, input_tokens, figures
):
    reported = say(type="model", model="mock/m1", usage={"input": input_tokens, "output": 50}, cost=0.1)
    repo.task("t", prompt='. "$1/agent.sh"')
    shared = FIRST + reported
    unpriced = config(provider).replace(PRICE, "")
    repo.commit({"armrunner.toml": unpriced, "agent.sh": shared + second("a") + reported + SOLVE})
    repo.write({"agent.sh": shared + second("b") + reported + SOLVE})

    outcome = repo.run("--arms ref:HEAD,working", 0, ENV)

    results = sorted(outcome.results, key=lambda each: each["shared_calls"])
    assert [(each["paid"], each["cost"], each["cost_estimated"]) for each in results] == figures
    assert (outcome.summary["spent"]["known"], outcome.summary["sharing"]["saved"]["known"]) == (0.3, 0.1)


def test_a_fork_is_searched_for_once_for_the_summary_and_the_page(compare, monkeypatch):
    outcome = compare(FIRST + second("not found"), FIRST + second("not found."))
    searches = Mock(wraps=forks.unshared_requests)
    monkeypatch.setattr(forks, "unshared_requests", searches)

    page = Report.of(RunFolder(outcome.folder)).render("html")

    assert (searches.call_count, "not found." in page) == (1, True)
