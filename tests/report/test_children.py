"""A run with child agents: what `show` makes of it, and what leaves the run folder."""

import json
import re
import shutil

import pytest

from tests.support.delegating import PRIVATE, delegating_run
from tests.support.provider import Provider
from tests.support.repo import Repo


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("children"))
    with Provider() as provider:
        return repo, delegating_run(repo, provider)


def test_each_child_stands_under_the_call_that_started_it(ran):
    shown = ran[0].run("show t").out

    in_order = [
        "job: Count.",
        "┆ Child agent 1\n  ┆ mock/m1, 2 model calls, 2,100 tokens, $0.2000\n  ┆ Prompt\n  ┆   Count.\n  ┆ 1. look",
        r"┆   > «\u001b»[2J</script>",
        f"┆ Model\n  ┆   Three, {PRIVATE}.",
        "job: Sum.",
        "┆ Child agent 2\n  ┆ mock/m1, 1 model call, 1,050 tokens, $0.1000",
        "┆   Seven.",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), shown, re.DOTALL), shown


def test_a_run_without_its_requests_shows_the_trace_alone(ran):
    repo, run = ran
    shutil.copytree(run.folder, repo.path / "../bare", ignore=shutil.ignore_patterns("requests"))

    shown = repo.run("show ../bare t").out

    assert "job: Sum." in shown
    assert "┆" not in shown


def test_the_parts_add_up_to_the_trials_tokens_with_the_childrens(ran):
    result, (arm,) = ran[1].only, ran[1].summary["token_parts"]["arms"]
    parts = result["token_parts"]

    assert (sum(parts["input"].values()), parts["cached"], parts["output"]) == (6000, 2400, 300)
    assert parts["input"].keys() == {"tools", "user", "earlier_output", "results:delegate", "results:look"}
    assert (arm["input"], arm["cached_share"]) == (parts["input"], 0.4)


def test_nothing_of_the_requests_is_in_a_bundle_and_every_export_works(ran):
    repo, run = ran

    repo.run("export --out bundle")
    repo.run("export --format atif --out atif")

    published = "".join(path.name + path.read_text() for path in (repo.path / "bundle").rglob("*"))
    assert PRIVATE in (run.folder / "requests/working/t#1.jsonl").read_text()
    assert not re.search(f"{PRIVATE}|Seven|results:", published)
    (ours,), (theirs,) = run.summary["arms"], json.loads(repo.run("report bundle --format json").out)["arms"]
    assert (theirs["means"], theirs["spent"]) == (ours["means"], ours["spent"])
    (trajectory,) = (repo.path / "atif").rglob("*.json")
    assert "Count." in trajectory.read_text()
    assert all("working" in repo.run(f"report --format {name}").out for name in ("csv", "junit"))
