"""The adapter for Claude Code, without the CLI: what it refuses, what it launches and how it reads a stream."""

import pytest

from armrunner.agents.adapters.claude import AGENT
from armrunner.agents.protocol import Context
from armrunner.arms.arm import Arm, Snapshot
from armrunner.errors import UsageError
from armrunner.events import Finished, ModelCall, Problem, ToolCall, Usage, Wait
from armrunner.providers.names import Endpoint, same_model
from armrunner.providers.secrets import MASK
from armrunner.settings.schema import ArmConfig
from armrunner.trial.tally import Tally

HAIKU = "anthropic/claude-haiku-4-5"
SONNET = "anthropic/claude-sonnet-4-5"
SKILL = "---\nname: tidy\ndescription: Tidy.\n---\n"
USAGE = {"input_tokens": 600, "output_tokens": 1}


def arm_in(root, model=HAIKU, **config):
    snapshot = Snapshot(source="working", version="v", tree="t", key="k", likeness="k", root=str(root))
    return Arm(name="mine", agent="claude", model=model, config=ArmConfig(**config), snapshot=snapshot)


def launch(arm, state, endpoint=None, thinking="off"):
    return AGENT.launch(Context(arm, "2.1.0", thinking, state / "workspace", state, endpoint, False, False))


def translate(*records, model=HAIKU, exit_code=0):
    translator = AGENT.translator(arm_in(".", model), "2.1.0")
    events = [event for record in records for event in translator.translate(translator.trim(record))]
    return [*events, *translator.close(exit_code)]


def tally(*records, model=HAIKU):
    total = Tally(arm_in(".", model))
    for event in translate(*records, model=model):
        total.add(event)
    return total


def block(content, message_id="a"):
    message = {"id": message_id, "model": "served", "content": [content], "usage": USAGE}
    return {"type": "assistant", "message": message}


def streamed(*blocks):
    return [
        {"type": "stream_event", "event": {"type": "message_start", "message": {"id": "a", "usage": USAGE}}},
        *map(block, blocks),
        {"type": "stream_event", "event": {"type": "message_delta", "usage": {"output_tokens": 50}}},
    ]


def result(**usage):
    return {"type": "result", "model_usage_since_last_result": {"m": {"inputTokens": 600, "outputTokens": 50} | usage}}


@pytest.mark.parametrize(
    ("files", "settings", "words"),
    [
        ({}, {"model": "openai/gpt-5"}, "cannot reach the provider 'openai'"),
        ({}, {"model": "anthropic/default"}, "leaves the choice"),
        ({}, {"builtin_tools": ["bash"]}, "Did you mean 'Bash'"),
        ({}, {"extensions": ["index.ts"]}, "index.ts under `extensions`"),
        ({"kit/README.md": ""}, {"plugins": ["kit"]}, "no Claude plugin"),
        ({"kit/.mcp.json": "{"}, {"plugins": ["kit"]}, "is not JSON"),
        ({".mcp.json": "{}"}, {"plugins": ["."]}, "has no name"),
        ({"kit/.claude-plugin/plugin.json": '{"mcpServers": "a.mcpb"}'}, {"plugins": ["kit"]}, "bundle a.mcpb"),
        ({"tidy/README.md": ""}, {"skills": ["tidy"]}, "no SKILL.md"),
        ({"a/SKILL.md": SKILL, "b/SKILL.md": SKILL}, {"skills": ["."]}, "two skills called 'tidy'"),
        ({"a/SKILL.md": SKILL}, {"skills": ["a"], "builtin_tools": ["Read"]}, "the Skill tool"),
        ({"a/SKILL.md": SKILL}, {"skills": ["a"], "disabled_tools": ["Skill"]}, "the Skill tool"),
    ],
)
def test_what_cannot_work_is_refused_by_name(repo, files, settings, words):
    repo.write(files)

    with pytest.raises(UsageError, match=words):
        AGENT.check(arm_in(repo.path, **settings), "2.1.0", recovery=False)


