"""Expectations, early ends and conversations on each real CLI, from one run of two trials."""

import json

import pytest

from armrunner.agents.registry import adapter
from armrunner.arms.arm import Arm
from armrunner.events import ToolCall
from armrunner.scripted.skills import ScriptSkills
from tests.agents.switchboard import Switchboard
from tests.agents.test_conformance import LISTING, WITH_MCP, offered, on_each_agent, paid, result_of
from tests.support.provider import KEY, Slowly
from tests.support.repo import Repo
from tests.support.skills import events_in, loads_in, skill

pytestmark = pytest.mark.agents

DESCRIPTION = "Reads a <PDF> & fills it in."
# The skill is in a plugin or a package wherever the agent has those, and its folder has another name.
KIT = {
    "kit/skills/forms/SKILL.md": skill("pdf", DESCRIPTION, "THE-BODY\n"),
    "kit/.claude-plugin/plugin.json": json.dumps({"name": "kit"}),
    "kit/gemini-extension.json": json.dumps({"name": "kit", "version": "1.0.0"}),
    "listing.py": LISTING,
}
LOADING = {
    **dict.fromkeys(("claude", "codex", "copilot"), 'plugins = ["kit"]'),
    **dict.fromkeys(("pi", "gemini"), 'extensions = ["kit"]'),
}
SERVER = '[arm.mcp.issue-tracker]\ncommand = ["python3", "{arm}/listing.py", "search"]\n'
CONVERSATION = """
turns = ["SECOND-PROMPT"]
expect = [
    { name = "quiet at first", skill = "pdf", max = 0, turn = 1 },
    { name = "fires after a call", skill = "pdf", max = 1, turn = 2 },
    { name = "quiet later", skill = "pdf", max = 0, turn = 2 },
    { name = "shell", tool = "@shell", matches = "echo one", failed = false, max = 1 },
    %s
]
"""
SEARCHES = """
    { name = "open issues", tool = "search", arguments = { state = "open" }, failed = true },
    { name = "closed issues", tool = "search", arguments = { state = "closed" } },
"""
# The second expectation stays open, so only the count of model calls can end this trial.
TRIGGER = """
stop_after = 2
expect = [{ name = "fires", skill = "pdf" }, { name = "spares", tool = "@shell", matches = "past", max = 0 }]
"""


def met(result):
    return {each["name"]: each["met"] for each in result["expectations"]}


@on_each_agent("conduct")
class TestWhatAnAgentDid:
    @pytest.fixture(scope="class")
    @staticmethod
    def skills(traits):
        agent = adapter(traits.agent)
        return ScriptSkills(Arm(name="a", agent=agent.name, model=traits.model), agent.skill_route, agent.shell_call)

    @pytest.fixture(scope="class")
    @staticmethod
    def run(traits, skills, tmp_path_factory):
        repo, has_mcp = Repo.create(tmp_path_factory.mktemp(traits.installed)), traits in WITH_MCP
        repo.use(traits.installed)
        repo.env["MOCK_KEY"] = KEY
        if traits.agent == "opencode":
            repo.use_ripgrep()
        repo.write(KIT)
        repo.task("talk", after=None, prompt="FIRST-PROMPT", toml=CONVERSATION % (SEARCHES if has_mcp else ""))
        repo.task("trigger", after=None, prompt="TRIGGER-PROMPT", toml=TRIGGER)

        def load(request):
            (name,) = (name for name, each in skills.listed(request).items() if each.description == DESCRIPTION)
            return ToolCall("load", *skills.loading_call(name, request))

        def shell(word):
            return ToolCall(word, *skills.shell_call(f"echo {word} forms/SKILL.md"))

        with Switchboard() as board:
            search = [("search", {"state": "open"})] if has_mcp else []
            unknown = ToolCall("unknown", "no_such_tool", {})
            board.line("talk", "FIRST-PROMPT").replies = [*search, shell("one"), "FIRST-ANSWER", shell("two"), load]
            board.line("trigger", "TRIGGER-PROMPT").replies = [load, unknown, shell("past"), Slowly(600, "too late")]
            config = "[arm]\n" + LOADING.get(traits.agent, 'skills = ["kit/skills"]') + "\n" + SERVER * has_mcp
            return paid(repo, traits, board, "--arms working --tasks tasks/ --timeout 120", config), board

    def test_a_skill_stays_quiet_and_then_fires_after_another_call(self, run, skills):
        outcome, board = run
        result, (*_, before, after) = result_of(outcome, "talk"), board.lines["talk"].requests

        assert met(result).items() >= {"quiet at first": True, "fires after a call": True, "quiet later": False}.items()
        assert [load.name for load in loads_in(outcome, result)] == ["pdf"]
        assert "THE-BODY" not in repr(before)
        assert "THE-BODY" in after.results["load"] + skills.text_added(before, after)

    def test_calls_are_graded_by_the_offered_name_and_the_arguments_as_sent(self, run, traits):
        outcome, board = run
        result = result_of(outcome, "talk")
        searches = {"open issues": True, "closed issues": False} if traits in WITH_MCP else {}
        called = {event.name for event in events_in(outcome, result) if isinstance(event, ToolCall)}

        assert met(result).items() >= ({"shell": True} | searches).items()
        assert called <= offered(board.lines["talk"].requests[0])
        assert (result["failure"], result["score"]) == ("unmet", pytest.approx(4 / 6 if searches else 3 / 4, abs=1e-3))

    def test_the_second_turn_continues_the_first(self, run):
        outcome, board = run
        result, requests = result_of(outcome, "talk"), board.lines["talk"].requests
        opening = next(request for request in requests if "SECOND-PROMPT" in request.user)

        assert "FIRST-PROMPT" in opening.user
        assert "one forms/SKILL.md" in opening.results["one"]
        assert (result["rounds"], result["model_calls"]) == (2, len(requests))

    def test_a_trigger_test_is_ended_while_the_agent_is_at_work(self, run):
        outcome, _ = run
        result = result_of(outcome, "trigger")
        (ending,) = (record for record in outcome.trace(result) if record["type"] == "armrunner.exit")

        assert (result["status"], met(result)) == ("pass", {"fires": True, "spares": True})
        assert (ending["code"], ending["timed_out"]) == (None, False)
        assert result["tool_errors"] == {"no_such_tool": 1}
