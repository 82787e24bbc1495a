import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from armrunner.files.tree import Entry, tree_of
from armrunner.scripted.edits import EDITS_PER_STEP, LONG_FILE_LINES, Edit, edits_through

BOM = b"\xef\xbb\xbf"


# Few distinct pieces, so that lines repeat and one line is often the tail of another.
pieces = st.sampled_from([b"a\n", b"b\n", b"a\r\n", b"\n", b"a", b"\r", b"\x0c", b"\xe9", b"\xc3\xa9", BOM])
contents = st.lists(pieces, max_size=20).map(b"".join)
trees = st.dictionaries(st.sampled_from(["one.txt", "two.txt", "sub/three.txt"]), contents)


@st.composite
def revisions(draw):
    """A file before and after a few local changes."""
    mark = draw(st.sampled_from([b"", BOM]))
    before = draw(st.lists(pieces, max_size=40))
    after = list(before)
    for _ in range(draw(st.integers(1, 5))):
        start = draw(st.integers(0, len(after)))
        after[start : start + draw(st.integers(0, 3))] = draw(st.lists(pieces, max_size=3))
    return mark + b"".join(before), mark + b"".join(after)


def edits_of(*states):
    return edits_through([tree_of(files) for files in states])


def only_edit(before, after):
    [edit] = edits_of({"file": before}, {"file": after})
    return edit


def lines_of(text):
    return io.StringIO(text, newline="\n").readlines()


def apply(edits, files):
    """Make the edits as a strict tool would, checking all that each one claims."""
    texts = {path: data.decode(errors="surrogateescape") for path, data in files.items()}
    for edit in edits:
        if edit.kind == "delete":
            assert (edit.old, edit.new, edit.content) == (texts.pop(edit.path), "", "")
            assert (edit.line, edit.end_line) == (1, len(lines_of(edit.old)))
        elif edit.kind == "create":
            assert texts.get(edit.path, "") == edit.old == ""
            assert (edit.line, edit.end_line, edit.content) == (1, 0, edit.new)
            texts[edit.path] = edit.new
        else:
            text = texts[edit.path]
            assert edit.old not in ("", edit.new)
            assert text.find(edit.old) == text.rfind(edit.old) != -1
            numbered = "".join(lines_of(text)[edit.line - 1 : edit.end_line])
            assert numbered == edit.old or (edit.line == 1 and numbered == "\ufeff" + edit.old)
            assert edit.end_line - edit.line + 1 == len(lines_of(edit.old))
            texts[edit.path] = text.replace(edit.old, edit.new)
            assert edit.content == texts[edit.path]
    return {path: text.encode(errors="surrogateescape") for path, text in texts.items()}


@settings(max_examples=150)
@given(revisions())
@example((BOM, BOM + b"a\n"))
@example((BOM + b"a\n", BOM))
@example((BOM + b"a\n", b"a\n"))
@example((b"a\n", BOM + b"a\n"))
@example((BOM + BOM, BOM + b"a"))
@example((b"a\n" * 9, b"a\n" * 10))
def test_the_edits_turn_a_file_into_its_revision(revision):
    before, after = ({"file": data} for data in revision)
    assert apply(edits_of(before, after), before) == after


@settings(max_examples=150)
@given(st.lists(trees, min_size=2, max_size=3))
def test_the_edits_pass_through_every_state(states):
    for reached in range(1, len(states) + 1):
        assert apply(edits_of(*states[:reached]), states[0]) == states[reached - 1]


def test_equal_trees_need_no_edits():
    assert edits_of({"file": "same\n"}, {"file": "same\n"}) == []


def test_a_unique_line_needs_no_context():
    assert only_edit("a\nb\nc\n", "a\nB\nc\n") == Edit("file", "b\n", "B\n", 2, 2, "a\nB\nc\n")


def test_a_repeated_line_gets_context():
    edit = only_edit("[a]\noff\n[b]\noff\n", "[a]\noff\n[b]\non\n")
    assert (edit.old, edit.new, edit.line, edit.end_line) == ("[b]\noff\n", "[b]\non\n", 3, 4)


