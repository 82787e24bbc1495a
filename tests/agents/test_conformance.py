"""What every agent must do. Each test drives the real, pinned CLI.

A CLI takes seconds to start, so the tests of one class read one run. The scripted runs are made as an ordinary user,
and the runs against the stand-in provider as root.
"""

import importlib
import json
import pkgutil
import sys

import pytest

from armrunner.agents.registry import ADAPTERS
from armrunner.gateway.scripted_server import RefusalError
from tests.agents import traits as traits_package
from tests.agents.switchboard import Switchboard
from tests.agents.traits import DECOY
from tests.support.default_runs import add_default_run
from tests.support.homes import lived_in
from tests.support.provider import KEY, USAGE, Provider

pytestmark = pytest.mark.agents

ALL_TRAITS = [
    traits
    for module in pkgutil.iter_modules(traits_package.__path__)
    for traits in importlib.import_module(f"{traits_package.__name__}.{module.name}").TRAITS
]
WITH_MCP = [traits for traits in ALL_TRAITS if "mcp" not in traits.refuses]
WITHOUT_MCP = [traits for traits in ALL_TRAITS if "mcp" in traits.refuses]
TOOLS = '''
    import os
    from pathlib import Path

    assert not Path("died").exists()

    def put(text: str) -> str:
        """Write a.txt."""
        Path("a.txt").write_text(text)
        return "written"

    def stumble() -> str:
        """Always fails."""
        raise ValueError("stumbled")

    def die() -> str:
        """Ends the server for good."""
        Path("died").touch()
        os._exit(1)
'''
SERVER = '[arm.mcp.files]\ncommand = ["python3", "-P", "-m", "armrunner.basic.serve", "{arm}/tools.py"]\n'
# For a run that calls no tool: importing the MCP SDK would take a second of each launch.
LISTING = """
    import json, sys

    for request in map(json.loads, sys.stdin):
        answer = {"error": {"code": -32601, "message": "No such method."}}
        if request["method"] == "initialize":
            server = {"capabilities": {"tools": {}, "resources": {}}, "serverInfo": {"name": "listing", "version": "1"}}
            answer = {"result": server | {"protocolVersion": "2025-06-18"}}
        if request["method"] == "tools/list":
            tools = [{"name": name, "description": name, "inputSchema": {"type": "object"}} for name in sys.argv[1:]]
            answer = {"result": {"tools": tools}}
        if request["method"] == "resources/list":
            answer = {"result": {"resources": [{"uri": "notes://all", "name": "notes"}]}}
        if "id" in request:
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""
LISTING_SERVER = '[arm.mcp.files]\ncommand = ["python3", "{arm}/listing.py", "put", "spare"]\n'
SCRIPT = """
    def run(task, agent):
        if task.id == "edit":
            assert "stumbled" in agent.call("stumble")
            assert "written" in agent.call("put", text="new\\n")
        else:
            agent.call("die")
"""

PROMPT = "Make a.txt say new."
AWKWARD_PROMPTS = [
    "-x is no flag, " + "word " * 40_000 + "end",
    "@a.txt is no file, nor is me@example.invalid",
    "/help is no command",
]
STATUSES = (401, 429, 500)
OVERFLOW = RefusalError(400, "Input is too long for requested model.")


def on_each_agent(shared_run, agents=ALL_TRAITS):
    """Parametrizes a test or a class. An agent's tests go to one xdist worker, which so makes their run once."""
    cases = [
        pytest.param(traits, id=traits.installed, marks=pytest.mark.xdist_group(f"{shared_run}-{traits.installed}"))
        for traits in agents
    ]
    return pytest.mark.parametrize("traits", cases, scope="class")


@pytest.fixture(scope="class")
def repo(traits, tmp_path_factory):
    """Bubblewrap is on the PATH that `use` makes, so on Linux a trial is in the sandbox unless that is turned off."""
    with lived_in(tmp_path_factory.mktemp(traits.installed)) as repo:
        repo.use(traits.installed)
        repo.env["MOCK_KEY"] = KEY
        repo.task("edit", prompt=PROMPT)
        yield repo


