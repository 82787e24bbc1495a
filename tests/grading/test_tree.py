import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from armrunner.files.tree import Entry, changes_between, tree_of
from armrunner.grading.tree import compare_tree
from armrunner.tasks.task import edit_task


def differences(expected, actual, start=None, **graders):
    task = replace(edit_task("t", "p", start or {}, expected), **graders)
    left = {path: each if isinstance(each, Entry) else tree_of({path: each})[path] for path, each in actual.items()}
    return compare_tree(task, task.workspace, changes_between(task.workspace, left))


@pytest.mark.parametrize(
    ("expected", "actual", "shown"),
    [
        ("a\nb\n", "a\nb \n", r'line 2: expected "b\n", got "b \n"'),
        ("a\r\n\tb", "a\n\tb", r'line 1: expected "a\r\n", got "a\n" (only line endings differ)'),
        ("a", "a\n", r'line 1: expected "a", got "a\n" (only the final newline differs)'),
        ("a\nb\n", "a\n", r'line 2: expected "b\n", got the end of the file'),
        ("\ufeffa b", "a\xa0b\u200b", r'line 1: expected "\ufeffa b", got "a\u00a0b\u200b"'),
        ("pay", "p\u0430y", r'line 1: expected "pay", got "p\u0430y"'),
        (b"caf\xe9", "caf\ufffd", r'line 1: expected "caf\xe9", got "caf\ufffd"'),
        ("x" * 500 + "1", "x" * 500 + "2", f'line 1: expected ..."{"x" * 40}1", got ..."{"x" * 40}2"'),
    ],
)
def test_the_first_differing_line_is_shown_with_nothing_invisible(expected, actual, shown):
    assert [str(each) for each in differences({"f": expected}, {"f": actual})] == [f"changed f: {shown}"]


def test_every_kind_of_difference():
    actual = {"changed": "2", ".extra": "", "link": Entry(b"same", "symlink"), "same": Entry(b"1", "executable")}
    actual |= {"empty": Entry(kind="folder"), "pipe": Entry(kind="special")}

    found = differences(dict.fromkeys(["changed", "gone", "link", "same", "pipe"], "1"), actual)

    assert {each.path: each.kind for each in found} == {
        ".extra": "extra", "changed": "changed", "empty": "extra",
        "gone": "missing", "link": "symlink", "pipe": "changed",
    }  # fmt: skip


def test_a_folder_emptied_by_the_task_may_stay():
    assert differences({}, {"old": Entry(kind="folder")}, start={"old/f": "1"}) == []


@pytest.mark.parametrize(
    ("actual", "only_eof"), [("a\n\n\r\n", True), ("a", True), ("a \n", False), ("a\r", False), ("\na\n", False)]
)
def test_eof_normalising_forgives_only_closing_line_ends(actual, only_eof):
    assert differences({"f": "a\n"}, {"f": actual})[0].only_eof == only_eof


def test_text_comparison_forgives_trailing_whitespace_but_not_indentation():
    assert differences({"f": "a\n b\n"}, {"f": "a \t\r\n b"}, compare="text") == []
    assert differences({"f": "a\n b\n"}, {"f": "a\nb\n"}, compare="text") != []


def test_ignore_globs():
    actual = dict.fromkeys(["x/__pycache__/a.pyc", "x/a.log", "build/a", "x/build/a", "a.logs"], "")

    found = differences({}, actual, ignore=["__pycache__/", "**/*.log", "build/**"])

    assert [each.path for each in found] == ["a.logs", "x/build/a"]


trees = st.dictionaries(
    st.sampled_from(["a", "b", "d/a", "d/e/f"]), st.lists(st.sampled_from(b"a \r\n\xff")).map(bytes)
)


@given(trees, trees, trees)
def test_exactly_the_unequal_paths_differ(start, expected, actual):
    unequal = {path for path in expected | actual if expected.get(path) != actual.get(path)}

    found = differences(expected, actual, start)

    assert {each.path for each in found} == unequal
    assert all(str(each).isprintable() for each in found)