@pytest.mark.parametrize("path", [".", "SKILL.md"])
def test_a_skill_goes_by_its_own_name_and_not_by_the_snapshots(repo, tmp_path, path):
    repo.write({"SKILL.md": SKILL})

    launch(arm_in(repo.path, skills=[path]), tmp_path)

    assert {link.name: link.readlink() for link in (tmp_path / "claude/skills").iterdir()} == {"tidy": repo.path}


def test_another_server_gets_its_own_key_alone(tmp_path):
    other = launch(arm_in(tmp_path), tmp_path, Endpoint("http://127.0.0.1:1/v1", ""))

    assert (other.env["ANTHROPIC_API_KEY"], other.env["ANTHROPIC_AUTH_TOKEN"]) == ("none", "")


def test_on_macos_the_advice_is_a_token_that_needs_no_keychain(tmp_path, monkeypatch):
    monkeypatch.setattr("os.environ", {"HOME": str(tmp_path)})
    monkeypatch.setattr("sys.platform", "darwin")

    with pytest.raises(UsageError, match=r"keychain.*claude setup-token"):
        AGENT.credential(arm_in(tmp_path))


@pytest.mark.parametrize(("level", "effort", "budget"), [("off", "low", "0"), ("high", "high", "16384")])
def test_thinking_sets_both_the_effort_and_the_budget(tmp_path, level, effort, budget):
    started = launch(arm_in(tmp_path), tmp_path, Endpoint("http://127.0.0.1:1/v1", ""), level)

    assert started.command[started.command.index("--effort") + 1] == effort
    assert started.env["MAX_THINKING_TOKENS"] == budget


@pytest.mark.parametrize(
    ("requested", "answered", "same"),
    [
        ("anthropic/sonnet", "claude-sonnet-4-5-20250929", True),
        ("anthropic/sonnet[1m]", "claude-sonnet-4-6", True),
        ("anthropic/haiku", "claude-3-5-haiku-20241022", True),
        ("anthropic/claude-opus-4-6[1m]", "claude-opus-4-6", True),
        ("anthropic/sonnet", "claude-haiku-4-5", False),
        ("anthropic/claude-sonnet-4-5", "claude-sonnet-4-6", False),
    ],
)
def test_an_alias_stands_for_its_family_alone(requested, answered, same):
    assert same_model(requested, answered) == same


def test_the_blocks_of_an_answer_are_one_model_call():
    calls = [{"type": "tool_use", "id": name, "name": "Read", "input": {}} for name in "12"]
    records = streamed({"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Reading."}, *calls)

    events = [event for event in translate(*records) if isinstance(event, ModelCall | ToolCall)]

    assert events == [ModelCall("Reading.", "served"), ToolCall("1", "Read", {}), ToolCall("2", "Read", {})]
    assert tally(*records).tokens == Usage(600, 50, 0, 0)


def test_messages_that_share_an_id_are_each_counted():
    total = tally(*streamed({"text": "One."}), *streamed({"text": "Two."}))

    assert (total.model_calls, total.message, total.tokens.input) == (2, "Two.", 1200)


@pytest.mark.parametrize(
    ("model", "ending", "cost", "estimated"),
    [
        (HAIKU, [result(costUSD=0.5)], 0.5, False),
        (HAIKU, [result(costUSD=0.5), {"type": "result"}], 0.5, False),
        (HAIKU, [], 0.00085, True),
        ("anthropic/unheard-of", [result(costUSD=0.5, costBasis="unknown")], None, False),
        ("anthropic/unheard-of", [], None, False),
        ("gateway/claude-haiku-4-5", [result(costUSD=0.5)], None, False),
        ("ollama/qwen3:4b", [result(costUSD=0.5)], 0, False),
    ],
)
def test_claude_codes_cost_counts_only_where_it_is_real(model, ending, cost, estimated):
    total = tally(*streamed({"text": "Done."}), *ending, model=model)

    assert (total.cost, total.cost_estimated, total.tokens) == (cost, estimated, Usage(600, 50, 0, 0))