def scripted(repo, traits, options, expect=0):
    """A run against the scripted model."""
    repo.become("ordinary")
    return repo.run(f"--agent {traits.agent} --model scripted --retries 0 {options}", expect)


def paid(repo, traits, provider, options, config="", expect=0):
    """A run against the stand-in provider."""
    repo.become("root")
    repo.write({"armrunner.toml": config + provider.config})
    return repo.run(f"--agent {traits.agent} --model mock/{traits.model} --retries 0 {options}", expect)


def result_of(outcome, task):
    (result,) = (result for result in outcome.results if result["task"] == task)
    return result


def offered(request):
    return {tool.name for tool in request.tools}


def test_every_adapter_is_covered():
    assert {traits.agent for traits in ALL_TRAITS} == set(ADAPTERS)


@on_each_agent("built-in")
def test_an_edit_with_the_built_in_tools_passes(repo, traits):
    outcome = add_default_run(repo, traits.installed)

    assert outcome.only["status"] == "pass", outcome.only
    assert sum(outcome.only["tool_calls"].values()) >= 1
    assert outcome.only["tool_errors"] == {}
    assert outcome.only["cost"] == 0
    assert (outcome.record["no_sandbox"] is None) == (sys.platform == "linux")
    assert outcome.record["agent_versions"][traits.agent][0].isdigit()


@on_each_agent("mcp", WITH_MCP)
class TestAnMcpArm:
    @pytest.fixture(scope="class")
    @staticmethod
    def outcome(repo, traits):
        config = '[arm]\nscript = "script.py"\nbuiltin_tools = []\n' + SERVER
        repo.write({"armrunner.toml": config, "tools.py": TOOLS, "script.py": SCRIPT})
        for task in ("dies", "never-starts"):
            repo.task(task, after="old\n")
        repo.write({f"tasks/never-starts/{folder}/died": "" for folder in ("workspace", "expected")})
        return scripted(repo, traits, "--arms working --tasks tasks/", expect=3)

    def test_it_is_loaded_and_used_and_its_failed_call_is_counted(self, outcome):
        result, arm = result_of(outcome, "edit"), outcome.summary["arms"][0]

        assert result["status"] == "pass", result
        assert (len(arm["loadout"]["own_tools"]), arm["used_own_tools"]) == (3, 1)
        assert sorted(result["tool_calls"].values()) == [1, 1]
        assert [(name.endswith("stumble"), count) for name, count in result["tool_errors"].items()] == [(True, 1)]

    def test_a_server_that_dies_at_work_is_a_crash_and_one_that_never_starts_is_an_error(self, outcome):
        assert outcome.failures() == {"dies": "crash", "never-starts": "arm-not-loaded"}


@on_each_agent("no-mcp", WITHOUT_MCP)
def test_an_agent_without_mcp_refuses_an_mcp_arm(repo, traits):
    repo.write({"armrunner.toml": SERVER, "tools.py": TOOLS})

    assert traits.refuses["mcp"] in repo.refusal(f"--agent {traits.agent} --model scripted --arms working --tasks edit")


@on_each_agent("dead-server")
def test_a_dead_server_stops_the_run_at_the_preflight(repo, traits, provider):
    config = '[arm.mcp.files]\ncommand = ["false"]\n'

    outcome = paid(repo, traits, provider, "--arms working --tasks edit", config, expect=2)

    assert traits.refuses.get("mcp", "files") in outcome.err
    assert provider.requests == []


@on_each_agent("empty-skill")
def test_a_skill_that_adds_nothing_stops_the_run_at_the_preflight(repo, traits, provider):
    repo.write({"tidy/notes.txt": "There is no SKILL.md here."})

    outcome = paid(repo, traits, provider, "--arms working --tasks edit", '[arm]\nskills = ["tidy"]\n', expect=2)

    assert "tidy" in outcome.err
    assert provider.requests == []


