"""Real child agents: one that a Pi extension starts, and Claude Code's own."""

import pytest

from tests.agents.test_gateway import DELEGATE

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
