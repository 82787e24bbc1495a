"""Why coupled arms forked."""

import json
import shutil

import pytest

from armrunner.agents.registry import adapter
from armrunner.analysis.coupling import ForkCause
from armrunner.analysis.forks import Fork
from armrunner.analysis.request_differences import parsed, telling_difference
from armrunner.analysis.stretches import differing_stretch
from armrunner.report.publish import Report
from armrunner.report.traces.forks import mark_of
from armrunner.store.requests import RequestReader
from armrunner.store.transcript import Step
from tests.support.forked import chat, forked_report

TITLE = ("errand", chat(user="A title?"))


@pytest.fixture
def cause(tmp_path):
    def cause(old, new, **more):
        (group,) = forked_report(tmp_path, [(old, new)], **more).summary.comparisons[0].forks.causes
        return group.cause

    return cause


def child(*results, user="Look."):
    return "child", chat(*results, user=user)


def at_a_result(before, after):
    return [chat(), chat(before), chat(before, "x")], [chat(), chat(after), chat(after, "y")]


def test_the_summary_groups_forks_by_cause_and_names_noise(tmp_path):
    blocks = [
        at_a_result("denied", "`denied` <b>"),
        *(at_a_result("not found", f"not found; the nearest match is at line {line}") for line in (12, 7)),
        at_a_result("3 passed in 0.12s", "3 passed in 0.31s"),
        at_a_result("ok", "ok")[:1] * 2,
    ]

    report = forked_report(tmp_path, blocks, old="- - + + +", new="+ + + - +")

    real, noise = json.loads(report.render("json"))["comparisons"][0]["forks"]["causes"]
    line = {"t-1": 12, "t-2": 7}[real["task"]]
    assert (real["blocks"], noise["blocks"], noise["cause"]["noise"]) == (3, 1, "a duration")
    assert (
        "`new` and `old` forked in 4 of 5 coupled blocks. 3 forked at `edit`'s result: "
        f'`"not found"` became `"not found; the nearest match is at line {line}"`. '
        "Of those, `new` passed 3 and `old` 1. Likely noise caused 1 fork, after which each arm paid for its own "
        "calls: 1 at `edit`'s result, where only a duration differs: "
        '`"3 passed in 0.12s"` became `"3 passed in 0.31s"`.'
    ) in report.render("md")


def test_an_agents_text_stays_text(tmp_path):
    report = forked_report(tmp_path, [at_a_result("a", "`<b>`\n# \x1b\ud800")])

    assert 'became `` "`<b>`\\n# \\u001b\ufffd" ``.' in report.render("md")


def test_without_requests_there_is_only_the_count(tmp_path):
    run_results = (report := forked_report(tmp_path, [at_a_result("a", "b")], identical=True)).run_results
    shutil.rmtree(tmp_path / "requests/new")

    assert "forked in 1 of 1 coupled block.\n" in Report.of(report.folder, run_results).render("md")


def test_requests_are_read_only_up_to_a_fork(tmp_path, monkeypatch):
    read, whole = [], RequestReader.__iter__
    monkeypatch.setattr(RequestReader, "__iter__", lambda self: (read.append(e.call) or e for e in whole(self)))

    forked_report(tmp_path, [at_a_result("a", "b"), ([chat()], [chat()])])

    assert sorted(read) == [1, 1, 2, 2]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"description": "Edits in 5s."}, ("description", "edit", "Edits in 5s.")),
        ({"schema": {"type": "object"}}, ("schema", "edit", '{"type": "object"}')),
        ({"tools": []}, ("tool", "edit", None)),
        ({"system": "Be brief.\nBe kind."}, ("system", "", "Be brief.\nBe kind.")),
        ({"user": "Go. A hook says no."}, ("user", "", "Go. A hook says no.")),
        ({"temperature": 0.5}, ("setting", "temperature", "0.5")),
        ({"model": "m2"}, ("setting", "model", "m2")),
    ],
)
def test_each_part_of_a_request_can_be_the_cause(cause, changed, expected):
    found = cause([chat()], [chat(**changed)])

    assert (found.kind, found.subject, found.after, found.noise) == (*expected, None)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([chat(), chat("a")], [chat()], ("stop", "new", "main")),
        ([chat(), chat(), chat(), chat("a")], [chat(), chat("b")], ("result", "edit", "main")),
        ([TITLE, chat(), chat("a")], [chat(), chat("b"), TITLE], ("result", "edit", "main")),
        ([chat()], [TITLE, chat()], ("skip", "old", "errand")),
        ([TITLE, chat()], [("errand", chat(user="Other?")), chat(system="")], ("system", "", "main")),
        (
            [chat(), child(), child(user="Two."), child("a"), child("x", user="Two."), chat("1")],
            [chat(), child(user="Two."), child("y", user="Two."), child(), child("b"), chat("2")],
            ("result", "edit", "child"),
        ),
    ],
    ids=["stop", "repeated", "late errand", "extra errand", "errand first", "children"],
)
def test_the_fork_is_found_among_repeats_errands_and_children(cause, old, new, expected):
    found = cause(old, new)

    assert (found.kind, found.subject, found.role) == expected
    assert found.kind != "result" or (found.before, found.after) == ("a", "b")


