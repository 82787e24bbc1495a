"""Reading Codex's stream and session files, from records written here."""

import json

import pytest

from armrunner.agents.adapters.codex.events import CodexTranslator
from armrunner.agents.adapters.codex.rollouts import Follower, unread
from armrunner.events import Finished, ModelCall, Problem, Spend, ToolCall, ToolResult, Usage

DONE = {"type": "turn.completed", "usage": {"input_tokens": 99_999, "output_tokens": 999}}
TOKENS = {"input_tokens": 1000, "cached_input_tokens": 400, "cache_write_input_tokens": 100, "output_tokens": 50}
USAGE = ("token_usage_record", {"usage": TOKENS})
CALL = ("response_item", {"type": "function_call", "call_id": "1", "name": "exec_command", "arguments": "{}"})


def said(words):
    return "response_item", {"type": "message", "role": "assistant", "content": [{"text": words}]}


def output(words):
    return "response_item", {"type": "function_call_output", "call_id": "1", "output": words}


@pytest.fixture
def session(tmp_path):
    """Writes a thread's file, as it stands."""

    def write(name, lines, **header):
        path = tmp_path / f"codex/sessions/2026/01/01/rollout-{name}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        numbered = enumerate([("session_meta", header), *lines])
        path.write_text("".join(json.dumps({"ordinal": n, "type": t, "payload": p}) + "\n" for n, (t, p) in numbered))
        return path

    return write


@pytest.fixture
def events(tmp_path):
    def of_a_round(*stream, kind=object, exit_code=0):
        translator = CodexTranslator("openai/gpt-5.5")
        found = [event for record in (*stream, *unread(tmp_path / "codex")) for event in translator.translate(record)]
        return [event for event in (*found, *translator.close(exit_code)) if isinstance(event, kind)]

    return of_a_round


def test_an_answer_comes_before_its_calls_and_its_buckets_are_disjoint(session, events):
    session("a", [said("Looking."), CALL, USAGE, output("fine")])

    assert events(DONE)[1:] == [
        ModelCall("Looking.", "openai/gpt-5.5", verified=False),
        Spend(Usage(input=500, output=50, cache_read=400, cache_write=100)),
        ToolCall("1", "exec_command", {}),
        ToolResult("1", False, "fine"),
        Finished(),
    ]


def test_a_sub_agent_counts_without_what_it_inherited_and_never_has_the_last_word(session, events):
    session("a", [CALL, USAGE, output("spawned"), said("parent"), USAGE])
    session(
        "b", [CALL, output("spawned"), said("child"), USAGE], parent_thread_id="a", subagent_history_start_ordinal=3
    )

    found = events(DONE)

    assert [event.text for event in found if isinstance(event, ModelCall)] == ["child", "", "parent"]
    assert [sum(isinstance(event, kind) for event in found) for kind in (Spend, ToolCall)] == [3, 1]


def test_nor_has_a_sub_agent_that_was_cut_off(session, events):
    session("a", [said("parent"), USAGE], id="a")
    session("b", [said("child")], id="b", parent_thread_id="a")

    assert [event.text for event in events(DONE, kind=ModelCall)] == ["child", "parent"]


def test_a_running_round_is_followed_one_look_late_and_nothing_comes_twice(session, tmp_path):
    follow = Follower(tmp_path / "codex")
    whole = session("a", [CALL, USAGE, output("fine")]).read_bytes()
    path = session("a", [])

    path.write_bytes(whole[:-5])
    first, second, third = (len(list(follow())) for _ in range(3))
    path.write_bytes(whole)

    assert (first, second, third) == (0, 2, 0)
    assert [record["payload"]["output"] for record in unread(tmp_path / "codex")] == ["fine"]


def test_a_killed_round_keeps_what_it_spent(session, events):
    with session("a", [CALL, USAGE]).open("a") as file:
        file.write('{"ordinal": 3, "ty')

    assert [type(event) for event in events(exit_code=None)] == [ModelCall, Spend, ToolCall]


def test_tokens_that_the_server_left_out_are_unknown(session, events):
    session("a", [CALL, output("fine"), said("done")])

    assert events(DONE, kind=Spend) == [Spend(), Spend()]


def test_a_round_without_a_session_file_is_not_scored(events):
    assert events(DONE)[-1].kind == "runner"


def test_a_rerouted_request_names_the_model_that_answered(session, events):
    session("a", [said("done"), USAGE])
    notice = {"type": "item.completed", "item": {"type": "error", "message": "model rerouted: gpt-5.5 -> other (Why)"}}

    assert events(notice, DONE, kind=ModelCall) == [ModelCall("done", "openai/other", verified=True)]


def test_a_search_that_the_provider_ran_is_a_tool_call(session, events):
    session("a", [("response_item", {"type": "web_search_call", "id": "w", "status": "failed"}), USAGE])

    assert events(DONE, kind=ToolCall | ToolResult) == [ToolCall("w", "web_search"), ToolResult("w", error=True)]


@pytest.mark.parametrize(
    ("message", "kind", "start"),
    [
        ("unexpected status 401 Unauthorized: no", "provider", "401 "),
        ("exceeded retry limit, last status: 429 Too Many Requests", "provider", "429 "),
        ("We're currently experiencing high demand, which may cause temporary errors.", "provider", "500 "),
        ("Codex ran out of room in the model's context window.", "crash", "Codex ran"),
    ],
)
def test_a_refusal_is_the_last_event_though_earlier_answers_are_read_after_it(session, events, message, kind, start):
    session("a", [CALL, USAGE, output("fine")])

    last = events({"type": "turn.failed", "error": {"message": message}}, exit_code=1)[-1]

    assert isinstance(last, Problem)
    assert (last.kind, last.message[: len(start)]) == (kind, start)


@pytest.mark.parametrize("odd", [None, 7, "text", [[]], {"type": {}}])
def test_fields_of_the_wrong_type_never_raise(session, events, odd):
    fields = dict.fromkeys(["item", "error", "text", "usage", "name", "arguments", "content", "output", "id"], odd)
    types = [odd, "message", "function_call", "function_call_output", "item_completed"]
    kinds = [odd, "response_item", "event_msg", "token_usage_record"]
    session("a", [(kind, payload) for kind in kinds for payload in (odd, *(fields | {"type": t} for t in types))])
    stream = [fields | {"type": kind} for kind in (odd, "item.completed", "turn.failed", "stderr", "rollout")]

    assert events(*stream, DONE)[-1] == Finished()
