"""What is particular to Gemini CLI."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from armrunner.agents.adapters.gemini import AGENT
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError
from armrunner.events import Finished, ModelCall, Problem, Spend, Usage
from armrunner.settings.schema import ArmConfig
from armrunner.store.trace_reader import read_events
from armrunner.trial.tally import Tally
from tests.agents.traits import DECOY
from tests.support.provider import KEY

ARM = Arm(name="default", agent="gemini", model="google/gemini-2.5-pro")
SERVE = ["-P", "-m", "armrunner.basic.serve"]
TOOLS = '''
    import os
    import sys
    from pathlib import Path

    def put(text: str) -> str:
        """Write a.txt."""
        Path("a.txt").write_text(text)
        return "written"

    def variables() -> str:
        """Talk more than a pipe holds, and tell two variables."""
        print("chatter\\n" * 50_000, file=sys.stderr)
        return os.environ["LITERAL"] + " " + os.environ["MY_TOKEN"]

    def die() -> str:
        """End the server."""
        os._exit(1)
'''


def manifest(**keys):
    return json.dumps({"name": "mine", "version": "1.0.0"} | keys)


@pytest.fixture
def gemini(repo, provider):
    repo.use("gemini")
    repo.env["MOCK_KEY"] = KEY
    repo.task("edit")

    def run(config="", model="mock/m1", expect=0):
        repo.write({"armrunner.toml": config + "\n" + provider.config})
        arm = "working" if config else "default"
        return repo.run(f"--agent gemini --model {model} --arms {arm} --tasks edit --retries 0", expect)

    return run


@pytest.mark.agents
def test_an_extension_brings_its_server_and_a_script_calls_its_tools(repo, gemini):
    server = {"command": "python3", "args": [*SERVE, "${extensionPath}/tools.py"]}
    script = """
        def run(task, agent):
            assert sorted(agent.tools) == ["put", "variables"], agent.tools
            agent.call("put", text="new\\n")
    """
    repo.write({"gemini-extension.json": manifest(mcpServers={"my-files": server}), "tools.py": TOOLS, "s.py": script})
    config = '[arm]\nextensions = ["."]\nscript = "s.py"\nbuiltin_tools = []\ndisabled_tools = ["die"]'

    result = gemini(config, model="scripted/gemini-3.1-pro-preview").only

    assert result["status"] == "pass", result
    assert result["tool_calls"] == {"mcp_my-files_put": 1}


@pytest.mark.agents
@pytest.mark.parametrize(
    ("keys", "named"), [({"mcpServers": {"unbuilt": {"command": "false"}}}, "unbuilt"), ({"name": "a b"}, '"a b"')]
)
def test_a_broken_extension_costs_no_request(repo, provider, gemini, keys, named):
    repo.write({"gemini-extension.json": manifest(**keys)})

    error = gemini('[arm]\nextensions = ["."]', expect=2).err

    assert "does not load" in error
    assert named in error
    assert provider.requests == []


@pytest.mark.agents
def test_a_server_gets_its_variables_as_written_and_its_death_is_a_crash(repo, provider, gemini):
    repo.write({"tools.py": TOOLS, "ext/gemini-extension.json": manifest(), "ext/GEMINI.md": "EXTENSION-CONTEXT"})
    repo.env["MY_TOKEN"] = "passed"
    provider.replies = [("variables", {}), ("die", {})]

    result = gemini(
        '[arm]\nextensions = ["ext"]\npass_env = ["MY_TOKEN"]\n[arm.mcp.files]\nenv = { LITERAL = "$HOME\'s" }\n'
        f"command = {json.dumps(['python3', *SERVE, '{arm}/tools.py'])}"
    ).only

    assert "EXTENSION-CONTEXT" in provider.everything_sent
    assert "$HOME's passed" in provider.requests[-1].results["call_1"]
    assert result["failure"] == "crash"
    assert "mcp_files_die" in result["detail"]


@pytest.mark.agents
def test_what_the_stream_leaves_out_is_counted_even_if_the_cli_is_killed(provider, gemini):
    provider.replies = [
        ("run_shell_command", {"command": "echo words; exit 3"}),
        ("run_shell_command", {"command": "echo Exit Code: 3"}),
        ("invoke_agent", {"agent_name": "generalist", "prompt": "Look."}),
        ("read_file", {"file_path": "missing.txt"}),
        ("complete_task", {"result": {"response": "Nothing."}}),
        ("run_shell_command", {"command": "kill -9 $PPID"}),
    ]

    outcome = gemini()

    result, again = outcome.only, Tally(ARM)
    assert result["failure"] == "crash"
    assert result["tool_calls"] == {"run_shell_command": 3, "invoke_agent": 1, "read_file": 1, "complete_task": 1}
    assert result["tool_errors"] == {"run_shell_command": 1, "read_file": 1}
    assert result["tokens"] == {"input": 3600, "output": 300, "cache_read": 2400, "cache_write": 0}
    for _, event, _ in read_events(outcome.folder / result["trace"], ARM, ""):
        again.add(event)
    assert (again.tool_errors, again.tokens.input) == (result["tool_errors"], 3600)


@pytest.mark.agents
def test_a_saved_key_is_used_and_no_other_variable_from_a_file(repo, provider, gemini, tmp_path):
    (system := tmp_path / "system.md").write_text(DECOY)
    planted = f"GEMINI_SYSTEM_MD={system}\n"
    saved = f'export GEMINI_API_KEY="{KEY}"\nGOOGLE_GEMINI_BASE_URL=http://{provider.host} # mine\n{planted}'
    repo.at(repo.home).write({".gemini/.env": saved})
    repo.at(tmp_path / "temp").write({".env": planted, ".gemini/.env": planted})
    repo.env["TMPDIR"] = str(tmp_path / "temp")

    result = gemini(model="google/gemini-2.5-pro").only

    assert (result["failure"], result["models"], result["model_verified"]) == ("mismatch", ["gemini-2.5-pro"], True)
    assert result["cost_estimated"]
    assert DECOY not in provider.everything_sent


@pytest.mark.agents
def test_no_login_is_refused(gemini):
    assert "GEMINI_API_KEY" in gemini(model="google/gemini-2.5-pro", expect=2).err


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Prepares a launch for a user who has signed in, and returns the CLI's folder."""
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})
    (tmp_path / ".gemini").mkdir()
    (tmp_path / ".gemini/oauth_creds.json").write_text('{"access_token": "dummy"}')

    def prepare(model=ARM.model, thinking="off", endpoint=None):
        arm = Arm(name="default", agent="gemini", model=model)
        context = Context(arm, "", thinking, tmp_path, tmp_path / "state", endpoint, bool(endpoint), resume=False)
        AGENT.launch(replace(context, credential=AGENT.credential(arm)))
        return tmp_path / "state/home/.gemini"

    return prepare


