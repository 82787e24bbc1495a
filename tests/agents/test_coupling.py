"""On each real CLI, two arms that differ only in a file that is never read meet one world and share every response."""

import re

import pytest

from armrunner.agents.registry import adapter
from armrunner.events import ToolCall
from armrunner.gateway.registry import wire_for
from armrunner.store.folder import requests_file
from armrunner.store.requests import SavedRequests
from tests.agents import at_the_vendor
from tests.agents.test_gateway import AGENTS, arguments
from tests.support.random_model import RandomModel, shell_call
from tests.support.skills import skill

pytestmark = pytest.mark.agents
repo, vendor = at_the_vendor.repo, at_the_vendor.vendor

# An adapter does the same with and without the sandbox, so one agent that resolves links stands for all without.
CASES = [*((agent, "bwrap") for agent in AGENTS), ("pi", "off")]
CALLS = 6


def model_for(agent):
    """After the random model's look, read and edit, it prints its folders and loads the skill."""
    at_random = RandomModel(seed=0)

    def model(request):
        if len(request.results) == 3:
            return shell_call(request, "echo $HOME $TMPDIR $ARMRUNNER_TRIAL")
        if len(request.results) != 4:
            return at_random(request)
        if tool := agent.skill_route.tool:
            return ToolCall("call_skill", tool.name, {tool.argument: "pdf"})
        (listed,) = (each for each in agent.skill_route.listed(request) if each.name == "pdf")
        return shell_call(request, f"cat {listed.file}")

    return model


def run_two_arms(repo, vendor, agent, sandbox):
    command = arguments(repo, vendor, f"{agent}-key", 'skills = ["pdf"]\npass_keys = false')
    if agent == "opencode":
        repo.use_ripgrep()
    repo.commit({"pdf/SKILL.md": skill("pdf"), "pdf/unread.md": "one", "a.txt": "old\n"})
    repo.write({"pdf/unread.md": "two", "tasks/t/prompt.md": "Make a.txt say new."})
    repo.write({"tasks/t/task.toml": 'repo = "../.."\ncommit = "HEAD"\ncheck = "true"'})
    vendor.model = model_for(adapter(agent))
    command = command.replace("--arms default --tasks edit", "--arms ref:HEAD,working --tasks t")
    return repo.run(f"{command} --sandbox {sandbox}")


def requests_of(outcome, result):
    """The arm's own, whether or not they went on to the vendor."""
    saved = SavedRequests(outcome.folder / requests_file(result["trace"]))
    return [wire_for("POST", each.path).parse(each.path, saved.body_of(each), 0) for each in saved.exchanges]


def read_by_the_model(agent, request):
    results = [agent.readable_output(output) for output in request.results.values()]
    return request.system, request.tools, agent.comparable_prompt(request.user), results


@pytest.mark.parametrize(("agent", "sandbox"), CASES)
def test_the_requests_agree_and_the_provider_sees_half_of_them(repo, vendor, agent, sandbox):
    outcome = run_two_arms(repo, vendor, agent, sandbox)

    assert outcome.summary["comparisons"][0]["forked"] == 0
    assert [(result["pass"], result["model_calls"]) for result in outcome.results] == [(True, CALLS)] * 2
    assert len(vendor.model_calls) == sum(result["shared_calls"] for result in outcome.results) == CALLS
    last = vendor.model_calls[-1].model_request
    assert re.findall(r"Jan  1  2000 (\.\S*)\n", next(iter(last.results.values()))) == [".", "..", ".git"]
    assert "First look." in last.user + "".join(last.results.values())
    first, second = (
        [read_by_the_model(adapter(agent), request) for request in requests_of(outcome, result)]
        for result in outcome.results
    )
    assert len(first) == CALLS
    assert first == second
