"""Nodes and drivers that go away in the middle of a trial."""

import signal
from collections import Counter
from contextlib import suppress

import psutil
import pytest

from tests.support.repo import read_lines, wait_until
from tests.support.shell_agent import SOLVE, answer, two_arms

pytestmark = pytest.mark.agents


def traces_with_a_cost(repo):
    return [path for path in repo.path.glob("out/traces/*/*.jsonl") if '"cost"' in path.read_text()]


def sleepers(shared):
    """The agents' children, wherever they run."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.environ().get("SLEEPER") == str(shared) else []
    return found


def test_a_node_is_removed_and_every_trial_counts_once(repo, cluster, shared):
    # On `second`, a block's first trial ends and its second hangs. `first` is held until then.
    agent = f"""
        test -e {repo.path} && exit 1
        echo "$n $ARM $NODE" >> {shared}/starts
        {answer(cost=0.01)}
        if [ $NODE = second ] && ! mkdir {shared}/one-done; then sleep 600; fi
        if [ $NODE = first ]; then until [ -e {shared}/go ]; do sleep 0.05; done; fi
        {SOLVE}
    """
    two_arms(repo, f"ARM=ref:HEAD\n{agent}", f"ARM=working\n{agent}", tasks=5, config='[arm]\npass_env = ["NODE"]\n')
    second = cluster.add("second", cpus=1)
    try:
        process = repo.start(f"--ray {cluster.address} --out out --retries 0")
        wait_until(lambda: process.poll() is not None or len(traces_with_a_cost(repo)) == 4, 180)
    finally:
        second.remove()
        (shared / "go").touch()
    outcome = repo.finish(process)

    (lost,) = (line for line in outcome.lines if line["status"] == "error")
    passed = Counter((line["task"], line["arm"]) for line in outcome.lines if line["pass"])
    assert passed == {(f"t-{n}", arm): 1 for n in range(5) for arm in ("ref:HEAD", "working")}
    starts = [line.split() for line in (shared / "starts").read_text().splitlines()]
    assert [node for *_, node in starts].count("second") == 2
    assert Counter((f"t-{n}", arm) for n, arm, _ in starts) == passed + Counter([(lost["task"], lost["arm"])])

    assert "raylet" not in outcome.out
    assert "lost touch with the node" in lost["detail"]
    assert (lost["cost"], lost["partial_cost"], lost["tokens"]["input"]) == (None, 0.01, None)
    assert any(event.get("cost") == 0.01 for event in outcome.trace(lost))
    arms = {arm["name"]: arm for arm in outcome.summary["arms"]}
    assert [(arm["passed"], arm["scored"], arm["errors"]) for arm in arms.values()] == [(5, 5, 0)] * 2
    assert arms[lost["arm"]]["spent"] == {"known": 0.06, "unknown_trials": 1, "estimated": False}


@pytest.mark.parametrize(
    ("stop", "status", "costs"), [(signal.SIGINT, 130, (0.01, 0)), (signal.SIGKILL, -9, (None, 0.01))]
)
def test_a_stopped_driver_ends_its_agents_and_the_run_resumes_here(repo, cluster, shared, stop, status, costs):
    agent = f'{answer(cost=0.01)}if [ "$NODE" ]; then SLEEPER={shared} setsid sleep 600 & wait; fi\n{SOLVE}'
    two_arms(repo, agent, f"{agent}# changed", tasks=2, config='[arm]\npass_env = ["NODE"]\n')
    process = repo.start(f"--ray {cluster.address} --out out --concurrency 1")
    wait_until(lambda: process.poll() is not None or (traces_with_a_cost(repo) and sleepers(shared)), 180)
    process.send_signal(stop)
    repo.finish(process, expect=status)
    wait_until(lambda: not sleepers(shared))

    resumed = repo.run("--resume out --ray off")
    cut_off, *rest = read_lines(repo.path / "out/results.jsonl")
    assert (cut_off["status"], cut_off["killed"]) == ("error", True)
    assert (cut_off["cost"], cut_off["partial_cost"]) == costs
    assert [line["pass"] for line in rest] == [True] * 4
    assert resumed.summary["complete"]
