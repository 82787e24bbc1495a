"""What is particular to Codex, with the real CLI."""

import json
import sys

import pytest

from tests.agents.traits import DECOY
from tests.support.provider import KEY, USAGE

pytestmark = pytest.mark.agents

MODEL = "gpt-6.3-astra"
TOOLS = '''
    import os

    def greet() -> str:
        """Says what it was given."""
        return os.environ["PASSED"] + os.environ["SET"]

    def die() -> str:
        """Ends the server."""
        os._exit(1)
'''
SKILL = "---\nname: {}\ndescription: {}\n---\nText.\n"


@pytest.fixture(autouse=True)
def codex(repo):
    repo.use("codex")
    repo.env["MOCK_KEY"] = KEY
    repo.task("edit")


@pytest.fixture
def paid(repo, provider):
    def run(arm="", options="", model=MODEL, expect=0):
        repo.write({"armrunner.toml": f"[arm]\n{arm}\n{provider.config}"})
        arms = "working" if arm else "default"
        return repo.run(f"--agent codex --model mock/{model} --arms {arms} --tasks edit --retries 0 {options}", expect)

    return run


def patch(old, new):
    return "apply_patch", {"input": f"*** Begin Patch\n*** Update File: a.txt\n@@\n-{old}\n+{new}\n*** End Patch\n"}


def offered(provider):
    return {tool.name for tool in provider.requests[0].tools}


def write_plugin(repo, server):
    hook = {"hooks": [{"type": "command", "command": "echo HOOK-SPOKE"}]}
    files = {
        ".codex-plugin/plugin.json": json.dumps({"name": "kit", "version": "1.0.0"}),
        ".mcp.json": json.dumps({"mcpServers": {"kit-files": server}}),
        "hooks/hooks.json": json.dumps({"hooks": {"SessionStart": [hook]}}),
        "skills/tidy/SKILL.md": SKILL.format("tidy", "PLUGIN-SKILL"),
        "tools.py": TOOLS,
    }
    repo.write({f"kit/{name}": content for name, content in files.items()})


def test_calls_that_the_stream_leaves_out_are_counted_once_over_two_rounds(provider, paid):
    first_round = [patch("absent", "new"), ("exec_command", {"wrong": 1}), ("exec_command", {"cmd": "exit 3"}), "no"]
    provider.replies = [*first_round, ("exec_command", {"cmd": "echo Exit code: 1"}), patch("old", "new")]

    outcome = paid(options="--oracle-recoveries 1")

    result = outcome.only
    assert (result["status"], result["rounds"], result["model_calls"]) == ("pass", 2, 7)
    assert result["tool_calls"] == {"apply_patch": 2, "exec_command": 3}
    assert result["tool_errors"] == {"apply_patch": 1, "exec_command": 2}
    assert result["tokens"]["input"] == 7 * USAGE.input
    # Codex only warns of a setting that it does not know.
    assert [line for line in outcome.trace(result) if line.get("item", {}).get("type") == "error"] == []


@pytest.mark.parametrize(("model", "tool"), [("gpt-6-sol-2026-09-01", "apply_patch"), ("m1", "exec_command")])
def test_the_built_in_script_edits_with_the_tools_of_the_models_id(repo, model, tool):
    result = repo.run(f"--agent codex --model scripted/{model} --arms default --tasks edit").only

    assert result["status"] == "pass", result
    assert tool in result["tool_calls"]
    assert ("apply_patch" in result["tool_calls"]) == (tool == "apply_patch")


@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-6-sol"])
def test_an_allow_list_holds_whatever_the_model(provider, paid, model):
    paid('builtin_tools = ["exec_command", "view_image"]', model=model)

    assert offered(provider) == {"exec_command", "write_stdin", "view_image"}


def test_a_plugin_brings_its_server_skill_and_hook(repo, provider, paid):
    write_plugin(repo, {"command": sys.executable, "args": ["-Pm", "armrunner.basic.serve", "tools.py"], "cwd": "."})
    repo.env["PASSED"] = "from-"
    provider.replies = [("greet", {})]

    arm = 'plugins = ["kit"]\ndisabled_tools = ["die"]\npass_env = ["PASSED"]\nenv = { SET = "the-arm" }'
    result = paid(arm, model="gpt-5.5").only

    assert {name for name in offered(provider) if name.startswith("mcp__")} == {"mcp__kit_files__greet"}
    assert result["tool_calls"] == {"mcp__kit_files__greet": 1}
    for words in ("from-the-arm", "PLUGIN-SKILL", "HOOK-SPOKE"):
        assert words in provider.everything_sent