def settings_in(folder):
    return json.loads((folder / "settings.json").read_text())


def test_a_sign_in_is_used_where_the_user_has_chosen_nothing(launch):
    folder = launch()

    assert settings_in(folder)["security"]["auth"]["selectedType"] == "oauth-personal"


def test_a_saved_variable_may_hold_spaces(launch):
    (Path.home() / ".gemini/.env").write_text('export GEMINI_CLI_CUSTOM_HEADERS="X-Team: a b" # why\n')

    assert AGENT.credential(ARM).env == {"GEMINI_CLI_CUSTOM_HEADERS": "X-Team: a b"}


def test_the_users_choice_of_login_holds(launch):
    settings = json.dumps({"security": {"auth": {"selectedType": "vertex-ai"}}})
    (Path.home() / ".gemini/settings.json").write_text(f'// "selectedType": "old"\n{settings}')

    assert settings_in(launch())["security"]["auth"]["selectedType"] == "vertex-ai"


@pytest.mark.parametrize(
    ("model", "level", "sent"),
    [
        ("gemini-2.5-flash", "off", {"thinkingBudget": 0, "includeThoughts": False}),
        ("gemini-2.5-pro", "off", {"thinkingBudget": 128, "includeThoughts": True}),
        ("gemini-3.1-pro-preview", "off", {"thinkingLevel": "LOW"}),
        ("gemini-3.8-flash", "medium", {"thinkingLevel": "MEDIUM"}),
    ],
)
def test_thinking_is_spelt_as_the_model_takes_it(launch, model, level, sent):
    (override,) = settings_in(launch(f"google/{model}", level))["modelConfigs"]["customOverrides"]

    assert override["modelConfig"]["generateContentConfig"]["thinkingConfig"] == sent


@pytest.mark.parametrize(
    ("model", "config", "content", "words"),
    [
        ("openai/gpt-5", {}, "", "cannot reach the provider 'openai'"),
        ("google/auto", {}, "", "would choose the model"),
        (ARM.model, {"plugins": ["p"]}, "", "no plugins"),
        (ARM.model, {"builtin_tools": ["bash"]}, "", "no built-in tool 'bash'"),
        (ARM.model, {"extensions": ["."]}, "{", "a name and a version"),
        (ARM.model, {"extensions": ["."]}, manifest(contextFileName="gone.md"), "has no gone.md"),
    ],
)
def test_what_it_cannot_do_is_refused(tmp_path, monkeypatch, model, config, content, words):
    monkeypatch.chdir(tmp_path)
    Path("gemini-extension.json").write_text(content)

    with pytest.raises(UsageError, match=words):
        AGENT.check(Arm(name="a", agent="gemini", model=model, config=ArmConfig(**config)), "", recovery=False)


