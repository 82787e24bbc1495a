"""What is particular to Copilot CLI. The conformance suite has the rest."""

import json

import pytest

from armrunner.agents.adapters.copilot import AGENT
from armrunner.agents.adapters.copilot.events import CopilotTranslator
from armrunner.arms.arm import Arm
from armrunner.events import Finished, Problem, Spend, Usage
from tests.support.provider import KEY

TOOLS = '''
    import os

    def die() -> str:
        """Ends the server."""
        os._exit(1)

    def spare() -> str:
        """Never called."""
        return ""
'''
TELLER = '''
    import os

    def tell() -> str:
        """Tells three variables."""
        return " ".join(os.environ[name] for name in "ABC")
'''
SERVER = {"command": "python3", "args": ["-P", "-m", "armrunner.basic.serve", "${PLUGIN_ROOT}/tools.py"]}
EXTENSION = """
    import { joinSession } from "@github/copilot-sdk/extension";
    const parameters = { type: "object", properties: {} };
    await joinSession({ tools: [{ name: "greet", description: "Greets.", parameters, handler: () => "hello" }] });
"""


@pytest.fixture
def run(repo, provider):
    repo.use("copilot")
    repo.env["MOCK_KEY"] = KEY
    repo.task("edit")

    def run(options="", arm="", expect=0):
        defaults = 'agent = "copilot"\nmodel = "mock/m1"\narms = "working"\ntasks = "edit"\nretries = 0'
        repo.write({"armrunner.toml": f"{defaults}\n[arm]\n{arm}\n{provider.config}"})
        return repo.run(options, expect)

    return run


@pytest.mark.agents
def test_a_plugin_loads_and_its_server_dying_is_a_crash(repo, provider, run):
    repo.at("kit").write(
        {
            "plugin.json": '{"name": "kit"}',
            ".mcp.json": json.dumps({"mcpServers": {"files": SERVER}}),
            "tools.py": TOOLS,
            "skills/tidy/SKILL.md": "---\nname: tidy\ndescription: ARM-SKILL\n---\nTidy up.\n",
        }
    )
    provider.replies = [("die", {})]

    result = run(arm='plugins = ["kit"]\ndisabled_tools = ["spare"]').only

    assert (result["failure"], result["tool_errors"]) == ("crash", {"files-die": 1})
    assert "ARM-SKILL" in provider.requests[0].system
    assert "files-spare" not in [tool.name for tool in provider.requests[0].tools]


@pytest.mark.agents
def test_a_server_gets_its_values_literally_an_extension_is_used_and_a_sub_agent_is_counted(repo, provider, run):
    repo.write({"greeter/extension.mjs": EXTENSION, "teller.py": TELLER})
    command = ["env", "A=$HOME", "python3", "-P", "-m", "armrunner.basic.serve", "{arm}/teller.py"]
    server = f'mcp.files = {{ command = {json.dumps(command)}, env = {{ B = "HOME", C = "$HOME" }} }}'
    errand = {"agent_type": "general-purpose", "name": "errand", "description": "Errand", "prompt": "Fail."}
    shell = {"command": "exit 3", "description": "Fail"}
    provider.replies = [("tell", {}), ("greet", {}), ("task", errand | {"mode": "sync"}), ("bash", shell), "failed"]

    result = run("--thinking high", f'extensions = ["greeter"]\nbuiltin_tools = ["task", "bash"]\n{server}').only

    assert list(provider.requests[1].results.values()) == ["$HOME HOME $HOME"]
    assert result["tool_calls"] == {"files-tell": 1, "greet": 1, "task": 1, "bash": 1}
    assert result["tool_errors"] == {"bash": 1}
    assert (result["model_calls"], result["tokens"]["input"]) == (6, 3600)


@pytest.mark.agents
def test_what_cannot_load_stops_the_run(repo, run):
    repo.write({"broken.mjs": "throw new Error();", "kit/plugin.json": "{", "index.ts": ""})

    assert "The extension 'broken' did not start" in run(arm='extensions = ["broken.mjs"]', expect=2).err
    assert "not valid JSON" in run(arm='plugins = ["kit"]', expect=2).err
    assert "loads only a JavaScript file" in run(arm='extensions = ["index.ts"]', expect=2).err
    assert "does not know the provider 'google'" in run("--model google/m1", expect=2).err
    assert "ANTHROPIC_API_KEY is not set" in run("--model anthropic/m1", expect=2).err