def test_a_line_that_ends_another_line_gets_context():
    assert only_edit("max_size\n[b]\nsize\n", "max_size\n[b]\nlength\n").old == "[b]\nsize\n"


@pytest.mark.parametrize(
    ("after", "old", "new"),
    [("x\na\nb\n", "a\n", "x\na\n"), ("a\nx\nb\n", "a\n", "a\nx\n"), ("a\nb\nx\n", "b\n", "b\nx\n")],
)
def test_an_insertion_is_anchored_to_a_neighbour(after, old, new):
    edit = only_edit("a\nb\n", after)
    assert (edit.old, edit.new) == (old, new)


def test_line_numbers_allow_for_earlier_edits():
    first, second = edits_of({"file": "a\nb\nc\nd\n"}, {"file": "1\n2\n3\nb\nc\nD\n"})
    assert (first.line, first.content) == (1, "1\n2\n3\nb\nc\nd\n")
    assert (second.old, second.line, second.end_line) == ("d\n", 6, 6)


def test_a_byte_order_mark_is_kept_but_not_quoted():
    edit = only_edit(BOM + b"a\nb\n", BOM + b"A\nb\n")
    assert (edit.old, edit.new, edit.content) == ("a\n", "A\n", "\ufeffA\nb\n")


def test_crlf_is_quoted_as_it_is():
    edit = only_edit("a\r\nb\r\n", "a\r\nB\r\n")
    assert (edit.old, edit.new) == ("b\r\n", "B\r\n")


def test_only_a_line_feed_ends_a_line():
    assert only_edit("a\rb\x0cc\u2028d\ne\n", "a\rb\x0cc\u2028d\nE\n").line == 2


def test_context_avoids_bytes_that_are_not_utf8():
    edit = only_edit(b"off\ncaf\xe9\noff\ntea\n", b"off\ncaf\xe9\non\ntea\n")
    assert (edit.old, edit.content) == ("off\ntea\n", "off\ncaf\udce9\non\ntea\n")


@pytest.mark.parametrize(
    ("before", "after", "edit"),
    [
        ({}, {"file": "a\n"}, Edit("file", "", "a\n", 1, 0, "a\n", "create")),
        ({}, {"file": ""}, Edit("file", "", "", 1, 0, "", "create")),
        ({"file": ""}, {"file": "a"}, Edit("file", "", "a", 1, 0, "a", "create")),
        ({"file": "a\nb"}, {"file": ""}, Edit("file", "a\nb", "", 1, 2, "", "replace")),
        ({"file": "a\nb"}, {}, Edit("file", "a\nb", "", 1, 2, "", "delete")),
        ({"file": ""}, {}, Edit("file", "", "", 1, 0, "", "delete")),
    ],
)
def test_created_emptied_and_deleted_files(before, after, edit):
    assert edits_of(before, after) == [edit]


def test_folders_symlinks_and_modes_are_not_text_edits():
    before = {"run.sh": Entry(b"true\n"), "link": Entry(b"old", "symlink")}
    after = {
        "run.sh": Entry(b"true\n", "executable"),
        "link": Entry(b"new", "symlink"),
        "empty": Entry(kind="folder"),
    }
    assert edits_through([before, after]) == []


@pytest.mark.parametrize("pairs", [100, LONG_FILE_LINES])
def test_many_hits_become_few_edits(pairs):
    before = {"file": b"".join(b"[%d]\nold = %d\n" % (n, n) for n in range(pairs))}
    after = {"file": before["file"].replace(b"old", b"new")}
    edits = edits_of(before, after)
    assert len(edits) == EDITS_PER_STEP
    assert apply(edits, before) == after


def test_each_of_many_files_gets_one_edit():
    before = {f"{n}.txt": b"a\nb\nc\n" for n in range(EDITS_PER_STEP + 1)}
    edits = edits_of(before, dict.fromkeys(before, b"A\nb\nC\n"))
    assert sorted(edit.path for edit in edits) == sorted(before)
