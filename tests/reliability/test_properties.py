import ast
import inspect
import json
import tempfile
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armrunner.agents.registry import ADAPTERS, adapter
from armrunner.arms.arm import Arm
from armrunner.planning.resume import is_final
from armrunner.processes.lines import LineSplitter
from armrunner.store.folder import RunFolder
from armrunner.trial.tally import Tally
from tests.support.results import results_of


@given(st.lists(st.lists(st.sampled_from(b"a\n\r\xe2\x80\xa8")).map(bytes)), st.integers(1, 12))
def test_lines_are_the_same_however_the_stream_is_cut(chunks, longest):
    splitter = LineSplitter(longest)

    lines = [line for chunk in chunks for line in splitter.feed(chunk)] + list(splitter.finish())

    whole = b"".join(chunks).split(b"\n")
    assert lines == [line[start : start + longest] for line in whole for start in range(0, len(line), longest)]


@given(st.lists(st.text("+-E.", min_size=2, max_size=2), min_size=6, max_size=6), st.floats(0, 1))
def test_a_run_cut_at_any_byte_resumes_with_exactly_what_is_not_finished(words, cut):
    run_results = results_of({"old": " ".join(words[:3]), "new": " ".join(words[3:])}, detail="é\u2028")
    data = "".join(
        json.dumps(msgspec.to_builtins(line), ensure_ascii=False) + "\n" for line in run_results.lines
    ).encode()
    kept = data[: round(cut * len(data))]
    whole = run_results.lines[: (kept + data[len(kept) :][:1]).count(b"\n")]
    everything = results_of({"old": "++ ++ ++", "new": "++ ++ ++"}).latest

    with tempfile.TemporaryDirectory() as path:
        (Path(path) / "results.jsonl").write_bytes(kept)
        folder = RunFolder(Path(path))
        with folder.owned():
            done = {line.key for line in folder.read_results() if is_final(line, [])}
            pending = [key for block in run_results.record.pending_blocks(done) for key in block.trials]
            for key in pending:
                folder.append(everything[key])
        lines = folder.read_results()

    assert lines[: len(whole)] == whole
    assert sorted(line.key for line in lines if line.is_scored) == sorted(everything)


def vocabulary(translator):
    """The strings in a translator's source, so that made-up events reach its branches."""
    source = Path(inspect.getfile(type(translator)))
    files = source.parent.glob("*.py") if source.parent.name in ADAPTERS else [source]
    nodes = (node for file in files if file.name != "__init__.py" for node in ast.walk(ast.parse(file.read_text())))
    words = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return sorted(word for word in words if len(word) < 40 and "\n" not in word)


@pytest.mark.full
@pytest.mark.parametrize("name", ADAPTERS)
@settings(max_examples=30)
@given(chance=st.randoms(use_true_random=True))
def test_no_stream_breaks_a_translator_or_its_tally(name, chance):
    arm = Arm(name="a", agent=name, model="scripted")
    translator, tally = adapter(name).translator(arm, "1.0.0"), Tally(arm)
    words = vocabulary(translator.stream)
    odd = [None, True, 0, -1, 7, 1.5, 10**30, "", "\ud800", [], {}]

    def value(depth):
        kind = chance.random()
        if depth and kind < 0.3:
            return {word: value(depth - 1) for word in chance.sample(words, min(len(words), 8))}
        if depth and kind < 0.4:
            return [value(depth - 1) for _ in range(2)]
        return chance.choice(words if kind < 0.7 else odd)

    translator.begin_round()
    for kind in chance.sample(words, min(len(words), 25)):
        record = translator.trim({word: value(2) for word in words} | {"type": kind})
        for event in translator.translate(record):
            tally.add(event)
    for event in translator.close(chance.choice([None, 0, 1])):
        tally.add(event)

    found = [tally.message, list(tally.models), dict(tally.tool_calls), dict(tally.tool_errors), tally.problem]
    assert msgspec.json.encode(found), "what was read can be written"
    assert all(bucket is None or (type(bucket) is int and bucket >= 0) for bucket in tally.tokens.buckets())
