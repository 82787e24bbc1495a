"""What the steps of action.yml do without a run: refusals, installs and the comment's mishaps."""

import json
import os
import re
import subprocess

import pytest

from scripts.install_agents import NPM_PACKAGES
from tests.action.github import BASIC, OWN_LOGIN, TOKEN
from tests.action.runner import ACTION, CONDA_PINS
from tests.support.provider import KEY

NO_SANDBOX = {"args": "--sandbox off", "agent": "basic"}


@pytest.fixture(autouse=True)
def _a_branch(repo, runner):
    repo.commit({"a.txt": "old\n"})
    repo.git("switch", "-q", "-c", "change")
    repo.commit({"a.txt": "new\n"})
    runner.installed = ["armrunner"]
    runner.env = {"ANTHROPIC_API_KEY": KEY, "GITHUB_TOKEN": TOKEN}


def stand_in(runner, tool, program, script):
    """Make it seem that the tool is installed at its pinned version, with a script as its program."""
    (runner.tools / f"{tool}.installed").write_text(CONDA_PINS[tool])
    (runner.tools / tool / "bin").mkdir(parents=True, exist_ok=True)
    (runner.tools / tool / "bin" / program).write_text(f"#!/bin/sh\n{script}\n")
    (runner.tools / tool / "bin" / program).chmod(0o755)


def test_no_script_has_an_expression_and_only_two_steps_get_the_token():
    steps = ACTION["runs"]["steps"]

    assert [step["id"] for step in steps if "${{" in step.get("run", "")] == []
    assert [step["id"] for step in steps if re.search(r"(inputs|github)\.token", str(step))] == ["base", "comment"]
    assert set(re.findall(r"inputs\.([\w-]+)", str(steps))) == set(ACTION["inputs"])


@pytest.mark.parametrize("event", ["pull_request_target", "workflow_run"])
def test_an_event_that_could_give_a_fork_the_secrets_is_refused(github, runner, event):
    job = runner.pull_request("change", event=event, fork=True)

    assert (job.ran, job.failed, github.calls) == (["python", "start"], ["start"], [])
    assert event in job.annotations("error")


def test_only_a_push_to_the_base_branch_records(runner):
    for job in (runner.push("change"), runner.push("main", actor="dependabot[bot]")):
        assert (job.ran, job.failed) == (["python", "start"], [])
    scripted = runner.push("change", inputs=NO_SANDBOX | {"base-branch": "change", "model": "scripted"})

    assert (scripted.ran[-1], scripted.failed, runner.caches) == ("run", [], [])
    assert "Nothing was recorded" in scripted.annotations("notice")


def test_dependabot_is_taken_for_a_fork(runner):
    job = runner.pull_request("change", author="dependabot[bot]", until="start")

    assert [job.context[f"steps.start.outputs.{name}"] for name in ("kind", "comments")] == ["untrusted", "false"]


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({"args": "--tasks 'a"}, "`args` cannot be read"),
        ({"args": "--repeat 2; touch pwned"}, "'2;' is not a valid"),
        ({"args": "--tasks a b"}, "'b', which is no flag"),
        ({"args": "--out here"}, "cannot run with --out"),
        ({"agent-version": "npm:other"}, "Give a version"),
        ({"working-directory": "nowhere"}, "no folder nowhere"),
    ],
)
def test_a_bad_input_is_named(runner, inputs, cause):
    job = runner.pull_request("change", inputs=inputs, until="tools")

    assert job.failed
    assert cause in job.annotations("error")


def test_a_refused_run_replaces_the_last_verdict_once_although_github_loses_an_answer(github, runner):
    github.answers_to_lose = 1

    job = runner.pull_request("change", inputs=NO_SANDBOX | {"model": "scripted", "tasks": "x\n::error::injected"})

    assert (job.failed, job.output("status")) == (["finish"], "2")
    assert job.annotations("error") == "armrunner refused to run. Its message is in the log above."
    (comment,) = github.comments
    assert "has no result for this commit" in comment["body"]
    assert "/actions/runs/1)" in comment["body"]


