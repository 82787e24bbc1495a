from collections import Counter

from armrunner.store.schedule import blocks
from tests.support.shell_agent import SOLVE, two_arms

TASKS = [f"t-{number}" for number in range(12)]
ARMS = ["a", "b", "c"]


def test_every_task_comes_before_any_repeat_and_the_arms_take_turns_going_first():
    order = list(blocks(TASKS, ARMS, 3, seed=0))

    assert [block.attempt for block in order] == [1] * 12 + [2] * 12 + [3] * 12
    assert all(sorted(block.arms) == ARMS for block in order)
    assert Counter(block.arms[0] for block in order[:12]) == dict.fromkeys(ARMS, 4)
    assert len({(block.task, block.arms[0]) for block in order}) == 36


def test_the_seed_alone_decides_the_order():
    def order(tasks, seed):
        return [block.task for block in blocks(tasks, ARMS, 1, seed)]

    assert order(TASKS, 0) == order(TASKS[::-1], 0) != order(TASKS, 1)


def test_trials_run_in_that_order(repo):
    two_arms(repo, SOLVE, SOLVE, tasks=3)

    lines = repo.run("--concurrency 1 --repeat 2 --seed 5").lines

    planned = [key for block in blocks(TASKS[:3], ["ref:HEAD", "working"], 2, 5) for key in block.trials]
    assert [(line["arm"], line["task"], line["attempt"]) for line in lines] == planned


def test_concurrency_is_reached_and_kept_to(repo, tmp_path):
    # The first four can end only by running at once.
    script = f"""
        echo + >> {tmp_path}/log
        until [ "$(grep -c + {tmp_path}/log)" -ge 4 ]; do sleep 0.02; done
        echo - >> {tmp_path}/log; {SOLVE}
    """
    two_arms(repo, script, script, tasks=6)

    assert repo.run("--concurrency 4 --timeout 60").failures() == {}
    marks = (tmp_path / "log").read_text().split()
    assert max(marks[:end].count("+") - marks[:end].count("-") for end in range(len(marks))) == 4
