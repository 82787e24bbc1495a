"""A server that answers under another name than it was asked for."""

import json
import re

from tests.support.provider import KEY
from tests.support.shell_agent import SOLVE, answer, two_arms

ALIAS = '[providers.test.aliases]\nm1 = "one"\n'


def add_to_config(repo, text):
    repo.write({"armrunner.toml": (repo.path / "armrunner.toml").read_text() + text})


def test_the_run_stops_at_once_and_resumes_with_the_alias_that_it_names(repo, provider):
    for name in "abc":
        repo.task(name, after="old\n")
    repo.write({"armrunner.toml": provider.config})
    repo.env["MOCK_KEY"], provider.served_model = KEY, "deepseek-flash"

    stopped = repo.run("--agent basic --arms default --tasks tasks --model mock/deepseek-v4-flash --concurrency 1", 3)

    assert stopped.only["failure"] == "model-mismatch"
    line, table = re.search(r"put (.*) under (\S+) in armrunner.toml", stopped.err).groups()
    add_to_config(repo, f"{table}\n{line}\n")
    resumed = repo.run("--resume")

    assert [result["status"] for result in resumed.results] == ["pass"] * 3
    assert (len(provider.requests), resumed.record["extended"]) == (4, False)


def test_an_arm_that_switches_the_model_fails_and_the_run_goes_on(repo):
    two_arms(repo, answer(model="other") + SOLVE, answer() + SOLVE, tasks=3)

    outcome = repo.run("--concurrency 1")

    assert (list(outcome.failures("ref:HEAD").values()), outcome.failures("working")) == (["model-mismatch"] * 3, {})


def test_an_alias_excuses_no_trial_that_another_model_answered_too(repo):
    renamed = answer(model="one") + SOLVE
    two_arms(repo, renamed, renamed + answer(model="other"), tasks=2)
    assert len(repo.run("--concurrency 1", expect=3).lines) == 2

    add_to_config(repo, ALIAS)
    resumed = repo.run("--resume")

    assert (resumed.failures("ref:HEAD"), list(resumed.failures("working").values())) == ({}, ["model-mismatch"] * 2)
    assert len(resumed.lines) == 5


def test_a_server_that_starts_renaming_midway_stops_the_run_too(repo, tmp_path):
    seen = tmp_path / "seen"
    script = f"if [ -e {seen} ]; then {answer(model='one')} else touch {seen}; {answer()} fi\n{SOLVE}"
    two_arms(repo, script, script, tasks=7)

    assert len(repo.run("--concurrency 1", expect=3).lines) == 10


def test_another_models_alias_is_no_part_of_an_arm(trial):
    outcome = trial(answer(model="one") + SOLVE, config=ALIAS.replace("m1", "m2"))

    assert (outcome.only["failure"], outcome.record["arms"][0]["provider"]) == ("model-mismatch", {})


def test_one_block_is_enough_for_the_hint_and_an_excused_trial_is_no_fail(repo):
    two_arms(repo, answer(model="one") + SOLVE, answer(model="one") + SOLVE, tasks=1)
    assert "[providers.test.aliases]" in repo.run().err

    add_to_config(repo, ALIAS)
    arms = json.loads(repo.run("report --format json").out)["arms"]

    assert [(arm["scored"], arm["errors"]) for arm in arms] == [(0, 1)] * 2
    assert repo.run("--resume").failures() == {}
