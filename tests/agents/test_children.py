"""Real child agents: one that a Pi extension starts, and Claude Code's own."""

import pytest

from tests.agents.test_gateway import DELEGATE
from tests.support.provider import KEY

pytestmark = pytest.mark.agents

SCRIPT = """
    def run(task, agent):
        if "delegate" in agent.tools:
            output = agent.call("delegate", job=task.prompt)
        else:
            output = agent.call("Agent", description="Edit", prompt=task.prompt, run_in_background=False)
        assert "The child is through." in output and not output.failed, output

    def child(task, agent):
        assert "say new" in task.prompt
        if "Bash" in agent.tools:
            assert agent.call("Bash", command="exit 3").failed
        agent.use_builtins()
        return "The child is through."
"""


@pytest.mark.parametrize("agent", ["pi", "claude"])
def test_a_script_answers_a_child_apart(repo, agent):
    repo.use(agent)
    repo.task("edit")
    arm = 'extensions = ["delegate.js"]' if agent == "pi" else ""
    delegate = DELEGATE.replace(', "--model", "anthropic/claude-haiku-4-5"', "")
    repo.write({"armrunner.toml": f'[arm]\nscript = "script.py"\n{arm}', "script.py": SCRIPT, "delegate.js": delegate})
    arms = "working" if arm else "default+script"

    result = repo.run(f"--agent {agent} --model scripted --arms {arms} --tasks edit --max-turns 10").only

    assert result["status"] == "pass", result["detail"]


def test_claude_codes_sub_agent_is_shown_under_its_call(repo, provider):
    repo.use("claude")
    repo.task("edit")
    job = {"description": "Edit", "prompt": "Edit the file.", "run_in_background": False}
    provider.replies = [("Agent", job), ("Bash", {"command": "echo new > a.txt"}), "The child is through."]
    env = {"ANTHROPIC_BASE_URL": f"http://{provider.host}", "ANTHROPIC_API_KEY": KEY}

    result = repo.run("--agent claude --model anthropic/claude-haiku-4-5 --arms default --tasks edit", env=env).only

    shown = repo.run("show edit").out
    texts = ("1. Agent", "┆ Child agent 1", "┆ 1. Bash", "┆   The child is through.", "2. Bash, by child agent 1")
    assert sorted(texts, key=shown.index) == list(texts)
    assert shown.count("┆ Prompt") == 1
    assert {"results:Agent", "results:Bash"} <= result["token_parts"]["input"].keys()
