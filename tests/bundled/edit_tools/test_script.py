import json
import subprocess
from pathlib import Path, PurePosixPath
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from armrunner.files.tree import tree_of
from armrunner.scripted.edits import edits_through
from tests.bundled.edit_tools.harness import FOLDER, NAMES, TOOLS, contents, workspace

SCRIPT = {"__name__": "frozen"}
exec((FOLDER / "script.py").read_text(), SCRIPT)

OTHER_TOOLS = {
    "read": lambda path: Path(path).read_bytes().decode(errors="replace"),
    "shell": lambda command: subprocess.check_output(command, shell=True, text=True),
}


def play(tools, *states):
    """Runs the script from the first state to the last. Returns the calls made and the files left."""
    calls = []

    def call(name, **arguments):
        assert name in tools
        calls.append(name)
        carried = json.loads(json.dumps(arguments, ensure_ascii=False).encode())
        return (TOOLS | OTHER_TOOLS)[name](**carried)

    with workspace(states[0]) as root:
        edits = edits_through([tree_of(state) for state in states])
        task = SimpleNamespace(edits=edits, drifts=False, workspace=PurePosixPath(root))
        assert SCRIPT["run"](task, SimpleNamespace(tools=list(tools), call=call)) == "done"
        return calls, contents()


PIECES = ["a", "b", "a", " ", "\t", "\r", "é", "$&", "+", "-", "@@", "\\", "*** End Patch", "```", "\u2028"]
lines = st.builds(
    lambda pieces, ending: ("".join(pieces) + ending).encode(),
    st.lists(st.sampled_from(PIECES), max_size=2),
    st.sampled_from(["\n", "\n", "\r\n"]),
)


@st.composite
def versions(draw):
    """Two versions of a file that share most of their lines."""
    rows = draw(st.lists(st.tuples(lines, st.sampled_from(["both", "both", "old", "new"])), max_size=12))
    marks = draw(st.sampled_from([(0, 0), (0, 0), (1, 1), (0, 1), (1, 0)]))
    texts = [b"".join(line for line, side in rows if side != other) for other in ("new", "old")]
    return [
        b"\xef\xbb\xbf" * mark + (text.removesuffix(b"\n") if draw(st.booleans()) else text)
        for mark, text in zip(marks, texts, strict=True)
    ]


@pytest.mark.parametrize("tool", NAMES)
@given(first=versions(), second=versions(), created=st.booleans())
def test_each_tool_alone_reproduces_any_change(tool, first, second, created):
    before = {"a.txt": first[0]} | ({} if created else {"in here/b.txt": second[0]})
    after = {"a.txt": first[1], "in here/b.txt": second[1]}
    assert play([tool], before, after)[1] == after


@pytest.mark.parametrize("tool", NAMES)
def test_bytes_that_are_not_utf8_survive_beside_and_within_a_change(tool):
    before = {"a": b"caf\xe9\nx\ncaf\xe8\nx\nna\xefve = 1\n"}
    after = {"a": b"caf\xe9\nx\ncaf\xe8\ny\nna\xefve = 2\n"}
    assert play([tool], before, after)[1] == after


@pytest.mark.parametrize("tool", NAMES)
def test_changes_that_only_parse_together_are_made_together(tool):
    after = {"m.py": b"x = (\n    1,\n    2,\n)\n"}
    assert play([tool], {"m.py": b"x = [\n    1,\n    2,\n]\n"}, after)[1] == after


@pytest.mark.parametrize("tool", NAMES)
def test_a_change_that_is_undone_is_made_first(tool):
    start = {"a": b"1\n"}
    assert play([tool], start, {"a": b"2\n"}, start) == ([tool, tool], start)


@pytest.mark.parametrize(
    ("tools", "after", "expected"),
    [
        (NAMES, {"a": b"1\n2\n3\n"}, []),
        (NAMES, {"a": b"1\n2\n4\n"}, ["edit_text"]),
        (NAMES, {"a": b"1\n2\n3\n", "b": b""}, ["write_file"]),
        ([*NAMES, "read"], {"a": b"0\n2\n4\n", "b": b"x"}, ["read", "edit_batch"]),
        (NAMES, {"a/b": b"x"}, ["apply_patch"]),
        (
            ["write_file", "edit_text"],
            {"a": b"0\n2\n4\n", "b": b"x"},
            ["edit_text", "edit_text", "write_file"],
        ),
    ],
)
def test_the_most_fitting_tool_is_chosen(tools, after, expected):
    assert play(tools, {"a": b"1\n2\n3\n"}, after) == (expected, after)


def test_deleting_needs_a_patch_tool_or_a_shell():
    before = {"old dir/a": b"x"}
    assert play(["edit_text", "shell"], before, {}) == (["shell"], {})
    assert play(["edit_text"], before, {}) == ([], before)


def test_an_arm_without_an_editing_tool_is_reported():
    with pytest.raises(ValueError, match="edit_text"):
        play(["read"], {"a": b"1"}, {"a": b"2"})
