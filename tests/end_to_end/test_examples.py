"""Each example, run as its README says."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support.repo import AGENTS, CHECKOUT
from tests.support.starting import config

pytestmark = pytest.mark.agents

EXAMPLES = CHECKOUT / "examples"


def follow_readme(repo, example):
    """The outcome of each armrunner command in it."""
    shutil.copytree(EXAMPLES / example, repo.path, dirs_exist_ok=True)
    repo.commit()
    outcomes = []
    prose = re.sub(r"```.*?```", "", (repo.path / "README.md").read_text(), flags=re.DOTALL)
    for line in re.findall(r"^    (.+)$", prose, re.MULTILINE):
        if command := re.fullmatch(r"armrunner (.+?)(?: > (\S+))?(?: +# exits (\d))?", line):
            arguments, output_file, status = command.groups()
            outcomes.append(repo.run(arguments, expect=int(status or 0)))
            if output_file:
                (repo.path / output_file).write_text(outcomes[-1].out)
        else:
            subprocess.run(line, shell=True, check=True, cwd=repo.path, env=repo.env)
    return outcomes


def by_arm(outcome, field):
    return {result["arm"]: result[field] for result in outcome.results}


def test_a_pi_extension_that_mangles_dollars_is_caught(repo):
    repo.use("pi")

    _, run = follow_readme(repo, "pi-extension")

    assert by_arm(run, "failure") == {"ref:HEAD": None, "working": "mismatch"}
    assert by_arm(run, "tool_calls")["ref:HEAD"] == {"read": 1, "replace_text": 1}
    assert run.out.splitlines()[0].endswith("Worse: `dollar-dollar`.")


def test_a_python_server_that_loses_line_endings_is_caught_on_claude_code(repo):
    repo.use("claude")
    repo.env |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(AGENTS / "wheels"), "PIP_COMPILE": "0"}

    _, run = follow_readme(repo, "python-mcp-server")

    assert by_arm(run, "failure") == {"ref:HEAD": None, "working": "mismatch"}
    own = {"mcp__text-tools__read_text": 1, "mcp__text-tools__replace_text": 1}
    assert by_arm(run, "tool_calls")["ref:HEAD"] == own
    assert run.out.splitlines()[0].endswith("Worse: `crlf`.")


def test_a_change_to_a_skill_is_named_on_codex(repo):
    repo.use("claude", "codex")

    _, run = follow_readme(repo, "codex-skill")

    assert config(repo)["agent"] == "codex"
    assert config(repo)["arm"] == {"pass_keys": False, "project": True}
    assert by_arm(run, "pass") == {"ref:HEAD": True, "working": True}
    assert "| changes the body of .agents/skills/careful-edits/SKILL.md |" in run.out


def test_the_gate_passes_a_harmless_branch_and_stops_a_regression(repo):
    repo.use("pi")
    step_summary = repo.home / "step.md"
    repo.env["GITHUB_STEP_SUMMARY"] = str(step_summary)

    _, harmless, regression, _ = follow_readme(repo, "pull-request-gate")

    assert config(repo)["arm"] == {
        "pass_keys": False,
        "extensions": ["guard.ts"],
        "hooks_only": True,
        "script": "builtin",
    }
    assert (harmless.code, by_arm(harmless, "pass")) == (0, {"ref:main...": True, "working": True})
    assert (regression.code, by_arm(regression, "pass")) == (1, {"ref:main...": True, "working": False})
    assert all(run.out.splitlines()[0] in step_summary.read_text() for run in (harmless, regression))
    failed = ElementTree.parse(repo.path / "junit.xml").iterfind(".//failure/..")
    assert [case.get("name") for case in failed] == ["single-line", "worse for working"]
