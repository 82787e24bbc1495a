"""What all four tools promise, with calls written the way a model writes them."""

import errno
import stat
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.bundled.edit_tools.harness import (
    NAMES,
    RefusalError,
    apply_patch,
    contents,
    edit_batch,
    edit_text,
    patch_of,
    workspace,
    write_file,
)

BOM = b"\xef\xbb\xbf"


def as_seen(data):
    return data.removeprefix(BOM).decode(errors="replace").replace("\r\n", "\n")


def replace(tool, path, old, new):
    """Replaces whole lines, or creates the file if `old` is empty."""
    if tool == "edit_text":
        return edit_text(path, old, new)
    if tool == "edit_batch":
        return edit_batch([{"path": path, "old_text": old, "new_text": new}])
    if tool == "write_file":
        return write_file(path, as_seen(Path(path).read_bytes()).replace(old, new) if old else new)
    lines = [sign + line for sign, text in (("-", old), ("+", new)) for line in text.split("\n")[:-1]]
    return apply_patch(patch_of(f"*** {'Update' if old else 'Add'} File: {path}", *lines))


@pytest.fixture(params=NAMES, scope="module")
def tool(request):
    return request.param


bodies = st.sampled_from([b"", b"\t", b"\xe9", b"\xff", b"\rcr", b"\x0c", b"\x00", "é\u2028".encode(), b"  "])


@given(
    rows=st.lists(st.tuples(bodies, st.sampled_from([b"\n", b"\r\n"])), min_size=3, max_size=9),
    mark=st.sampled_from([b"", BOM]),
    last=st.sampled_from([b"", b"no newline"]),
    mode=st.sampled_from([0o600, 0o644, 0o755]),
    data=st.data(),
)
def test_untouched_bytes_and_the_mode_are_kept(tool, rows, mark, last, mode, data):
    lines = [b"<%d>%b%b" % (number, *row) for number, row in enumerate(rows)]
    at = data.draw(st.integers(0, len(lines) - 3))
    quoted = lines[at : at + 3]
    wanted = [quoted[0], quoted[1].replace(b">", b"> $& \\1"), quoted[2]]
    with workspace({"f": mark + b"".join(lines) + last}):
        Path("f").chmod(mode)
        answer = replace(tool, "f", as_seen(b"".join(quoted)), as_seen(b"".join(wanted)))
        assert contents() == {"f": mark + b"".join(lines[:at] + wanted + lines[at + 3 :]) + last}
        assert stat.S_IMODE(Path("f").stat().st_mode) == mode
    assert f"\n-<{at + 1}>" in answer and f"\n+<{at + 1}> $& \\1" in answer


def test_added_lines_take_the_files_ending(tool):
    with workspace({"f": b"a\r\nb\r\nc"}):
        replace(tool, "f", "b\n", "b\nx\ny\n")
        assert contents() == {"f": b"a\r\nb\r\nx\r\ny\r\nc"}


def test_a_file_is_created_and_an_empty_one_filled(tool):
    with workspace({"empty": b""}) as root:
        replace(tool, "empty", "", "a\n")
        replace(tool, str(root / "new/deep/f"), "", "b\n")
        assert contents() == {"empty": b"a\n", "new/deep/f": b"b\n"}


@pytest.mark.parametrize("path", ["../out/f", "../workspace2/f", "{outside}/f", "door/f", "link", "dangling"])
def test_nothing_outside_the_workspace_is_written(tool, path):
    with workspace({}) as root:
        outside = root.with_name("out")
        outside.mkdir()
        (outside / "empty").touch()
        for name, target in {"door": outside, "link": outside / "empty", "dangling": outside / "f"}.items():
            Path(name).symlink_to(target)
        with pytest.raises(RefusalError, match="outside the workspace"):
            replace(tool, path.format(outside=outside), "", "x\n")
        assert [(each.name, each.read_bytes()) for each in outside.iterdir()] == [("empty", b"")]


def test_a_link_within_the_workspace_stays_a_link(tool):
    with workspace({"real": b"a\n"}):
        Path("link").symlink_to("real")
        replace(tool, "link", "a\n", "b\n")
        assert Path("link").is_symlink() and Path("real").read_bytes() == b"b\n"


@pytest.mark.parametrize("path", ["folder", ".", "..", "folder/f/below", "nul\0", "new/" + "n" * 300])
def test_an_unusable_path_is_refused(tool, path):
    with workspace({"folder/f": b"a\n"}):
        with pytest.raises(RefusalError):
            replace(tool, path, "", "x\n")
        assert contents() == {"folder/f": b"a\n"}


def test_only_python_that_parsed_is_protected(tool):
    good = b"# coding: latin-1\ns = '\xe9\\d'\nx = 1\n"
    with workspace({"good.py": good, "bad.py": b"def\nx = 1\n", "f.txt": b"x = 1\n"}):
        with pytest.raises(RefusalError, match=r"syntax of good\.py.*line 3.*x = \("):
            replace(tool, "good.py", "x = 1\n", "x = (\n")
        for path in ("bad.py", "f.txt"):
            replace(tool, path, "x = 1\n", "x = (\n")
        assert contents() == {"good.py": good, "bad.py": b"def\nx = (\n", "f.txt": b"x = (\n"}


def test_the_diff_is_capped(tool):
    with workspace({}):
        answer = replace(tool, "f", "", ("x" * 1000 + "\n") * 500)
    assert len(answer) < 20_000 and answer.endswith("more lines of diff.]")


def test_a_byte_that_cannot_be_placed_is_not_guessed(tool):
    with workspace({"f": b"\xe9 and \xe8\n"}), pytest.raises(RefusalError, match="not UTF-8"):
        replace(tool, "f", "\ufffd and \ufffd\n", "only \ufffd\n")


@given(olds=st.lists(st.sampled_from(["a", "a", "missing"]), min_size=1, max_size=4), batch=st.booleans())
def test_several_files_change_together_or_not_at_all(olds, batch):
    before = {f"f{number}": b"a\n" for number in range(len(olds))}
    with workspace(before):
        try:
            if batch:
                edit_batch([{"path": f"f{n}", "old_text": x, "new_text": "b"} for n, x in enumerate(olds)])
            else:
                apply_patch(patch_of(*(f"*** Update File: f{n}\n-{old}\n+b" for n, old in enumerate(olds))))
        except RefusalError:
            assert "missing" in olds and contents() == before
        else:
            assert contents() == dict.fromkeys(before, b"b\n")


@pytest.mark.parametrize("failing", range(4))
def test_a_failure_while_writing_is_undone(monkeypatch, failing):
    before = {"gone/a": b"a\n", "b": b"b\n", "c": b"c\n"}
    patch = patch_of(
        "*** Delete File: gone/a",
        "*** Add File: new/deep/d\n+d",
        "*** Update File: b\n-b\n+B",
        "*** Update File: c\n-c\n+C",
    )
    moves = iter(range(100))

    def sometimes_full(move):
        def wrapped(self, target):
            if next(moves) == failing:
                raise OSError(errno.ENOSPC, "No space left")
            return move(self, target)

        return wrapped

    with workspace(before):
        for name in ("rename", "replace"):
            monkeypatch.setattr(Path, name, sometimes_full(getattr(Path, name)))
        with pytest.raises(RefusalError, match="No space left"):
            apply_patch(patch)
        assert contents() == before
