"""What is particular to OpenCode. The conformance suite has the rest."""

import json

import pytest

from armrunner.agents.adapters.opencode import AGENT
from armrunner.agents.adapters.opencode.events import OpenCodeTranslator
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm
from armrunner.events import Finished, ModelCall, Problem, Spend, ToolCall, ToolResult, Usage
from armrunner.providers.names import Endpoint
from tests.support.provider import KEY

PLUGIN = """
    import { writeFileSync } from "node:fs";
    const put = { description: "ARM-TOOL", args: {}, execute: async () => (writeFileSync("a.txt", "new\\n"), "done") };
    export default async () => ({ tool: { write: put, spare: put } });
"""
TOOLS = '''
    import os

    def tell() -> str:
        """Tells three variables."""
        return " ".join(os.environ[name] for name in "ABC")
'''
MORTAL = '''
    import os

    def die() -> str:
        """Ends the server."""
        os._exit(1)
'''


@pytest.fixture
def run(repo, provider):
    repo.use("opencode")
    repo.env["MOCK_KEY"] = KEY
    repo.task("edit")

    def run(options="", arm="", expect=0):
        defaults = 'agent = "opencode"\nmodel = "mock/m1"\narms = "working"\ntasks = "edit"\nretries = 0'
        repo.write({"armrunner.toml": f"{defaults}\n[arm]\n{arm}\n{provider.config}"})
        return repo.run(options, expect)

    return run


@pytest.mark.agents
def test_a_plugins_tool_outlives_the_built_in_one_that_it_replaces(repo, provider, run):
    repo.write({"plugin/package.json": '{"main": "dist/main.js"}', "plugin/dist/main.js": PLUGIN})
    provider.replies = [("write", {})]

    result = run("--thinking high", 'plugins = ["plugin"]\nbuiltin_tools = ["edit"]').only

    assert result["status"] == "pass", result
    tools = {tool.name: tool.description for tool in provider.requests[0].tools}
    assert (set(tools), tools["write"]) == ({"edit", "write", "spare"}, "ARM-TOOL")


@pytest.mark.agents
@pytest.mark.parametrize(
    "source", ['import "./missing.js";', 'export default async () => { throw new Error("missing"); };']
)
def test_a_broken_plugin_stops_the_run(repo, run, source):
    repo.write({"plugin.js": source})

    message = run(arm='plugins = ["plugin.js"]\nhooks_only = true', expect=2).err

    assert "plugin.js" in message
    assert "missing" in message


@pytest.mark.agents
def test_an_unbuilt_plugin_and_an_unknown_provider_are_refused(repo, run):
    repo.write({"package.json": '{"exports": {"./server": {"import": "./dist/index.js"}}}'})

    assert "has no dist/index.js" in run(arm='plugins = ["."]', expect=2).err
    assert "does not know the provider 'antropic'" in run("--model antropic/m1", expect=2).err


@pytest.mark.agents
def test_a_server_gets_its_values_literally_a_sub_agent_is_counted_and_a_servers_death_is_a_crash(repo, provider, run):
    repo.write({"tools.py": TOOLS, "mortal.py": MORTAL})
    command = ["env", "A={env:HOME}", "python3", "-P", "-m", "armrunner.basic.serve", "{arm}/tools.py"]
    server = f'mcp.files = {{ command = {json.dumps(command)}, env = {{ B = "HOME", C = "{{env:HOME}}" }} }}'
    errand = {"description": "Errand", "prompt": "Fail.", "subagent_type": "general"}
    provider.replies = [("tell", {}), ("task", errand), ("bash", {"command": "exit 3"}), "failed", ("die", {})]

    result = run(arm=f'extensions = ["mortal.py"]\n{server}').only

    assert list(provider.requests[1].results.values()) == ["{env:HOME} HOME {env:HOME}"]
    assert (result["failure"], result["detail"]) == ("crash", "The MCP server 'arm' died.")
    assert result["tool_calls"] == {"files_tell": 1, "task": 1, "bash": 1, "arm_die": 1}
    assert result["tool_errors"] == {"bash": 1, "arm_die": 1}
    assert (result["model_calls"], result["tokens"]["input"]) == (provider.answered, 600 * provider.answered)


