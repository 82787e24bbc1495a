"""What is particular to Claude Code, against the real, pinned CLI."""

import json

import pytest

from tests.support.provider import KEY

pytestmark = pytest.mark.agents

HAIKU = "anthropic/claude-haiku-4-5"
HAIKU_CALL = (600 * 1 + 50 * 5 + 400 * 0.1) / 1e6
TOOLS = '''
    import os
    from pathlib import Path

    def put(text: str) -> str:
        """Write a.txt."""
        Path("a.txt").write_text(text)
        return "written"

    def variable() -> str:
        """Tell VALUE."""
        return os.environ["VALUE"]

    def die() -> str:
        """End the server."""
        os._exit(1)
'''
SERVE = "python3 -P -m armrunner.basic.serve"
PLUGIN = {
    ".claude-plugin/plugin.json": '{"name": "my-kit"}',
    ".mcp.json": json.dumps(
        {"mcpServers": {"the.files": {"command": "sh", "args": ["-c", f"{SERVE} ${{CLAUDE_PLUGIN_ROOT}}/tools.py"]}}}
    ),
    "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: PLUGIN-SKILL\n---\nSKILL-BODY\n",
    "tools.py": TOOLS,
}


@pytest.fixture
def run(repo, provider):
    """One trial. Claude Code takes the stand-in provider for Anthropic."""
    repo.use("claude")
    repo.task("edit")
    repo.env |= {"ANTHROPIC_BASE_URL": f"http://{provider.host}", "ANTHROPIC_API_KEY": KEY}

    def run(arm="", options="", model=HAIKU, expect=0):
        repo.write({"armrunner.toml": f"[arm]\n{arm}"})
        arms = "working" if arm else "default"
        return repo.run(f"--agent claude --model {model} --tasks edit --retries 0 --arms {arms} {options}", expect)

    return run


def test_a_plugin_brings_its_server_and_its_skill(repo, provider, run):
    repo.write(PLUGIN)
    provider.replies = [("Skill", {"skill": "my-kit:tidy"}), ("put", {"text": "new\n"})]

    result = run('plugins = ["."]\ndisabled_tools = ["die"]').only

    assert (result["status"], result["tool_errors"]) == ("pass", {})
    assert result["tool_calls"] == {"Skill": 1, "mcp__plugin_my-kit_the_files__put": 1}
    assert "PLUGIN-SKILL" in repr(provider.requests[0])
    assert "SKILL-BODY" in provider.requests[1].user
    assert not any(tool.name.endswith("die") for tool in provider.requests[0].tools)


def test_a_script_calls_a_plugins_slow_server_by_the_authors_names(repo, run):
    server = {"command": "sh", "args": ["-c", f"sleep 3; {SERVE} ${{CLAUDE_PLUGIN_ROOT}}/tools.py"]}
    manifest = json.dumps({"name": "kit", "mcpServers": {"slow": server}})
    script = 'def run(task, agent):\n    agent.call("put", text="new\\n")\n'
    repo.write({"kit/.claude-plugin/plugin.json": manifest, "kit/tools.py": TOOLS, "script.py": script})

    result = run('plugins = ["kit"]\nscript = "script.py"\nbuiltin_tools = []', model="scripted").only

    assert result["status"] == "pass", result


@pytest.mark.parametrize(
    ("files", "named"),
    [({"kit/.mcp.json": '{"gone": {"command": "false"}}'}, "plugin:kit:gone"), ({"kit/hooks/hooks.json": "{"}, "kit")],
    ids=["server", "hooks"],
)
def test_a_broken_plugin_stops_the_run_at_the_preflight(repo, run, files, named):
    repo.write(files)

    error = run('plugins = ["kit"]', expect=2).err

    assert "does not load" in error
    assert named in error


def test_a_server_gets_its_values_literally_and_its_death_is_a_crash(repo, provider, run):
    repo.write({"tools.py": TOOLS})
    provider.replies = [("variable", {}), ("die", {})]
    command = json.dumps([*SERVE.split(), "{arm}/tools.py"])

    result = run(f'[arm.mcp.files]\ncommand = {command}\nenv = {{ VALUE = "${{HOME}} $HOME" }}').only

    assert "${HOME} $HOME" in provider.requests[1].results["call_1"]
    assert result["failure"] == "crash"
    assert "mcp__files__die" in result["detail"]


def test_an_alias_is_no_mismatch_and_has_claude_codes_cost(provider, run):
    provider.replies = [("Bash", {"command": "echo new > a.txt"})]

    result = run(model="anthropic/sonnet", options="--gateway off").only

    assert (result["status"], result["model_verified"]) == ("pass", True)
    assert result["models"] == [provider.requests[0].model]
    assert result["models"][0].startswith("claude-sonnet-")
    assert result["cost"] > 0
    assert not result["cost_estimated"]


@pytest.mark.parametrize("gateway", ["on", "off"])
def test_sub_agents_and_rounds_are_counted_once(provider, run, gateway):
    errand = {"description": "Look", "prompt": "Look.", "subagent_type": "Explore", "run_in_background": False}
    provider.replies = [("Agent", errand | {"model": "opus"}), ("Bash", {"command": "grep absent a.txt"})]

    result = run(options=f"--oracle-recoveries 1 --gateway {gateway}").only

    assert (result["failure"], result["models"]) == ("mismatch", ["claude-haiku-4-5"])
    assert result["model_calls"] == provider.answered == 5
    assert result["tokens"] == {"input": 3000, "output": 250, "cache_read": 2000, "cache_write": 0}
    assert result["tool_calls"] == {"Agent": 1, "Bash": 1}
    assert [each["cost"] for each in result["round_details"]] == pytest.approx([4 * HAIKU_CALL, HAIKU_CALL])
    assert (result["cost_estimated"], result["child_calls"]) == ((True, 2) if gateway == "on" else (False, 0))


def test_a_round_that_was_killed_is_estimated_and_can_be_continued(provider, run):
    provider.replies = [("Bash", {"command": "tail -f /dev/null"}), ("Bash", {"command": "echo new > a.txt"})]

    result = run(options="--timeout 20 --oracle-recoveries 1").only

    assert [each["failure"] for each in result["round_details"]] == ["timeout", None]
    assert "Make a.txt say new." in provider.requests[-1].user
    assert result["tokens"]["input"] == 1800
    assert (result["cost"], result["cost_estimated"]) == (pytest.approx(3 * HAIKU_CALL), True)


def test_the_users_login_is_used(repo, provider, run):
    del repo.env["ANTHROPIC_API_KEY"]
    login = {"accessToken": KEY, "refreshToken": "dummy", "expiresAt": 2**42, "scopes": ["user:inference"]}
    logged_out = run(expect=2)
    repo.at(repo.home).write({".claude/.credentials.json": json.dumps({"claudeAiOauth": login})})

    logged_in = run().only

    assert logged_in["failure"] == "mismatch"
    assert "claude auth login" in logged_out.err
    assert provider.answered == 1


def test_the_built_in_script_edits_a_large_crlf_file_under_a_real_models_id(repo, run):
    filler = b"".join(b"line %d\r\n" % number for number in range(30_000))
    repo.task("edit", before=filler + b"old\r\n", after=filler + b"new\r\n")

    result = run(model="scripted/claude-haiku-4-5").only

    assert (result["status"], result["tool_calls"], result["cost"]) == ("pass", {"Read": 2, "Edit": 1}, 0)