def test_calls_may_end_in_any_order(cause):
    found = cause(*at_a_result("a", "b"), backwards=True)

    assert (found.kind, found.before, found.after) == ("result", "a", "b")


@pytest.mark.parametrize(("kind", "row"), [("result", 2), ("user", 3)])
@pytest.mark.parametrize("seen_after", [[1, 2, 3], [4, 4, 4]], ids=["as they come", "at the end"])
def test_the_mark_is_placed_whenever_an_agent_tells_of_its_calls(kind, row, seen_after):
    calls = [Step("call", 1, id=f"edit__c{number}", model_call=seen) for number, seen in enumerate(seen_after)]
    rows = [[step, step] for step in (Step("prompt", 1), *calls)]

    assert mark_of(Fork(ForkCause(kind=kind), (3, 3), "c1"), rows, 1).row == row


def test_a_fork_in_the_first_request_is_marked_above_both_arms_steps():
    prompt, answer = Step("prompt", 1), Step("model", 1, model_call=1)
    rows = [[prompt, prompt], [Step("call", 1, model_call=1), None], [answer, answer]]

    assert mark_of(Fork(ForkCause(kind="system"), (1, 1)), rows, 1).row == 1


def test_any_fork_of_identical_arms_is_noise(cause):
    assert cause(*at_a_result("a b", "b a"), identical=True).noise == "identical arms"


def test_noise_in_one_result_does_not_hide_a_change_in_another(cause):
    found = cause([chat("1 ms", "in 2s\nno")], [chat("2 ms", "in 3s\nyes")])

    assert (found.before, found.after, found.noise) == ("no", "yes", None)


def anthropic(result):
    used = {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "mcp__s__find", "input": {}}]}
    got = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": result}]}
    return {"messages": [used, got]}


def responses(result):
    used = {"type": "function_call", "id": "fc", "call_id": "c", "name": "find"}
    return {"input": [used, {"type": "function_call_output", "call_id": "c", "output": result}]}


def gemini(result):
    got = {"functionResponse": {"id": "find__c", "name": "find", "response": {"output": result}}}
    used = {"functionCall": {"id": "find__c", "name": "find", "args": {}}}
    return {"contents": [{"role": "model", "parts": [used]}, {"role": "user", "parts": [got]}]}


@pytest.mark.parametrize(
    ("path", "body"),
    [("/v1/messages", anthropic), ("/v1/responses", responses), ("/v1beta/models/m:generateContent", gemini)],
)
def test_a_results_tool_is_named_in_every_protocol(cause, path, body):
    assert cause([body("a")], [body("b")], path=path).subject == "find"


def test_what_matching_passes_over_is_no_cause():
    def request(turn, said):
        body = responses(f"Wall time: {turn}.5 seconds\n{said}") | {"x_passthrough": {"turn_id": turn}}
        return parsed("/v1/responses", body, adapter("codex").noise)

    assert telling_difference(request("1", "a"), request("2", "b")).stretch == ("a", "b", None)


@pytest.mark.parametrize(
    ("before", "after", "noise"),
    [
        ("real\t0m0.003s", "real\t0m0.014s", "a duration"),
        ("# duration_ms 41.2", "# duration_ms 7.93", "a duration"),
        ("Wed Dec 30 03:11:36 UTC 2026", "Thu Dec 31 03:12:01 UTC 2026", "a date or time"),
        ("4 Dec 30 03:11 a.txt", "4 Dec 30 03:12 a.txt", "a date or time"),
        ("2026-12-30T03:11:36.123Z up", "2026-12-30T03:11:37.004Z up", "a date or time"),
        ("started, pid 41", "started, pid 977", "a process id"),
        ("<A object at 0x7f3a2c1d9e50>", "<A object at 0x7f11aa0b3c10>", "a random id"),
        ("[main 3fa9c1e] Fix", "[main b07d2aa] Fix", "a random id"),
        ("/tmp/tmpab_kqzxw/a", "/tmp/tmp9x81mmd0/a", "a temporary name"),
        ("/tmp/tmp.Xk29dLq0aZ", "/tmp/tmp.b7PPq1mmTe", "a temporary name"),
        ("3 passed in 0.1s", "2 passed in 0.2s", None),
        ("a.py:12:34: error", "a.py:13:34: error", None),
        ("/tmp/a.txt", "/tmp/b.txt", None),
        ("1234567 bytes", "1234568 bytes", None),
        ("in 1s", "in 2s\nwarning", None),
    ],
)
def test_noise_is_named(before, after, noise):
    assert differing_stretch(before, after).noise == noise


def test_a_long_text_is_quoted_around_its_difference():
    before, after, _ = differing_stretch(*(f"{'word ' * 999}{each}{' word' * 999}" for each in ("old", "new")))

    assert (" old " in before, " new " in after, len(after) < 80, after[0], after[-1]) == (True, True, True, "…", "…")