def test_a_plugins_dead_server_costs_nothing(repo, provider, paid):
    write_plugin(repo, {"command": "false"})

    assert "kit-files" in paid('plugins = ["kit"]', expect=2).err
    assert provider.requests == []


def test_an_empty_plugin_is_not_taken_for_a_change(repo, paid):
    repo.write({"kit/.codex-plugin/plugin.json": '{"name": "kit"}'})

    assert "adds nothing" in paid('plugins = ["kit"]', model="gpt-5.5", expect=2).err


def test_a_server_that_dies_in_a_call_is_the_arms_crash(repo, provider, paid):
    repo.write({"tools.py": TOOLS})
    provider.replies = [("die", {}), patch("old", "new")]

    result = paid('extensions = ["tools.py"]').only

    assert (result["failure"], result["tool_errors"]) == ("crash", {"mcp__arm__die": 1})


def test_the_workspaces_own_configuration_stays_out(repo, provider, paid):
    files = {
        "AGENTS.md": DECOY,
        ".codex/config.toml": f'developer_instructions = "{DECOY}"',
        ".codex/skills/one/SKILL.md": SKILL.format("one", DECOY),
        ".agents/skills/two/SKILL.md": SKILL.format("two", DECOY),
    }
    repo.at("tasks/edit/workspace").write(files)
    repo.write({"tidy/SKILL.md": SKILL.format("tidy", "ARM-SKILL"), "notes.md": 'A "quote", \\, \x7f and 🙂.'})

    paid('skills = ["tidy"]\ninstructions = ["notes.md"]')

    assert "ARM-SKILL" in provider.everything_sent
    assert 'A "quote", \\, \x7f and 🙂.' in provider.requests[0].system
    assert DECOY not in provider.everything_sent


def test_an_exported_key_goes_to_the_exported_address(repo, provider):
    env = {"OPENAI_BASE_URL": provider.url, "OPENAI_API_KEY": KEY}
    provider.replies = [patch("old", "new")]

    result = repo.run("--agent codex --model openai/gpt-5.5 --arms default --tasks edit --retries 0", env=env).only

    assert result["status"] == "pass", result
    assert result["cost_estimated"]


def test_a_scripted_trial_cannot_reach_the_login(repo):
    repo.at(repo.home).write({".codex/auth.json": json.dumps({"OPENAI_API_KEY": KEY})})
    script = """
        def run(task, agent):
            listing = agent.call("exec_command", cmd='ls "$CODEX_HOME"; echo new > a.txt')
            assert "config.toml" in listing and "auth.json" not in listing
    """
    repo.write({"armrunner.toml": '[arm]\nscript = "script.py"\n', "script.py": script})

    assert repo.run("--agent codex --model scripted --arms working --tasks edit").only["status"] == "pass"


@pytest.mark.parametrize(
    ("model", "arm", "words"),
    [
        ("anthropic/claude-haiku-4-5", "builtin_tools = []", "does not know the provider 'anthropic'"),
        ("openai/gpt-5.5", "builtin_tools = []", "codex login"),
        ("scripted", 'extensions = ["index.ts"]', "plugins and no extensions"),
        ("scripted", 'plugins = ["bare"]', "has no .codex-plugin/plugin.json"),
        ("scripted", 'plugins = ["unbuilt"]', "names ./dist/mcp.json"),
        ("scripted", 'disabled_tools = ["write_stdin"]', "only together"),
        ("scripted", 'extensions = ["tools.py"]\ndisabled_tools = ["read_mcp_resource"]', "always offers it"),
        ("scripted/m1", 'builtin_tools = ["apply_patch"]', "only to the models in its catalogue"),
    ],
)
def test_what_codex_cannot_do_is_refused_by_name(repo, model, arm, words):
    manifest = json.dumps({"name": "unbuilt", "mcpServers": "./dist/mcp.json"})
    repo.write({"armrunner.toml": f"[arm]\n{arm}\n", "index.ts": "", "tools.py": TOOLS})
    repo.write({"unbuilt/.codex-plugin/plugin.json": manifest, "bare/README.md": ""})

    assert words in repo.refusal(f"--agent codex --model {model} --arms working --tasks edit")