@pytest.mark.agents
def test_the_script_fills_an_empty_file_that_create_declines(run):
    assert run("--model scripted --arms default --tasks empty-file").only["status"] == "pass"


@pytest.mark.agents
def test_openais_models_edit_with_patches(run):
    result = run("--model scripted/gpt-5.5 --arms shell-lean").only

    assert (result["status"], result["tool_calls"]) == ("pass", {"view": 1, "apply_patch": 1})


@pytest.mark.agents
def test_a_providers_own_key_needs_no_login(repo, provider, run):
    repo.env |= {"ANTHROPIC_BASE_URL": f"http://{provider.host}", "ANTHROPIC_API_KEY": KEY}

    result = run("--model anthropic/claude-haiku-4-5 --arms default").only

    assert result["tokens"] == {"input": 600, "output": 50, "cache_read": 400, "cache_write": 0}
    assert result["cost_estimated"]


def test_of_the_users_configuration_only_the_login_is_taken(tmp_path, monkeypatch):
    account = {"host": "https://github.example", "login": "me"}
    config = {
        "lastLoggedInUser": account,
        "copilotTokens": {"https://github.example:me": KEY},
        "installedPlugins": [{"name": "planted"}],
    }
    (tmp_path / ".copilot").mkdir()
    (tmp_path / ".copilot/config.json").write_text(f"// Managed automatically.\n{json.dumps(config)}")
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})

    credential = AGENT.credential(Arm(name="a", agent="copilot", model="github-copilot/m1"))

    assert credential.env == {"COPILOT_GITHUB_TOKEN": KEY, "COPILOT_GH_HOST": "github.example"}
    assert credential.files == {}


def translated(*records, retries=0, exit_code=0):
    translator = CopilotTranslator("p/m1", retries=retries)
    return [*(event for record in records for event in translator.translate(record)), *translator.close(exit_code)]


def failure(status):
    return {"type": "model.call_failure", "data": {"statusCode": status, "errorMessage": "No."}}


def test_a_usage_record_counts_once_and_without_its_cache():
    usage = {"inputTokens": 1000, "outputTokens": 50, "cacheReadTokens": 400, "cacheWriteTokens": 100, "cost": 1}
    record = {"type": "session.usage_record", "id": "1", "data": {"usage": usage}}

    assert translated(record, record) == [Spend(Usage(500, 50, 400, 100), None)]


@pytest.mark.parametrize(("kind", "model"), [("conversation-agent", None), ("anything-else", "p/small")])
def test_an_errand_is_priced_at_its_own_model(kind, model):
    usage = {"inputTokens": 1000, "outputTokens": 50, "model": "small", "interactionType": kind}

    assert translated({"type": "session.usage_record", "data": {"usage": usage}}) == [
        Spend(Usage(1000, 50), None, model)
    ]


def test_the_runner_is_told_to_end_the_retries():
    refused = Problem("provider", "429 No.")

    assert translated(failure(429), failure(429)) == [refused, Finished()]
    assert translated(failure(429), failure(429), retries=1) == [refused, refused, Finished()]
    assert translated(failure(400)) == []


def test_a_missing_login_is_no_fault_of_the_arm():
    message = "Error: No authentication information found."

    assert translated({"type": "stderr", "text": message}, exit_code=1) == [Problem("provider", message)]


@pytest.mark.parametrize("junk", [None, 7, "x", [[]], {"usage": [], "servers": 1, "error": "x", "statusCode": {}}])
def test_fields_of_the_wrong_type_are_unknown(junk):
    kinds = ["session.usage_record", "session.mcp_servers_loaded", "session.error", "model.call_failure", "result"]
    kinds += ["assistant.message", "tool.execution_start", "tool.execution_complete", "stderr", "new", junk]

    events = translated(*({"type": kind, "data": junk, "id": junk} for kind in kinds))

    assert [event for event in events if isinstance(event, Spend)] == [Spend()]
