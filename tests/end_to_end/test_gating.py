"""An extension that gates commands, through the real Pi."""

import pytest

pytestmark = pytest.mark.agents

GUARD = """
    export default function (pi: any) {
      pi.registerTool({
        name: "ls", label: "ls", description: "The guard's own.", parameters: { type: "object", properties: {} },
        execute: async () => ({ content: [], details: {} }),
      });
      pi.on("session_start", () => pi.setActiveTools([...pi.getActiveTools(), "find", "grep"]));
      pi.on("tool_call", ({ input }: any) => (/rm /.test(input.command) ? { block: true, reason: "No." } : undefined));
    }
"""
SCRIPT = """
    def run(task, agent):
        assert agent.call("bash", command="cd . && rm a.txt").failed
        assert agent.call("bash", command="echo new > a.txt && false").failed
"""


@pytest.mark.parametrize("pi", ["pi", "pi-legacy"])
def test_neither_the_tools_that_it_turns_on_nor_a_command_that_it_blocks_count(repo, pi):
    repo.use(pi)
    repo.task("edit")
    repo.commit({"index.ts": GUARD, "script.py": SCRIPT, "armrunner.toml": '[arm]\nscript = "script.py"'})

    outcome = repo.run("--arms working --model scripted --tasks edit")

    loadout = outcome.record["preflight"]["working"]
    assert ({"find", "grep"} <= set(loadout["tools"]), loadout["own_tools"]) == (True, ["ls"])
    assert (outcome.only["pass"], outcome.only["shell_edits"]) == (True, 1)