def translated(*records, code=0):
    translator = AGENT.translator(ARM, "")
    events = [event for record in ({"type": "init"}, *records) for event in translator.translate(record)]
    return [*events, *translator.close(code)]


def said(words):
    return {"type": "message", "role": "assistant", "content": words, "delta": True}


def test_thinking_is_output_and_an_errand_is_paid_for_without_being_another_model():
    models = {"asked": {"total_tokens": 0}, "served": {"total_tokens": 1050}, "helper": {"total_tokens": 110}}
    stats = {"input_tokens": 1100, "cached": 400, "output_tokens": 40, "total_tokens": 1160, "models": models}
    tokens = {"input": 1000, "cached": 400, "output": 30, "thoughts": 20, "total": 1050}
    result = {"type": "result", "status": "success", "stats": stats}

    events = translated(said("Do"), said("ne."), result, {"type": "saved_answer", "tokens": tokens})

    spent = [Spend(Usage(600, 50, 400, 0)), Spend(Usage(100, 10, 0, 0))]
    assert events == [Finished(), ModelCall("Done.", "served"), *spent, Finished()]


def test_a_followed_conversation_gives_each_step_once_and_as_soon_as_it_is_whole():
    translator, tokens = AGENT.translator(ARM, ""), {"input": 1000, "total": 1050}
    saved = {"type": "saved_answer", "id": "a", "tokens": tokens}
    stream = [
        {"type": "tool_use", "tool_id": "1", "tool_name": "read_file"},
        saved,
        {"type": "tool_result", "tool_id": "1"},
        saved | {"calls": [{"id": "1", "output": "text"}]},
    ]

    events = [[type(event).__name__ for event in translator.translate(record)] for record in stream]

    assert events == [[], ["ModelCall", "ToolCall"], [], ["ToolResult"]]
    assert list(translator.close(None)) == [Spend(Usage(1000, 50, 0, 0))]


def test_errands_and_sub_agents_are_priced_at_their_own_models():
    def used(prompt, output):
        return {"input_tokens": prompt, "total_tokens": prompt + output}

    def saved(model, **more):
        return {"type": "saved_answer", "model": model, "tokens": {"input": 1000, "total": 1100}} | more

    own = "gemini-3.1-pro-preview"
    models = dict.fromkeys((own, "gemini-3.1-flash-lite", "gemini-3.5-flash-lite"), used(1000, 100))
    result = {"type": "result", "status": "success", "stats": used(3000, 300) | {"models": models}}
    tally = Tally(Arm(name="default", agent="gemini", model=f"google/{own}"))

    for event in translated(said("Done."), result, saved(own), saved("gemini-3.1-flash-lite", subagent=True)):
        tally.add(event)

    assert tally.tokens == Usage(3000, 300, 0, 0)
    assert tally.cost == pytest.approx((1000 * (2 + 0.25 + 0.3) + 100 * (12 + 1.5 + 2.5)) / 1e6)


def test_what_googles_own_tools_fetched_is_input():
    tokens = {"input": 1000, "output": 30, "thoughts": 20, "tool": 5000, "total": 6050}

    assert Spend(Usage(6000, 50, 0, 0)) in translated({"type": "saved_answer", "tokens": tokens})


@pytest.mark.parametrize(
    ("kind", "message", "code", "expected"),
    [
        ("Error", "Slow down.", 173, [Problem("provider", "429 Slow down.")]),
        ("Error", "Over the context window.", 144, [Problem("crash", "400 Over the context window.", True)]),
        ("FatalTurnLimitedError", "Too many turns.", 53, [Problem("crash", "Too many turns.")]),
        ("FatalCancellationError", "Cancelled.", None, []),
    ],
)
def test_an_ending_is_blamed(kind, message, code, expected):
    result = {"type": "result", "status": "error", "error": {"type": kind, "message": message}}

    assert translated(result, code=code) == expected


def test_an_empty_reply_is_the_providers_although_the_exit_status_is_0():
    complaint = {"type": "error", "severity": "error", "message": "An empty response."}

    assert translated(complaint, {"type": "result", "status": "error"}) == [Problem("provider", "An empty response.")]


@pytest.mark.parametrize("odd", [None, -1, "x", [[]], {"models": [], "cached": {}}, [{"id": {}}]])
def test_fields_of_the_wrong_type_leave_the_tokens_unknown(odd):
    kinds = ("message", "tool_use", "tool_result", "error", "result", "saved_answer", "stderr", "new", odd)
    fields = dict.fromkeys(("content", "tool_id", "tool_name", "error", "stats", "tokens", "calls", "text"), odd)

    events = translated(*({"type": kind, "role": "assistant"} | fields for kind in kinds))

    assert [event for event in events if isinstance(event, Spend)] == [Spend()]
