"""What every agent must do. Each test drives the real, pinned CLI.

A CLI takes seconds to start, so the tests of one class read one run.
"""

import importlib
import json
import pkgutil
import sys
from contextlib import ExitStack

import pytest

from armrunner.agents.registry import ADAPTERS
from tests.agents import traits as traits_package
from tests.agents.switchboard import Switchboard
from tests.agents.traits import DECOY
from tests.support.homes import lived_in
from tests.support.provider import KEY, USAGE, Provider

pytestmark = pytest.mark.agents

ALL_TRAITS = [
    traits
    for module in pkgutil.iter_modules(traits_package.__path__)
    for traits in importlib.import_module(f"{traits_package.__name__}.{module.name}").TRAITS
]
TOOLS = '''
    from pathlib import Path

    def put(text: str) -> str:
        """Write a.txt."""
        Path("a.txt").write_text(text)
        return "written"

    def stumble() -> str:
        """Always fails."""
        raise ValueError("stumbled")

    def spare() -> str:
        """Never called."""
        return ""
'''
SERVER = '[arm.mcp.files]\ncommand = ["python3", "-P", "-m", "armrunner.basic.serve", "{arm}/tools.py"]\n'
SCRIPT = """
    def run(task, agent):
        assert "stumbled" in agent.call("stumble")
        assert "written" in agent.call("put", text="new\\n")
"""

PROMPT = "Make a.txt say new."
AWKWARD_PROMPTS = [
    "-x is no flag, " + "word " * 40_000 + "end",
    "@a.txt is no file, nor is me@example.invalid",
    "/help is no command",
]
STATUSES = (401, 429, 500)
# One worker takes all of a group, and so makes each shared run once.
CASES = [
    pytest.param((traits, user), id=name, marks=pytest.mark.xdist_group(name))
    for user in ("root", "ordinary")
    for traits in ALL_TRAITS
    for name in [f"{traits.installed}-{user}"]
]


@pytest.fixture(scope="module", params=CASES)
def case(request):
    return request.param


@pytest.fixture(scope="module")
def traits(case):
    return case[0]


@pytest.fixture(scope="module")
def new_repo(case, tmp_path_factory):
    """Bubblewrap is on the PATH that `use` makes, so on Linux every trial here is in the sandbox."""
    traits, user = case

    def create():
        repo = homes.enter_context(lived_in(tmp_path_factory.mktemp(traits.installed)))
        repo.use(traits.installed)
        repo.become(user)
        repo.env["MOCK_KEY"] = KEY
        repo.task("edit", prompt=PROMPT)
        return repo

    with ExitStack() as homes:
        yield create


def paid(repo, traits, provider, options, config="", expect=0):
    """A run against the stand-in provider."""
    repo.write({"armrunner.toml": config + provider.config})
    return repo.run(f"--agent {traits.agent} --model mock/{traits.model} --retries 0 {options}", expect)


def result_of(outcome, task):
    (result,) = (result for result in outcome.results if result["task"] == task)
    return result


def offered(request):
    return {tool.name for tool in request.tools}


def test_every_adapter_is_covered():
    assert {traits.agent for traits in ALL_TRAITS} == set(ADAPTERS)


def test_an_edit_with_the_built_in_tools_passes(new_repo, traits):
    outcome = new_repo().run(f"--agent {traits.agent} --model scripted --arms default --tasks single-line")

    assert outcome.only["status"] == "pass", outcome.only
    assert sum(outcome.only["tool_calls"].values()) >= 1
    assert outcome.only["tool_errors"] == {}
    assert outcome.only["cost"] == 0
    assert (outcome.record["no_sandbox"] is None) == (sys.platform == "linux")
    assert outcome.record["agent_versions"][traits.agent][0].isdigit()