@pytest.mark.parametrize(
    ("reason", "status", "message", "problem"),
    [
        ("api_error", 429, "Slow down", Problem("provider", "429 Slow down")),
        ("prompt_too_long", 400, "Prompt is too long", Problem("crash", "Prompt is too long")),
        ("api_error", None, "Over the output token maximum", Problem("crash", "Over the output token maximum")),
    ],
)
def test_a_failed_round_is_blamed_by_its_cause(reason, status, message, problem):
    ending = {"type": "result", "is_error": True, "terminal_reason": reason, "api_error_status": status}
    notice = {"type": "assistant", "message": {"model": "<synthetic>", "content": [{"text": message}]}}

    assert translate(notice, ending | {"result": message}) == [problem, Finished()]


def test_only_a_short_retry_is_waited_for():
    retry = {"type": "system", "subtype": "api_retry", "error_status": 429, "error": "rate_limit"}

    assert translate(retry | {"retry_delay_ms": 600}) == [Problem("provider", "429 rate_limit")]
    assert translate(retry | {"retry_delay_ms": 50_000}) == [
        Problem("provider", "429 rate_limit"),
        Wait(50),
        Finished(),
    ]


def test_an_exit_before_the_start_is_not_scored():
    (problem,) = translate({"type": "stderr", "text": "error: unknown option"}, exit_code=1)

    assert problem == Problem("arm-not-loaded", "Claude Code did not start: error: unknown option")


def test_a_status_that_claude_code_excuses_is_still_an_error():
    content = [{"type": "tool_result", "tool_use_id": "1", "is_error": False}]
    grep = {"type": "user", "message": {"content": content}, "tool_use_result": {"returnCodeInterpretation": "None"}}

    assert tally(block({"type": "tool_use", "id": "1", "name": "Bash"}), grep).tool_errors == {"Bash": 1}


@pytest.mark.parametrize("junk", [None, 7, "text", [None, {"type": []}], {"type": {}, "id": [], "content": [{}]}])
def test_wrong_types_count_for_nothing(junk):
    fields = ("message", "event", "tools", "tool_use_result", "tool_result_meta", "model_usage_since_last_result")
    kinds = ("system", "stream_event", "assistant", "user", "result", "stderr", "unheard-of", junk)
    records = [{"type": kind, "subtype": "init"} | dict.fromkeys(fields, junk) for kind in kinds]

    total = tally(*records)

    assert (total.tokens, total.tool_calls, total.problem) == (Usage(), {}, None)


def test_a_slow_tool_is_no_crash():
    content = [{"type": "tool_result", "is_error": True, "content": 'MCP server "a" tool "b" timed out after 1s'}]
    marks = [{"mcp_error_source": "downstream_unreachable"}]

    total = tally({"type": "user", "message": {"content": content}, "tool_result_meta": marks})

    assert (total.tool_errors.total(), total.problem) == (1, None)


def test_a_long_prompt_raises_the_estimated_rate_of_its_output_too():
    start = {"type": "message_start", "message": {"id": "a", "usage": {"input_tokens": 300_000, "output_tokens": 1}}}
    end = {"type": "message_delta", "usage": {"output_tokens": 10_000}}

    killed = tally(*({"type": "stream_event", "event": each} for each in (start, end)), model=SONNET)

    assert killed.cost == pytest.approx((300_000 * 6 + 10_000 * 22.5) / 1e6)


@pytest.mark.parametrize(("command", "expected"), [("ls", {"timeout": "5"}), (MASK, {"command": MASK, "timeout": 5})])
def test_a_calls_arguments_are_as_the_model_sent_them_unless_that_would_unmask_a_secret(command, expected):
    translator = AGENT.translator(arm_in(".", "anthropic/m"), "2.1.0")
    block = {"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": command, "timeout": 5}}
    pieces = ({"type": "content_block_delta", "delta": {"partial_json": piece}} for piece in ('{"timeout"', ': "5"}'))
    for event in ({"type": "content_block_start", "content_block": block | {"input": {}}}, *pieces):
        list(translator.translate({"type": "stream_event", "event": event}))

    *_, call = translator.translate({"type": "assistant", "message": {"id": "m", "content": [block]}})

    assert call.arguments == expected
