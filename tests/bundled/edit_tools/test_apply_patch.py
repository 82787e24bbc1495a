import textwrap
from pathlib import Path

import pytest

from tests.bundled.edit_tools.harness import RefusalError, apply_patch, contents, patch_of, workspace

BODY = "@@\n a\n-b\n+c\n"
PLAIN = f"*** Begin Patch\n*** Update File: __f__\n{BODY}*** End Patch\n"


@pytest.mark.parametrize(
    "patch",
    [
        f"*** Begin Patch ***\n*** Update File: __f__ ***\n{BODY}*** End Patch ***",
        f"**begin patch**\n\n### **Update File:** `__f__`\n\n{BODY}\n**END PATCH**",
        f"Here it is:\n```diff\n{PLAIN}```\nDone.",
        f"apply_patch <<'EOF'\n{PLAIN}EOF",
        f"```\n*** Update File: __f__\n{BODY}```",
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("@@", "@@ -1,2 +1,2 @@"),
        PLAIN.replace("@@", "@@ no such line"),
        PLAIN.replace("@@\n", ""),
        PLAIN.replace(" a\n", " a  \n"),
        textwrap.indent(PLAIN, "    "),
    ],
)
def test_decorations_are_tolerated(patch):
    with workspace({"__f__": b"a\nb\n"}):
        apply_patch(patch)
        assert contents() == {"__f__": b"a\nc\n"}


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        ("f:\nx\ng:\nx\nx\n", "@@ g:\n-x\n+y", "f:\nx\ng:\ny\nx\n"),
        ("A\nf\nx\nB\nx\nf\nx\n", "@@ B\n@@ f\n-x\n+y", "A\nf\nx\nB\nx\nf\ny\n"),
        ("x\nx\n", "-x\n+y\n*** End of File", "x\ny\n"),
        ("x\n-\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\n-\n2\n"),
        ("a\nb\n", "@@\n-b\n+2\n@@\n-a\n+1", "1\n2\n"),
        ("a\nb\n", "@@ a\n+1\n@@\n+2", "a\n1\nb\n2\n"),
        ("a\n\nb\n", " a\n\n-b\n+c", "a\n\nc\n"),
        ("a\r\nb", " b\n+c", "a\r\nb\r\nc"),
        ("a\nb", "-b\n+c", "a\nc"),
        ("", "+a", "a\n"),
    ],
)
def test_where_hunks_land(before, hunks, after):
    with workspace({"f": before.encode()}):
        apply_patch(patch_of("*** Update File: f", hunks))
        assert contents() == {"f": after.encode()}


def test_a_move_keeps_the_mode_and_leaves_no_empty_folder():
    with workspace({"old/run": b"a\r\n\xe9"}):
        Path("old/run").chmod(0o755)
        apply_patch(patch_of("*** Update File: old/run", "*** Move to: new/run", "-a", "+b"))
        assert contents() == {"new/run": b"b\r\n\xe9"}
        assert Path("new/run").stat().st_mode & 0o777 == 0o755


def test_deleting_a_link_leaves_its_target():
    with workspace({"real": b"a\n"}):
        for name in ("gone", "swap"):
            Path(name).symlink_to("real")
        apply_patch(patch_of("*** Delete File: gone", "*** Delete File: swap", "*** Add File: swap\n+b"))
        assert contents() == {"real": b"a\n", "swap": b"b\n"}


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("", "names no file"),
        ("--- a/f", "Update File: PATH"),
        ("*** Update File: f", "Add a hunk"),
        ("*** Update File: f\nx", "Line 3 of the patch.*with a space"),
        ("*** Update File: f\n-x\n+y", r"Hunk 1 of f: it fits at lines 1, 2\. Add kept lines"),
        ("*** Update File: f\n-  x\n+y", "from line 1"),
        ("*** Update File: f\n@@ nowhere\n+y", "not in the file"),
        ("*** Update File: g\n-x", "Add File"),
        ("*** Add File: f\n+x", "already exists"),
        ("*** Add File: g\n+x\n*** End Patch\n*** Delete File: f", "outside Begin Patch"),
        ("*** Delete File: g", "does not exist"),
        ("*** Update File: f\n*** Move to: m.py", "already exists"),
        ("*** Update File: f\n*** Move to: ../f", "outside the workspace"),
        ("*** Update File: m.py\n*** Move to: n.py\n+(", r"syntax of n\.py"),
    ],
)
def test_refusals_say_what_to_do(body, advice):
    before = {"f": b"x\nx\n", "m.py": b"pass\n"}
    with workspace(before):
        with pytest.raises(RefusalError, match=advice):
            apply_patch(patch_of(body))
        assert contents() == before