def test_an_mcp_arm_is_loaded_and_used_and_its_failed_call_is_counted(new_repo, traits):
    repo = new_repo()
    config = '[arm]\nscript = "script.py"\nbuiltin_tools = []\n' + SERVER
    repo.write({"armrunner.toml": config, "tools.py": TOOLS, "script.py": SCRIPT})
    arguments = f"--agent {traits.agent} --model scripted --arms working --tasks edit"
    if "mcp" in traits.refuses:
        assert traits.refuses["mcp"] in repo.refusal(arguments)
        return

    outcome = repo.run(arguments)

    result, arm = outcome.only, outcome.summary["arms"][0]
    assert result["status"] == "pass", result
    assert (len(arm["loadout"]["own_tools"]), arm["used_own_tools"]) == (3, 1)
    assert sorted(result["tool_calls"].values()) == [1, 1]
    assert [(name.endswith("stumble"), count) for name, count in result["tool_errors"].items()] == [(True, 1)]


@pytest.mark.parametrize("each", ALL_TRAITS, ids=lambda traits: traits.installed)
def test_a_server_that_dies_at_work_is_a_crash_and_one_that_never_starts_is_an_error(repo, tmp_path, each):
    """Without the sandbox, so that the server can leave a mark for its next start."""
    repo.use(each.installed)
    tools = f"""
        import os

        assert not os.path.exists("{tmp_path}/died")

        def die() -> str:
            '''Ends the server for good.'''
            open("{tmp_path}/died", "w").close()
            os._exit(1)
    """
    script = 'def run(task, agent):\n    agent.call("die")\n'
    repo.write({"armrunner.toml": '[arm]\nscript = "script.py"\n' + SERVER, "tools.py": tools, "script.py": script})
    arguments = f"--agent {each.agent} --model scripted --arms working --tasks noop --sandbox off"

    if "mcp" in each.refuses:
        assert each.refuses["mcp"] in repo.refusal(arguments)
    else:
        outcome = repo.run(f"{arguments} --repeat 2 --concurrency 1 --retries 0", expect=3)
        assert [result["failure"] for result in outcome.results] == ["crash", "arm-not-loaded"]


def test_an_allow_list_leaves_only_those_built_in_tools(new_repo, traits, provider):
    paid(new_repo(), traits, provider, "--arms working --tasks edit", f'[arm]\nbuiltin_tools = ["{traits.kept}"]\n')

    assert offered(provider.requests[0]) == {traits.kept}


def test_a_dead_server_stops_the_run_at_the_preflight(new_repo, traits, provider):
    config = '[arm.mcp.files]\ncommand = ["false"]\n'

    outcome = paid(new_repo(), traits, provider, "--arms working --tasks edit", config, expect=2)

    assert traits.refuses.get("mcp", "files") in outcome.err
    assert provider.requests == []


def test_a_skill_that_adds_nothing_stops_the_run_at_the_preflight(new_repo, traits, provider):
    repo = new_repo()
    repo.write({"tidy/notes.txt": "There is no SKILL.md here."})

    outcome = paid(repo, traits, provider, "--arms working --tasks edit", '[arm]\nskills = ["tidy"]\n', expect=2)

    assert "tidy" in outcome.err
    assert provider.requests == []


class TestAnArmThatAddsAndDenies:
    @pytest.fixture(scope="class")
    @staticmethod
    def provider(new_repo, traits):
        repo = new_repo()
        skill = "---\nname: tidy\ndescription: ARM-SKILL\n---\nTidy up.\n"
        repo.write({"notes.md": "ARM-NOTES", "tidy/SKILL.md": skill, "tools.py": TOOLS})
        server, denied = ("", [traits.shell]) if "mcp" in traits.refuses else (SERVER, [traits.shell, "spare"])
        config = f'[arm]\ninstructions = ["notes.md"]\nskills = ["tidy"]\ndisabled_tools = {json.dumps(denied)}\n'
        with Provider() as provider:
            paid(repo, traits, provider, "--arms working --tasks edit", config + server)
        return provider

    def test_instructions_and_skills_reach_the_model(self, provider):
        assert "ARM-NOTES" in provider.everything_sent
        assert "ARM-SKILL" in provider.everything_sent

    def test_a_denied_tool_is_absent(self, provider, traits):
        tools = offered(provider.requests[0])

        assert traits.kept in tools
        assert traits.shell not in tools
        assert not any(name.endswith("spare") for name in tools)
        assert any(name.endswith("put") for name in tools) == ("mcp" not in traits.refuses)


