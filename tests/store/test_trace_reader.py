"""Reading a trace back: which call a result belongs to, and what a transcript leaves out."""

import json

import pytest

from armrunner.agents.registry import adapter
from armrunner.arms.arm import Arm
from armrunner.store.recorded_trial import read_recorded_trial
from armrunner.store.transcript import read_transcript

ARM = Arm(name="a", agent="basic", model="scripted")
ROUND = {"type": "armrunner.round"}


def call(call_id):
    return {"type": "tool_call", "id": call_id, "name": "read_file"}


def result(call_id, output):
    return {"type": "tool_result", "id": call_id, "output": output}


def write_trace(folder, records):
    (folder / "trace.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    return folder / "trace.jsonl"


@pytest.mark.parametrize(
    ("records", "outputs"),
    [
        ([ROUND, call("1"), call("2"), result("2", "b"), result("1", "a"), result("3", "c")], ["a", "b"]),
        ([ROUND, call("1"), call("1"), result("1", "a"), result("1", "b")], ["a", "b"]),
        ([ROUND, call("1"), ROUND, result("1", "a")], ["a"]),
        ([ROUND, call("1"), ROUND, call("1"), result("1", "b")], ["", "b"]),
    ],
    ids=["out of order", "one id twice", "answered in the next round", "the id of an unanswered call used again"],
)
def test_a_result_is_joined_to_its_own_call(tmp_path, records, outputs):
    trace = write_trace(tmp_path, records)

    assert [step.text for step in read_transcript(trace, ARM, "").calls] == outputs
    assert [step.output for step in read_recorded_trial(trace, ARM, "", passed=True).steps] == outputs


@pytest.mark.parametrize(
    ("agent", "output"),
    [
        ("codex", "Chunk ID: 1f\nWall time: 0.01 seconds\nOriginal token count: 1\nhello\n"),
        ("gemini", "hello\nProcess Group PGID: 7"),
    ],
)
def test_an_adapter_removes_its_clis_bookkeeping_from_an_output(agent, output):
    assert adapter(agent).readable_output(output) == "hello\n"


def test_a_transcript_leaves_out_the_lines_of_pis_probe(tmp_path):
    printed = [{"type": "stderr", "text": text} for text in ("ARMRUNNER_DONE {}", "A warning.")]
    transcript = read_transcript(
        write_trace(tmp_path, [ROUND, *printed]), Arm(name="a", agent="pi", model="p/m"), "1.10.0"
    )

    assert [step.text for step in transcript.steps if step.kind == "printed"] == ["A warning."]
