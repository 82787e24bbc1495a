"""Each folder under fixtures/ was written by a released version, and must never be changed."""

import hashlib
import importlib
import json
import shutil
from pathlib import Path

import pytest

FIXTURES = sorted(Path(__file__).with_name("fixtures").glob("v*"))


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_a_run_folder_of_an_earlier_version_is_reported_on_and_resumed(repo, fixture):
    shutil.copytree(fixture / "project", repo.path, dirs_exist_ok=True)
    run = Path(shutil.copytree(fixture / "run", repo.path / "../run"))
    then = json.loads((run / "summary.json").read_text())
    kept = (run / "results.jsonl").read_bytes()

    now = json.loads(repo.run("report ../run --format json").out)
    resumed = repo.run("--resume ../run --budget 100")

    for key, fields in {
        "arms": ("name", "passed", "scored", "errors", "spent"),
        "comparisons": ("difference", "p"),
    }.items():
        assert [[each[field] for field in fields] for each in now[key]] == [
            [each[field] for field in fields] for each in then[key]
        ]
    assert [each["task"] for each in now["disagreements"]] == [each["task"] for each in then["disagreements"]] != []
    assert (then["complete"], resumed.summary["complete"]) == (False, True)
    assert (run / "results.jsonl").read_bytes().startswith(kept)
    assert "changed 0 of" in repo.run("regrade ../run").err
    assert {task["id"]: task["hash"] for task in repo.run().record["tasks"]} == {
        t["id"]: t["hash"] for t in resumed.record["tasks"]
    }


@pytest.mark.parametrize(
    ("suite", "released"),
    [
        ("exact_edit", "1749067c7f2fcfd1"),
        ("scenarios", "ac452a0655557b4e"),
        ("editbench", "0d1ba205a948ebfe"),
        ("questions", "6871c423d71ada6b"),
    ],
)
def test_the_bundled_tasks_are_as_released(suite, released):
    """A run refuses to resume once one of its tasks has changed."""
    module = importlib.import_module(f"armrunner.bundled.tasks.{suite}")
    digests = "".join(module.build(name).digest() for name in module.ids())

    assert hashlib.sha256(digests.encode()).hexdigest().startswith(released)


def test_the_names_that_released_arms_and_suites_import_are_where_they_were():
    from armrunner.basic.builtin import read_file
    from armrunner.tasks.task import Task, edit_task

    assert "fixtures" in read_file(__file__)
    assert isinstance(edit_task("t", "Edit.", {"a": "old"}, {"a": "new"}), Task)
