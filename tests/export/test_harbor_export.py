import tempfile
import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from armrunner.export.harbor.files import rules_of
from armrunner.export.harbor.verify import tree_faults
from armrunner.files.disk import write_tree
from armrunner.files.tree import Entry, changes_between, folders_of
from armrunner.grading.grade import grade_files
from armrunner.tasks.catalog import SUITES
from armrunner.tasks.task import Task
from tests.export.harbor import in_harbor
from tests.support.shell_agent import CONFIG, answer

LOAD = """
import json, sys
from harbor.models.task.task import Task
print(json.dumps({Task(path).name: Task(path).instruction for path in sys.argv[1:] if Task.is_valid_dir(path)}))
"""
ENTRIES = [
    *(Entry(data) for data in (b"", b"x\n", b"x", b"x \r\n")),
    Entry(b"x\n", "executable"),
    Entry(b"x\n", "symlink"),
    Entry(kind="folder"),
]
EDITS = st.dictionaries(
    st.sampled_from(["a", "d", "d/a", "d/e", "d/e/a"]), st.sampled_from([*ENTRIES, None]), max_size=2
)


def edited(tree, edits):
    present = {path: entry for path, entry in (tree | edits).items() if entry}
    return {path: entry for path, entry in present.items() if path not in folders_of(present)}


@settings(max_examples=200)
@given(EDITS, EDITS, EDITS, st.sampled_from(["exact", "text"]), st.sampled_from([[], ["e"], ["d/a"]]))
def test_the_exported_verifier_agrees_with_the_tree_grader(first, wanted, slips, compare, ignore):
    start = edited({}, first)
    expected = edited(start, wanted)
    left = edited(expected, slips)
    task = Task(
        id="t", family="t", prompt="", reference=changes_between(start, expected), compare=compare, ignore=ignore
    )

    with tempfile.TemporaryDirectory() as folder:
        write_tree(Path(folder), left)
        faults = list(tree_faults(rules_of(task, start, in_git=False), Path(folder)))

    assert bool(faults) == bool(grade_files(task, start, changes_between(start, left)).failure)


def test_a_tasks_settings_and_solution_are_carried_over(repo):
    repo.task("a b-1", toml='timeout = 7\nfamily = "odd \\"one\\" \\U0001F600"')

    repo.run("export --format harbor --tasks tasks --out out")

    folder = repo.path / "out/a_b-1"
    config = tomllib.loads((folder / "task.toml").read_text())
    assert (config["agent"]["timeout_sec"], config["metadata"]["armrunner"]["family"]) == (7, 'odd "one" \U0001f600')
    assert [(folder / part / "a.txt").read_text() for part in ("environment/workspace", "solution/changed")] == [
        "old\n",
        "new\n",
    ]
    assert "Harbor task already" in repo.refusal("export --format harbor --tasks out --out again")
    assert "--tasks scenarios" in repo.refusal("export scenarios --format harbor --out again")
    assert not list(repo.path.glob("*again*"))


@pytest.mark.agents
def test_harbor_loads_every_suite_and_its_solutions_pass_when_read_back(repo):
    repo.use()
    repo.run(f"export --format harbor --tasks {','.join(SUITES)} --sample 1 --out out")
    folders = sorted((repo.path / "out").iterdir())

    loaded = in_harbor(repo, LOAD, *folders)

    assert sorted(loaded) == sorted(repo.run(f"--list --tasks {','.join(SUITES)} --sample 1").out.split())
    assert loaded == {folder.name: (folder / "instruction.md").read_text() for folder in folders}
    assert f"{len(folders)} sound, 0 not." in repo.run("tasks check out").out


@pytest.mark.agents
def test_right_and_wrong_work_is_graded_alike_before_and_after_an_export(repo):
    repo.use()
    fixed = repo.at("../upstream")
    fixed.git("init", "-q")
    source = f'repo = "{fixed.path.resolve()}"\ncommit = "{fixed.commit({"b.txt": "b"})}"\n'
    repo.write({"armrunner.toml": CONFIG.replace('"off"', '"bwrap"')})
    check = 'compare = "off"\ncheck = "sh hidden/test.sh"\n'
    asked = '[answer]\ncontains = ["42"]\n'

    def reply(text):  # the same answer in both ways, and nothing of what an export adds to the prompt
        return f"echo new > a.txt; test $PWD != /app || echo {text} > armrunner-answer.txt\n{answer(text=text)}exit\n"

    cases = {
        "pass-exact": ("echo new > a.txt", None),
        "fail-eof": ("printf new > a.txt", None),
        "fail-extra": ("echo new > a.txt; touch b", None),
        "fail-link": ("echo new > /tmp/a; ln -sf /tmp/a a.txt", None),
        "pass-text": ("printf 'new \\r\\n' > a.txt", 'compare = "text"'),
        "pass-ignored": ("echo new > a.txt; touch b.log", 'ignore = ["*.log"]'),
        "pass-check": ("echo new > a.txt; touch hidden", check),
        "fail-check": ("mkdir hidden; echo true > hidden/test.sh", check),
        "pass-restored": ("rm a.txt; touch b", 'compare = "off"\ncheck = "test -e a.txt -a ! -e b"\nrestore = ["?*"]'),
        "pass-answer": (reply("42"), asked),
        "fail-answer": (reply("41"), asked),
    }
    for name, (script, toml) in cases.items():
        repo.task(name, prompt=script, toml=toml)
    repo.write({f"tasks/{kind}-check/hidden/hidden/test.sh": "grep -q new a.txt" for kind in ("pass", "fail")})
    repo.write(
        {
            "tasks/pass-repository/prompt.md": "git mv b.txt c.txt",
            "tasks/pass-repository/reference/c.txt": "b",
            "tasks/pass-repository/task.toml": f'{source}compare = "exact"\ndeleted = ["b.txt"]',
        }
    )
    repo.run("export --format harbor --tasks tasks --out out")

    before, after = ({r["task"]: r["status"] for r in repo.run(f"--tasks {each}").results} for each in ("tasks", "out"))

    assert before == after == {name: name[:4] for name in (*cases, "pass-repository")}