@pytest.mark.agents
def test_openais_models_edit_with_patches(run):
    result = run("--model scripted/gpt-5.5 --arms shell-lean").only

    assert (result["status"], result["tool_calls"]) == ("pass", {"read": 1, "apply_patch": 1})


@pytest.mark.agents
def test_the_users_login_serves_a_provider_of_the_catalogue(repo, provider, run):
    login = {"anthropic": {"type": "api", "key": KEY}}
    repo.at(repo.home).write({".local/share/opencode/auth.json": json.dumps(login)})
    repo.env["ANTHROPIC_BASE_URL"] = provider.url

    result = run("--model anthropic/claude-haiku-4-5 --arms default").only

    assert (result["failure"], provider.answered) == ("mismatch", 1)
    assert (result["cost"], result["gateway"]) == (pytest.approx(0.00089), True)


def test_an_endpoints_key_stays_out_of_the_configuration(tmp_path):
    arm, state = Arm(name="a", agent="opencode", model="p/m1"), tmp_path / "state"

    AGENT.launch(Context(arm, "1", "off", tmp_path, state, Endpoint("http://127.0.0.1/v1", KEY), False, resume=False))

    assert KEY not in (state / "home/.config/opencode/opencode.json").read_text()


def translated(*records, exit_code=0):
    translator = OpenCodeTranslator("p/m1")
    return [*(event for record in records for event in translator.translate(record)), *translator.close(exit_code)]


def tool(kind="tool_use", name="bash", **state):
    return {"type": kind, "part": {"id": "p1", "messageID": "m1", "callID": "c1", "tool": name, "state": state}}


def test_a_step_is_one_answer_and_its_reasoning_is_output():
    tokens = {"input": 600, "output": 30, "reasoning": 20, "cache": {"read": 400, "write": 0}}

    events = translated(
        {"type": "text", "part": {"messageID": "m1", "text": "Looking."}},
        tool("probe.tool_start"),
        tool(status="completed", input={}, output="ok", metadata={"exit": 0}),
        {"type": "step_finish", "part": {"messageID": "m1", "tokens": tokens, "cost": 0}},
    )

    assert events == [
        ModelCall("Looking.", "p/m1", verified=False),
        ToolCall("c1", "bash", {}),
        ToolResult("c1", False, "ok"),
        Spend(Usage(600, 50, 400, 0), None),
        Finished(),
    ]


def test_a_call_that_never_ends_is_counted():
    assert translated(tool("probe.tool_start"), exit_code=None)[1:] == [ToolCall("c1", "bash")]


def test_a_call_to_an_unknown_tool_is_an_error_under_its_own_name():
    _, call, result, _ = translated(tool(name="invalid", status="completed", input={"tool": "nope"}))

    assert (call.name, result.error) == ("nope", True)


@pytest.mark.parametrize(
    ("name", "data", "problem"),
    [
        ("APIError", {"statusCode": 401, "message": "No."}, Problem("provider", "401 No.")),
        ("ContextOverflowError", {"message": "Too much."}, Problem("crash", "Too much.")),
    ],
)
def test_errors_are_blamed(name, data, problem):
    assert translated({"type": "error", "error": {"name": name, "data": data}}, exit_code=1) == [problem]


@pytest.mark.parametrize("junk", [None, 7, "x", [[]], {"state": [], "tokens": "x", "id": {}, "data": 1}])
def test_fields_of_the_wrong_type_are_unknown(junk):
    kinds = ["text", "tool_use", "step_finish", "error", "probe.tool_start", "probe.problem", "stderr", "new", junk]

    events = translated(*({"type": kind, "part": junk, "error": junk, "text": junk} for kind in kinds))

    assert [event for event in events if isinstance(event, Spend)] == [Spend()]
