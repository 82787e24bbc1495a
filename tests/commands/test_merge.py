import json
import shutil
from collections import Counter
from xml.etree import ElementTree

import pytest

from tests.support.shell_agent import SOLVE, answer, refuse, two_arms

BASELINE = answer(cost=0.01) + SOLVE
CANDIDATE = answer(cost=0.02) + f'if [ "$n" -lt 2 ]; then {SOLVE}fi\n'
OF_THE_CLOCK = ("started_at", "seconds", "round_details", "time")


def timeless(value):
    if isinstance(value, dict):
        return {key: timeless(each) for key, each in value.items() if key not in OF_THE_CLOCK}
    return [timeless(each) for each in value] if isinstance(value, list) else value


def by_trial(outcome):
    return {(result["arm"], result["task"], result["attempt"]): timeless(result) for result in outcome.results}


def test_three_shards_from_three_checkouts_merge_into_the_results_and_verdict_of_one_run(repo, tmp_path):
    two_arms(repo, BASELINE, CANDIDATE, tasks=10)
    options = "--repeat 2 --fail-on worse"
    whole = repo.run(options, expect=1)
    shards = []
    for number in (1, 2, 3):
        machine = repo.at(tmp_path / f"machine-{number}")
        shutil.copytree(repo.path, machine.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("tmp"))
        shards.append(machine.run(f"{options} --shard {number}/3 --out {tmp_path}/shards/{number}"))
        shutil.rmtree(machine.path)

    merged = repo.run(f"merge {tmp_path}/shards", expect=1, env={"GITHUB_STEP_SUMMARY": str(tmp_path / "step.md")})

    assert by_trial(merged) == by_trial(whole)
    assert len(merged.lines) == 40
    assert timeless(merged.summary) == timeless(whole.summary)
    assert merged.summary["comparisons"][0]["verdict"] == "worse"
    assert (tmp_path / "step.md").read_text().strip().startswith(whole.out.splitlines()[0])
    assert all(merged.trace(result) and (merged.folder / result["changes"]).is_dir() for result in merged.results)
    assert [len(shard.results) for shard in shards] == [12, 14, 14]
    for shard in shards:
        assert set(Counter((result["task"], result["attempt"]) for result in shard.results).values()) == {2}
        assert (shard.summary["comparisons"][0]["verdict"], shard.summary["gates"]) == (None, [])
        assert "armrunner merge" in shard.out


def test_the_arms_take_turns_within_a_shard_and_its_junit_lists_only_its_own_trials(repo):
    two_arms(repo, BASELINE, CANDIDATE, tasks=8)

    shard = repo.run("--shard 2/2 --concurrency 1")

    assert Counter(line["arm"] for line in shard.lines[::2]) == {"ref:HEAD": 2, "working": 2}
    assert len(ElementTree.fromstring(repo.run("report --format junit").out).findall("*/testcase")) == 8
    assert "armrunner merge" in repo.refusal("report --fail-on worse")
    assert "Merge them" in repo.refusal("--resume --repeat 2")
    assert "started with --shard 2/2" in repo.refusal("--resume --shard 1/2")


@pytest.mark.full
def test_a_merge_names_what_is_missing_doubled_or_no_shard(repo):
    two_arms(repo, BASELINE, CANDIDATE, tasks=2)
    repo.run("--shard 2/4 --out two")
    repo.run("--shard 1/2 --out half")
    repo.run("--out whole")
    shutil.copytree(repo.path / "two", repo.path / "again")

    assert "Missing: shard 1/4, 3/4, 4/4." in repo.refusal("merge two")
    assert "both shard 2/4" in repo.refusal("merge two again")
    assert "the same N" in repo.refusal("merge two half")
    assert "is a whole run" in repo.refusal("merge two whole")


@pytest.mark.full
def test_a_damaged_shard_is_refused_and_a_killed_ones_spending_is_counted_once(repo):
    two_arms(repo, BASELINE, CANDIDATE, tasks=2)
    one, two = (repo.run(f"--shard {number}/2 --out shards/{number}").folder for number in (1, 2))
    assert "inside, a run's folder" in repo.refusal("merge shards --out shards/1/sub")
    shutil.copy(one / "results.jsonl", two)
    assert "is not shard 2/2's" in repo.refusal("merge shards")
    (two / "results.jsonl").write_text("")

    merged = repo.run("merge shards", expect=3)

    assert "Shard 2/2 is unfinished" in merged.err
    assert merged.summary["spent"]["known"] == 0.06
    assert "from 2 earlier trials" in repo.run("--dry-run").out
    assert repo.run("--resume").summary["spent"]["known"] == 0.09
    shutil.rmtree(one / "traces")
    assert "has lost traces/" in repo.refusal("merge shards")


@pytest.mark.full
def test_shards_that_differ_are_refused_by_what_differs(repo):
    two_arms(repo, BASELINE, CANDIDATE, tasks=2)
    repo.run("--shard 1/2 --out first")

    def refusal(name, options=""):
        repo.run(f"--shard 2/2 --out {name} {options}")
        return repo.refusal(f"merge first {name}")

    assert "--seed is 0 in one and 7 in the other" in refusal("seed", "--seed 7")
    assert "the task 't-1' is in only one" in refusal("tasks", "--tasks tasks/t-0")
    repo.write({"agent.sh": BASELINE + "# changed\n"})
    assert "the arm 'working' is" in refusal("arm")
    record = json.loads((repo.path / "first/run.json").read_text())
    record["settings"]["shard"], record["agent_versions"]["shell"] = "2/2", "2.0"
    repo.write({"arm/run.json": json.dumps(record)})
    assert "shell is unversioned in one and 2.0" in repo.refusal("merge first arm")


def test_unfinished_and_empty_shards_merge_into_a_run_that_resumes_within_their_budgets(repo, tmp_path):
    two_arms(repo, BASELINE, f"if [ ! -e {tmp_path}/well ]; then {refuse()}exit; fi\n{BASELINE}", tasks=1)
    assert repo.run("--shard 1/2 --out one --retries 0 --budget 1").results == []
    repo.run("--shard 2/2 --out two --retries 0 --budget 1", expect=3)

    merged = repo.run("merge one two --out all", expect=3)
    (tmp_path / "well").touch()
    resumed = repo.run("--resume")

    assert merged.record["settings"]["budget"] == 2
    assert resumed.folder == repo.path / "all"
    assert sorted(line["status"] for line in resumed.lines) == ["error", "pass", "pass"]


def test_a_shard_reuses_only_its_own_blocks(repo):
    two_arms(repo, BASELINE, CANDIDATE, tasks=4)
    repo.run("--out earlier")

    assert [line["reused_from"] for line in repo.run("--shard 1/2 --reuse earlier").lines] == ["earlier"] * 4


@pytest.mark.parametrize(
    ("options", "words"), [("--shard 0/3", "from 1 to N"), ("--shard 3", "I/N"), ("--shard 1/2 --early-stop", "own")]
)
def test_a_shard_that_cannot_work_is_refused(repo, options, words):
    two_arms(repo, BASELINE, CANDIDATE, tasks=1)

    assert words in repo.refusal(options)