def test_the_comment_names_a_missing_permission_and_leaves_a_newer_commits_alone(github, runner):
    github.may_write = False
    github.add_comment(OWN_LOGIN, "<!-- armrunner default -->\nEarlier")
    refused = {"args": "--dry-run"}

    assert "`pull-requests: write`" in runner.pull_request("change", inputs=refused).annotations("error")

    github.may_write = True
    runner.before_the_action = lambda: setattr(github, "head", "a newer commit")

    assert "has a newer commit" in runner.pull_request("change", inputs=refused).annotations("notice")
    assert [comment["body"] for comment in github.comments] == ["<!-- armrunner default -->\nEarlier"]


def test_npm_gets_the_pinned_agents_and_neither_key_nor_token(repo, runner, tmp_path):
    seen = tmp_path / "seen"
    look = f'(echo "$@"; env; cat /proc/$PPID/environ {runner.temp}/git-credentials-*) >> {seen}'
    runner.before_the_action = lambda: stand_in(runner, "nodejs", "npm", look)
    inputs = {"agent": "codex", "agent-version": "1.2.3", "args": "--sandbox off --judge a/b --judge-agent claude"}

    job = runner.pull_request("change", inputs=inputs, until="tools")

    assert job.failed == []
    assert re.findall(r"^install .* (\S+)$", seen.read_text(), re.M) == [NPM_PACKAGES["claude"], "@openai/codex@1.2.3"]
    assert [secret for secret in (KEY, TOKEN, BASIC) if secret in seen.read_text()] == []


def test_pip_gets_neither_key_nor_token(github, runner):
    holders = []
    github.on_other_path = lambda: holders.append([runner.processes_holding(text) for text in (KEY, TOKEN, "/index")])
    runner.installed = []
    runner.env["PIP_INDEX_URL"] = f"{github.url}/index"

    job = runner.pull_request("change")

    assert "Installing armrunner" in job.annotations("error")
    assert [bool(processes) for processes in holders[0]] == [False, False, True]


@pytest.mark.parametrize("machine", ["github-hosted", "self-hosted"])
def test_apparmor_is_relaxed_only_on_githubs_own_machines(runner, tmp_path, machine):
    def a_machine_that_stops_bubblewrap():
        stand_in(runner, "bubblewrap", "bwrap", f"test -e {tmp_path}/asked")
        stand_in(runner, "bubblewrap", "sudo", f'echo sudo "$@" > {tmp_path}/asked')

    runner.before_the_action = a_machine_that_stops_bubblewrap
    runner.env["RUNNER_ENVIRONMENT"] = machine

    job = runner.pull_request("change", inputs={"agent": "basic"}, until="tools")

    if machine == "github-hosted":
        assert job.failed == []
        assert (tmp_path / "asked").read_text() == "sudo -n sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n"
    else:
        assert "There is no sandbox" in job.annotations("error")
        assert not (tmp_path / "asked").exists()


@pytest.mark.full
def test_a_fresh_machine_gets_armrunner_the_sandbox_and_the_pinned_agent(runner):
    """This one uses the package indexes."""
    runner.installed = []
    for_indexes = re.compile(r"PIP_\w+|npm_config_\w+|\w+_proxy|SSL_CERT_\w+|NODE_EXTRA_CA_CERTS", re.IGNORECASE)
    runner.env |= {name: value for name, value in os.environ.items() if for_indexes.fullmatch(name)}

    job = runner.pull_request("change", until="tools")

    assert job.failed == []
    name, _, version = NPM_PACKAGES["pi"].rpartition("@")
    assert json.loads((runner.tools / "pi/node_modules" / name / "package.json").read_text())["version"] == version
    found = f"{job.output('armrunner')} --list --tasks crlf; node --version; command -v pi bwrap"
    path = {"PATH": job.context["steps.tools.outputs.search-path"]}
    assert subprocess.check_output(["bash", "-c", found], cwd=runner.workspace, env=path, text=True).split() == [
        "crlf",
        f"v{CONDA_PINS['nodejs'].partition('=')[2]}",
        f"{runner.tools}/pi/node_modules/.bin/pi",
        f"{runner.tools}/bubblewrap/bin/bwrap",
    ]
