"""Many tasks in one TOML file."""

import pytest

from armrunner import UsageError
from armrunner.tasks.formats import many
from tests.support.acting import TALKING

FILE = """
[defaults]
workspace = "project"
stop-after = 4
expect = [{ skill = "pdf" }]

[tasks.fill]
prompt = "Fill in Zoë's form."
files = { "notes/a.txt" = "extra" }

[tasks.quiet]
prompt = "What is 2 + 2?"
family = "others"
stop_after = 1
[[tasks.quiet.expect]]
skill = "pdf"
max = 0
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_tasks_take_the_defaults_that_they_do_not_set(repo, encoding):
    repo.write({"triggers.toml": FILE.replace("\n", "\r\n").encode(encoding), "project/form.txt": "form"})

    assert many.is_found_by_search(repo.path / "triggers.toml")
    fill, quiet = (each.load() for each in many.load(repo.path / "triggers.toml").tasks)

    assert (fill.prompt, fill.family, fill.stop_after) == ("Fill in Zoë's form.", "triggers", 4)
    assert (quiet.family, quiet.stop_after) == ("others", 1)
    assert (sorted(fill.workspace), sorted(quiet.workspace)) == (["form.txt", "notes/a.txt"], ["form.txt"])
    assert [each.title for each in fill.expect + quiet.expect] == ["skill pdf", "no skill pdf"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('[[tasks]]\nprompt = "a"', "Write [tasks.ID]"),
        ('[tasks.a]\nprompt = "a"', "[tasks.a] has no way to be graded"),
        ('[tasks.a]\ncheck = "true"', "missing the key `prompt`"),
        ('[defaults]\nstop_aftr = 1\n[tasks.a]\nprompt = "a"', "line 2: 'defaults.stop_aftr': unknown key"),
        ('[tasks."a b"]\nprompt = "a"', "cannot name a task"),
        ('[tasks.a]\nprompt = "a"\nworkspace = "."', "where the agent would read it"),
        ('[tasks.a]\nprompt = "a"\nfiles = { "../a" = "" }', "cannot be a file of the workspace"),
        ('[tasks.a]\nprompt = "a"\nfiles = { "a" = "", "a/b" = "" }', "cannot be a file of the workspace"),
        ('[tasks.a]\nprompt = "a"\nrestore = "a"', "`restore` is of no use without a `check`"),
    ],
)
def test_a_mistake_is_refused_by_name(tmp_path, text, complaint):
    (tmp_path / "a.toml").write_text(text)

    with pytest.raises(UsageError) as refusal:
        many.load(tmp_path / "a.toml")

    assert complaint in str(refusal.value)


def test_such_a_file_is_found_in_a_folder_and_is_in_no_snapshot(repo):
    listed = '[tasks.peek]\nprompt = \'test -e "$1/tasks/mise.toml" && ls "$1/tasks" > seen\'\n'
    graded = "expect = [{ file = 'seen', matches = '^mise.toml\\n$' }]"
    repo.commit(
        {"armrunner.toml": TALKING, "tasks/all.toml": listed + graded, "tasks/mise.toml": "[tasks.b]\nrun = ''"}
    )

    assert repo.run().only["pass"]
    assert repo.run("--tasks peek").only["pass"]
    assert "only an agent's run can try its expectations" in repo.run("tasks check peek").out
