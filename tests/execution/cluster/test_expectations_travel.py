"""Expectations, turns, counters and a check's set-up, on workers and in shards."""

import pytest

from tests.support.acting import TALKING, by_task, call, write_tasks

pytestmark = pytest.mark.agents


def test_a_cluster_and_shards_grade_alike_and_keep_what_a_regrade_needs(repo, cluster):
    talk = {
        "prompt": call("search") + "touch draft",
        "turns": [call("search") + "rm draft"],
        "check_setup": 'echo "${NODE:-driver}" > where',
        "check": 'cat "$ARMRUNNER_CHECK_FOLDER/where"',
        "expect": [{"file": "draft", "turn": 1}, {"tool": "create"}],
    }
    tasks = {
        "talk": talk,
        "quick": {"prompt": call("search") + "sleep 600", "stop_after": 2, "expect": [{"tool": "s*"}]},
    }
    config = TALKING + '[metrics.searches]\ntool = "search"'
    write_tasks(repo, tasks, config)

    on_workers = repo.run(f"--out ray --ray {cluster.address}")
    for number in (1, 2):
        repo.run(f"--shard {number}/2 --out shards/{number}")
    merged = repo.run("merge shards --out merged")

    for run, place in ((on_workers, "first"), (merged, "driver")):
        results = by_task(run)
        assert (results["talk"]["score"], results["quick"]["score"]) == (pytest.approx(2 / 3), 1)
        assert results["talk"]["metrics"] == {"searches": 2}
        assert results["talk"]["expectations"][0]["detail"] == f"The check passed: {place}"
    talk["expect"].pop()
    write_tasks(repo, tasks, config)
    for run in (on_workers, merged):
        repo.run(f"regrade {run.folder}")
        assert run.failures() == {}
