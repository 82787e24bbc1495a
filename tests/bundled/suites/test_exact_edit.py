import ast
import hashlib
import json
import lzma
import re
import sqlite3
import subprocess
from collections import Counter
from contextlib import closing
from functools import cache

import pytest

from armrunner.bundled.tasks import exact_edit
from tests.bundled.suites.exact_edit_reader import follow
from tests.support.repo import CHECKOUT

# Runs are comparable only while this holds, so change it on purpose or not at all.
SUITE_SHA256 = "f55a7b89772441ea4b5a6a87b603172d911bde14e86e955339ef269e0cc5702d"

UPSTREAM = CHECKOUT.parent / "shared" / "data" / "explicit-edit-v1.json.xz"
IDS = exact_edit.ids()

build = cache(exact_edit.build)


def texts(tree):
    return {path: entry.data.decode() for path, entry in tree.items()}


def sources(suffix):
    """Every file of one type in the suite, before and after the edit."""
    trees = [tree for task in map(build, IDS) for tree in (task.workspace, task.expected)]
    found = {entry.data.decode() for tree in trees for path, entry in tree.items() if path.endswith(suffix)}
    assert found
    return sorted(found)


def test_the_suite_is_pinned():
    digest = hashlib.sha256()
    for task in map(build, IDS):
        record = [task.id, task.prompt, texts(task.workspace), texts(task.expected)]
        digest.update(json.dumps(record, sort_keys=True).encode())
    assert digest.hexdigest() == SUITE_SHA256


def test_226_tasks_in_21_families():
    assert Counter(task_id.rpartition("-")[2] for task_id in IDS) == {"plain": 109, "unicode": 117}
    assert [build(task_id).id for task_id in IDS] == IDS
    assert len({build(task_id).family for task_id in IDS}) == 21


def test_an_unknown_id_is_refused():
    with pytest.raises(KeyError, match="unique-7-plain"):
        exact_edit.build("unique-7-plain")


@pytest.mark.parametrize("task_id", IDS)
def test_the_prompt_alone_leads_to_the_expected_tree(task_id):
    task = build(task_id)
    assert task.expected != task.workspace
    assert follow(task.prompt, texts(task.workspace)) == texts(task.expected)


@pytest.mark.parametrize(
    ("said", "instead"),
    [("all 10 ", "all 9 "), ("all 10 occurrences", "the only occurrence"), ("replace all", "swap all")],
)
def test_the_reader_refuses_a_prompt_that_is_wrong(said, instead):
    task = build("replace-all-10-plain")
    with pytest.raises(AssertionError):
        follow(task.prompt.replace(said, instead), texts(task.workspace))


def test_prompts_are_ascii_and_fit_in_one_linux_argument():
    assert all(build(task_id).prompt.isascii() for task_id in IDS)
    assert max(len(build(task_id).prompt) for task_id in IDS) < 128 * 1024


def test_every_twin_quotes_a_character_that_its_plain_task_does_not():
    hidden = re.compile(r"\\u(200b|2060|2011|00a0)")
    for task_id in IDS:
        if task_id.endswith("-plain"):
            assert not hidden.search(build(task_id).prompt), task_id
            assert hidden.search(build(task_id.replace("-plain", "-unicode")).prompt), task_id


@pytest.mark.parametrize(
    "task_id",
    [
        "language-select-10-go-plain",
        "multi-file-10-plain",
        "select-one-10-unicode",
        "select-subset-10-plain",
        "distinct-edits-10-plain",
        "unicode-fix-1-minus-unicode",
    ],
)
def test_decoys_fail_a_replacement_that_ignores_its_scope(task_id):
    task = build(task_id)
    files = texts(task.workspace)
    for old, new in re.findall(r'("[^"]+") with ("[^"]+")', task.prompt):
        files = {path: text.replace(json.loads(old), json.loads(new)) for path, text in files.items()}
    files["untouched.txt"] = texts(task.workspace)["untouched.txt"]  # the task's own decoy must do it
    assert files not in (texts(task.workspace), texts(task.expected))


def test_line_endings_are_what_the_literal_cases_say():
    for variant in ("plain", "unicode"):
        crlf, unended = (build(f"literal-1-{case}-{variant}") for case in ("crlf", "no-final-newline"))
        for text in (texts(crlf.workspace)["gate.txt"], texts(crlf.expected)["gate.txt"]):
            assert text.count("\r") == text.count("\n") == text.count("\r\n") > 1
        assert not texts(unended.workspace)["gate.txt"].endswith("\n")


def test_python_fixtures_parse():
    assert {len(ast.parse(source).body) for source in sources(".py")} == {10, 11}


def test_json_fixtures_parse():
    assert {len(json.loads(source)["sailings"]) for source in sources(".json")} == {10, 11}


def test_sql_fixtures_run():
    for source in sources(".sql"):
        with closing(sqlite3.connect(":memory:")) as database:
            database.executescript(source)
            assert database.execute("SELECT count(*) FROM sailings").fetchone()[0] in (10, 11)


def test_shell_fixtures_parse():
    for source in sources(".sh"):
        result = subprocess.run(["sh", "-n"], input=source.encode(), capture_output=True, check=False)
        assert (result.returncode, result.stderr) == (0, b"")


@pytest.mark.full
@pytest.mark.skipif(not UPSTREAM.exists(), reason="needs a dump of Explicit Edit's tasks")
def test_ids_families_and_file_counts_are_upstreams():
    upstream = json.loads(lzma.decompress(UPSTREAM.read_bytes()))
    assert [(task.id, task.family, len(task.workspace)) for task in map(build, IDS)] == [
        (task["id"], task["category"], len(task["input"])) for task in upstream
    ]
