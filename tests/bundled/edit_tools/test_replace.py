import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests.bundled.edit_tools.harness import RefusalError, contents, edit_batch, edit_text, workspace


@given(text=st.text("ab\n", max_size=20), old=st.text("ab\n", min_size=1, max_size=2), new=st.text("ax\n"))
def test_a_batch_edit_is_str_replace_in_either_ending(text, old, new):
    assume(text.count(old) > 1 and "\n" in text)
    for ending in ("\n", "\r\n"):
        with workspace({"f": text.replace("\n", ending).encode()}):
            edit_batch([{"path": "f", "old_text": old, "new_text": new, "count": text.count(old)}])
            assert contents() == {"f": text.replace(old, new).replace("\n", ending).encode()}


def test_a_count_covers_both_endings_and_edits_build_on_each_other():
    with workspace({"f": b"a\r\na\n"}):
        edit_batch(
            [
                {"path": "f", "old_text": "a\n", "new_text": "b\nc\n", "count": 2},
                {"path": "./f", "old_text": "b", "new_text": "d", "count": 2},
            ]
        )
        assert contents() == {"f": b"d\r\nc\r\nd\nc\n"}


@pytest.mark.parametrize(
    ("path", "old", "advice"),
    [
        ("f", "x = 1", r"2 times in f \(lines 1, 3\).*neighbouring lines"),
        ("f", "aa", "2 times"),
        ("f", "    return value\n", "from line 2:\n\treturn  value"),
        ("f", "nothing like it", "Read the file again"),
        ("f", "", "not empty"),
        ("g", "x", "empty old_text"),
    ],
)
def test_refusals_say_what_to_do(path, old, advice):
    with workspace({"f": b"x = 1\n\treturn  value\nx = 1\naaa\n"}), pytest.raises(RefusalError, match=advice):
        edit_text(path, old, "new")


@pytest.mark.parametrize(("count", "advice"), [(3, "Edit 1 of 1: old_text occurs 2"), (0, "at least 1")])
def test_a_wrong_count_is_refused(count, advice):
    with workspace({"f": b"a a"}), pytest.raises(RefusalError, match=advice):
        edit_batch([{"path": "f", "old_text": "a", "new_text": "b", "count": count}])


def test_the_answer_is_a_unified_diff():
    with workspace({"f": b"1\n2\n3\n4\n5"}):
        answer = edit_text("f", "5", "five\n")
        assert edit_text("f", "1", "1").startswith("Nothing changed")
    assert answer.split("\n") == [
        *("Changed 1 file.", "--- f", "+++ f", "@@ -3,3 +3,3 @@"),
        *(" 3", " 4", "-5", "\\ No newline at end of file", "+five"),
    ]
