"""An arm's commands, and its hooks that break during a trial, on the real CLIs."""

import json
import sys

import pytest

from tests.support.provider import KEY
from tests.support.skills import loads_in, skill

pytestmark = pytest.mark.agents


def hook(command):
    return [{"hooks": [{"type": "command", "command": command}]}]


def test_claude_code_expands_a_plugins_command_and_a_broken_hook_is_in_the_summary(repo, provider):
    repo.use("claude")
    hooks = {"PreToolUse": hook("gerp force"), "PostToolUse": hook("echo on purpose >&2; exit 2")}
    repo.write(
        {
            "armrunner.toml": f'agent = "claude"\n[arm]\nplugins = ["kit"]\n{provider.config}',
            "kit/.claude-plugin/plugin.json": '{"name": "p"}',
            "kit/commands/go.md": "---\ndescription: Goes.\n---\nEXPANDED $ARGUMENTS",
            "kit/hooks/hooks.json": json.dumps({"hooks": hooks}),
        }
    )
    repo.task("only", prompt="/p:go now", after="old\n")
    provider.replies = [("Bash", {"command": "true"})]

    run = repo.run("--arms working --model mock/m1 --tasks only", env={"MOCK_KEY": KEY})

    assert "EXPANDED now" in provider.everything_sent
    (said,) = run.only["failed_parts"]
    assert said.startswith("A PreToolUse hook: ") and "gerp" in said
    assert "**A part of `working` broke** in 1 trial" in run.out
    assert "arrives as plain text" not in run.out

    repo.task("only", prompt="/p:goo now", after="old\n")
    planned = repo.run("--arms working --model mock/m1 --tasks only --dry-run", env={"MOCK_KEY": KEY})
    assert "/p:goo, which no arm has, so it arrives as plain text. Did you mean 'p:go'?" in planned.out


def test_a_pi_handler_that_throws_is_in_the_summary(repo):
    repo.use("pi")
    throws = 'export default (pi) => pi.on("tool_result", () => { throw new Error("stumbled"); });'
    repo.write(
        {"a.ts": throws, "armrunner.toml": '[arm]\nextensions = ["a.ts"]\nhooks_only = true\nscript = "builtin"'}
    )

    run = repo.run("--arms working --agent pi --model scripted --tasks single-line")

    assert run.only["pass"]
    assert "stumbled" in run.summary["arms"][0]["failed_part"]


def test_a_load_of_claude_codes_own_skill_is_no_load_of_a_namesake(repo, provider):
    repo.use("claude")
    repo.write(
        {
            "armrunner.toml": f'agent = "claude"\n[arm]\nplugins = ["kit"]\n{provider.config}',
            "arms/loose.toml": 'plugins = []\nskills = ["kit/skills"]',
            "arms/scripted.toml": 'script = "script.py"',
            "script.py": 'def run(task, agent):\n    return agent.load_skill("simplify")',
            "kit/.claude-plugin/plugin.json": '{"name": "p"}',
            "kit/skills/simplify/SKILL.md": skill("simplify"),
            "tasks/fires/prompt.md": "Go.",
            "tasks/fires/task.toml": 'expect = [{ skill = "simplify" }, { message = "Then simplify" }]',
        }
    )

    def load_by_the_bare_name(request):
        if "Launching skill" not in repr(request):
            return "Skill", {"skill": "simplify"}
        return "Then simplify." if "Then simplify." in repr(request) else "Another body came."

    provider.replies = [load_by_the_bare_name] * 6

    run = repo.run("--arms default,working,loose --model mock/m1 --tasks tasks", env={"MOCK_KEY": KEY})

    assert {each["arm"]: ([load.name for load in loads_in(run, each)], each["score"]) for each in run.results} == {
        "default": (["builtin:simplify"], 0),
        "working": (["builtin:simplify"], 0),
        "loose": (["simplify"], 1),
    }
    assert run.record["declared_without"] == {"default": ["skill simplify"]}
    assert repo.run("--arms scripted --model scripted --tasks tasks").only["pass"]


def test_a_bundled_servers_tools_keep_their_names_once_the_snapshot_is_gone(repo):
    repo.use("gemini")
    server = {"command": sys.executable, "args": ["-P", "-m", "armrunner.basic.serve", "${extensionPath}/tools.py"]}
    repo.write(
        {
            "armrunner.toml": 'agent = "gemini"\n[arm]\nextensions = ["kit"]\nscript = "script.py"',
            "kit/gemini-extension.json": json.dumps({"name": "kit", "version": "1", "mcpServers": {"files": server}}),
            "kit/tools.py": 'def look() -> str:\n    """Looks."""\n    return "seen"\n',
            "script.py": 'def run(task, agent):\n    agent.call("look")\n',
        }
    )
    repo.task("only", after="old\n", toml='[[expect]]\ntool = "look"\n')
    assert repo.run("--arms working --model scripted --tasks only --sandbox off").only["status"] == "pass"

    assert "Removed 1 cached folder" in repo.run("clean").out
    repo.write({"tasks/only/task.toml": '[[expect]]\ntool = "look"\nmax = 1\n'})

    assert "changed 0 of 1 outcomes" in repo.run("regrade").err
    assert "1. look" in repo.run("show only").out