class TestAProviderThatRefuses:
    @pytest.fixture(scope="class")
    @staticmethod
    def run(new_repo, traits):
        repo = new_repo()
        with Switchboard() as board:
            for status in STATUSES:
                repo.task(f"refused-{status}", prompt=f"Meet a {status}.")
                board.line(f"refused-{status}", f"Meet a {status}.").status = status
            # All at once, as no trial starts after a 401.
            options = f"--arms default --tasks 'refused-*' --timeout 60 --concurrency {len(STATUSES)}"
            return paid(repo, traits, board, options, expect=3), board

    @pytest.mark.parametrize("status", STATUSES)
    def test_a_refusal_is_an_error_and_the_agent_does_not_wait_it_out(self, run, status):
        outcome, board = run
        result, provider = result_of(outcome, f"refused-{status}"), board.lines[f"refused-{status}"]

        assert (result["status"], result["failure"]) == ("error", "provider")
        (ending,) = (record for record in outcome.trace(result) if record["type"] == "armrunner.exit")
        assert not ending["timed_out"]
        assert 1 <= len(provider.requests) <= 3


class TestTheDefaultArm:
    @pytest.fixture(scope="class")
    @staticmethod
    def run(new_repo, traits):
        """Only `edit` fails its check, and so goes on to a second round."""
        repo = new_repo()
        temp = repo.at(repo.path.with_name("temp"))
        repo.at(repo.home).write(traits.user_files)
        temp.write(traits.parent_files)
        repo.env["TMPDIR"] = str(temp.path)
        prompts = {"served": "Say who you are."} | {f"awkward-{n}": prompt for n, prompt in enumerate(AWKWARD_PROMPTS)}
        with Switchboard() as board:
            for task, prompt in prompts.items():
                repo.task(task, before="FILE-CONTENT\n", after="FILE-CONTENT\n", prompt=prompt)
                board.line(task, prompt)
            board.lines["served"].served_model = "something-else"
            board.line("edit", PROMPT).replies = ["FIRST-ANSWER", "SECOND-ANSWER"]
            return paid(repo, traits, board, "--arms default --tasks tasks/ --oracle-recoveries 1"), board

    def test_planted_configuration_does_not_reach_the_model(self, run):
        _, board = run

        assert PROMPT in board.everything_sent
        assert DECOY not in board.everything_sent

    def test_a_second_round_continues_the_conversation_and_tokens_are_counted_once(self, run, traits):
        outcome, board = run
        result, provider = result_of(outcome, "edit"), board.lines["edit"]

        assert (result["failure"], result["rounds"], result["model_calls"]) == ("mismatch", 2, 2)
        assert PROMPT in provider.requests[-1].user
        assert "did not pass its check" in provider.requests[-1].user
        assert (provider.answered, board.unclaimed) == (2, [])
        assert result["tokens"] == {"input": 1200, "output": 100, "cache_read": 800, "cache_write": 0}
        assert [each["tokens"]["input"] for each in result["round_details"]] == [USAGE.input] * 2
        assert result["cost"] is None or not traits.model.startswith("m1")

    def test_another_served_model_is_caught_or_unverified(self, run, traits):
        outcome, _ = run
        result = result_of(outcome, "served")

        if traits.names_the_served_model:
            assert result["failure"] == "model-mismatch"
            assert "something-else" in result["detail"]
        else:
            assert not result["model_verified"]
            assert "unverified" in outcome.out

    def test_awkward_prompts_arrive_intact(self, run):
        outcome, board = run

        for number, prompt in enumerate(AWKWARD_PROMPTS):
            assert any(prompt in request.user for request in board.requests), prompt[:40]
            assert result_of(outcome, f"awkward-{number}")["status"] == "pass"
        assert "FILE-CONTENT" not in board.everything_sent
