import re

import pytest

from armrunner.agents.registry import ADAPTERS
from tests.support.default_runs import add_default_run


@pytest.mark.agents
@pytest.mark.parametrize("agent", ADAPTERS)
def test_every_agents_trace_is_read_as_its_trial_was_counted(repo, agent):
    result = add_default_run(repo, agent).only

    trace, insights = repo.run("show single-line --full").out, repo.run("show").out

    assert len(re.findall(r"^  result of \d+", trace, re.MULTILINE)) == sum(result["tool_calls"].values()) > 0
    assert "The trace" not in trace
    assert re.search(r"Calls before the first edit +\d", insights)
    assert re.search(r"Peak context +\d", insights)


@pytest.mark.agents
@pytest.mark.parametrize("agent", ["codex", "gemini"])
def test_an_agents_own_bookkeeping_is_no_difference_between_arms(repo, agent):
    repo.use(agent)
    repo.task("edit")
    call = {"codex": '"exec_command", cmd', "gemini": '"run_shell_command", command'}[agent]
    # Through one pipe: from two, Codex gives the model whichever it happened to read first.
    script = f'def run(task, agent):\n    agent.call({call}="cat a.txt absent.txt 2>&1")\n'
    repo.commit({"armrunner.toml": '[arm]\nscript = "script.py"\n', "script.py": script})

    repo.run(f"--agent {agent} --model scripted --arms ref:HEAD,working --tasks edit")

    assert "working makes the same calls as ref:HEAD, with the same results" in repo.run("show edit").out