@on_each_agent("adds-and-denies")
class TestAnArmThatAddsAndDenies:
    @pytest.fixture(scope="class")
    @staticmethod
    def provider(repo, traits):
        skill = "---\nname: tidy\ndescription: ARM-SKILL\n---\nTidy up.\n"
        repo.write({"notes.md": "ARM-NOTES", "tidy/SKILL.md": skill, "listing.py": LISTING})
        server, denied = (LISTING_SERVER, [traits.shell, "spare"]) if traits in WITH_MCP else ("", [traits.shell])
        config = f'[arm]\ninstructions = ["notes.md"]\nskills = ["tidy"]\ndisabled_tools = {json.dumps(denied)}\n'
        with Provider() as provider:
            paid(repo, traits, provider, "--arms working --tasks edit", config + server)
        return provider

    def test_instructions_and_skills_reach_the_model(self, provider):
        assert "ARM-NOTES" in provider.everything_sent
        assert "ARM-SKILL" in provider.everything_sent

    def test_the_clis_tools_for_a_servers_resources_are_not_the_arms_own(self, provider, repo, traits):
        (record,) = repo.path.glob("tmp/bench-results/*/run.json")

        own = json.loads(record.read_text())["preflight"]["working"]["own_tools"]

        assert [name[-3:] for name in own] == ([] if "mcp" in traits.refuses else ["put"]), own

    def test_a_denied_tool_is_absent(self, provider, traits):
        tools = offered(provider.requests[0])

        assert traits.kept in tools
        assert traits.shell not in tools
        assert not any(name.endswith("spare") for name in tools)
        assert any(name.endswith("put") for name in tools) == ("mcp" not in traits.refuses)


@on_each_agent("refused")
class TestAProviderThatRefusesAnArmWithAnAllowList:
    @pytest.fixture(scope="class")
    @staticmethod
    def run(repo, traits):
        """The one run here without the sandbox."""
        with Switchboard() as board:
            for status in STATUSES:
                repo.task(f"refused-{status}", prompt=f"Meet a {status}.")
                board.line(f"refused-{status}", f"Meet a {status}.").status = status
            # It has no line, as an agent that tries to compact its context may send no prompt to match.
            repo.task("refused-overflow", after="old\n", prompt="Meet a full context.")
            board.replies = [OVERFLOW] * 20
            # All at once, as no trial starts after a 401.
            options = f"--arms working --tasks 'refused-*' --timeout 60 --concurrency {len(STATUSES) + 1} --sandbox off"
            return paid(repo, traits, board, options, f'[arm]\nbuiltin_tools = ["{traits.kept}"]\n', expect=3), board

    def test_an_allow_list_leaves_only_those_built_in_tools(self, run, traits):
        _, board = run

        assert [offered(line.requests[0]) for line in board.lines.values()] == [{traits.kept}] * len(STATUSES)

    def test_an_overflow_is_scored_as_the_arms_crash(self, run):
        outcome, _ = run
        result = result_of(outcome, "refused-overflow")

        assert (result["status"], result["failure"]) == ("fail", "crash")

    @pytest.mark.parametrize("status", STATUSES)
    def test_a_refusal_is_an_error_and_the_agent_does_not_wait_it_out(self, run, status):
        outcome, board = run
        result, provider = result_of(outcome, f"refused-{status}"), board.lines[f"refused-{status}"]

        assert (result["status"], result["failure"]) == ("error", "provider")
        (ending,) = (record for record in outcome.trace(result) if record["type"] == "armrunner.exit")
        assert not ending["timed_out"]
        assert 1 <= len(provider.requests) <= 3


@on_each_agent("default")
class TestTheDefaultArm:
    @pytest.fixture(scope="class")
    @staticmethod
    def run(repo, traits):
        """Only `edit` fails its check, and so goes on to a second round."""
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

    def test_another_served_model_is_caught(self, run):
        outcome, _ = run
        result = result_of(outcome, "served")

        assert result["failure"] == "model-mismatch"
        assert "something-else" in result["detail"]

    def test_awkward_prompts_arrive_intact(self, run):
        outcome, board = run

        for number, prompt in enumerate(AWKWARD_PROMPTS):
            assert any(prompt in request.user for request in board.requests), prompt[:40]
            assert result_of(outcome, f"awkward-{number}")["status"] == "pass"
        assert "FILE-CONTENT" not in board.everything_sent
