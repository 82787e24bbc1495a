"""On each real CLI, two arms that differ only in a file that is never read share every response."""

import pytest

from tests.agents import at_the_vendor
from tests.agents.test_gateway import AGENTS, arguments
from tests.support.random_model import RandomModel
from tests.support.skills import skill

pytestmark = pytest.mark.agents
repo, vendor = at_the_vendor.repo, at_the_vendor.vendor

# An adapter does the same with and without the sandbox, so one agent that resolves links stands for all without.
CASES = [*((agent, "bwrap") for agent in AGENTS), ("pi", "off")]


def run_two_arms(repo, vendor, agent, sandbox, blocks):
    command = arguments(repo, vendor, f"{agent}-key", 'skills = ["pdf"]\npass_keys = false')
    repo.commit({"pdf/SKILL.md": skill("pdf"), "pdf/unread.md": "one", "a.txt": "old\n"})
    repo.write({"pdf/unread.md": "two", "tasks/t/prompt.md": "Make a.txt say new."})
    repo.write({"tasks/t/task.toml": 'repo = "../.."\ncommit = "HEAD"\ncheck = "grep -q new a.txt"'})
    vendor.model = RandomModel(seed=0)
    command = command.replace("--arms default --tasks edit", "--arms ref:HEAD,working --tasks t")
    return repo.run(f"{command} --sandbox {sandbox} --repeat {blocks}")


@pytest.mark.parametrize(("agent", "sandbox"), CASES)
def test_the_provider_sees_half_the_requests(repo, vendor, agent, sandbox):
    outcome = run_two_arms(repo, vendor, agent, sandbox, blocks=1)

    assert outcome.summary["comparisons"][0]["forked"] == 0
    assert [result["model_calls"] for result in outcome.results] == [4, 4]
    assert len(vendor.model_calls) == sum(result["shared_calls"] for result in outcome.results) == 4
