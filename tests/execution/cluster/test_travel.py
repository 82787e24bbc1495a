"""What goes to the workers, what stays behind, and what comes back."""

import pytest

from tests.execution.cluster.nodes import WORKERS_TOKEN
from tests.support.provider import KEY
from tests.support.shell_agent import A_SERVER, CONFIG, SOLVE, answer, refuse, two_arms

pytestmark = pytest.mark.agents

DRIVERS_TOKEN = "token-of-the-driver"
TOOL = '''
    import os

    def put(path: str) -> str:
        """Write a file."""
        open(path, "w").write("new\\n")
        return f"{__file__} has {os.environ['SERVICE_TOKEN'][::-1]}, and sees {os.path.exists('SHARED')}"
'''


def test_a_local_run_resumes_on_a_worker_that_sets_up_once_for_itself(repo, cluster, shared):
    setup = f'echo "WHAT ${{NODE:-driver}}" >> {shared}/setups; test ! -e built && echo "${{NODE:-driver}}" > built'
    start = repo.at("../upstream")
    start.git("init", "-q")
    commit = start.commit({"a.txt": "old\n", "gone.txt": ""})
    for name, command in (("fix", setup.replace("WHAT", "task")), ("broken", "echo no compiler; exit 7")):
        toml = f"repo = '{start.path}'\ncommit = '{commit}'\nsetup = '{command}'\ncheck = 'grep new a.txt'\n"
        repo.write({f"tasks/{name}/task.toml": toml, f"tasks/{name}/prompt.md": '. "$1/agent.sh"'})
    agent = f'{SOLVE}rm gone.txt; cat built "$1/built" > where.txt'
    repo.commit({"armrunner.toml": f"{CONFIG}[arm]\nsetup = '{setup.replace('WHAT', 'arm')}'", "agent.sh": agent})
    repo.run("--out out --tasks fix")
    repo.write({"agent.sh": "exit 1"})

    outcome = repo.run(f"--resume out --tasks broken --repeat 3 --ray {cluster.address}", expect=3)

    fixes = sorted((line for line in outcome.lines if line["task"] == "fix"), key=lambda line: line["attempt"])
    places = [(outcome.folder / line["changes"] / "where.txt").read_text().split() for line in fixes if line["pass"]]
    assert places == [["driver", "driver"], ["first", "first"], ["first", "first"]]
    assert "deleted" in (outcome.folder / f"{fixes[-1]['changes']}.json").read_text()
    assert (shared / "setups").read_text().splitlines() == ["arm driver", "task driver", "arm first", "task first"]
    broken = [line for line in outcome.lines if line["task"] == "broken"]
    assert [(line["failure"], "no compiler" in line["detail"]) for line in broken] == [("runner", True)] * 3


def test_a_worker_uses_its_own_credentials_and_sandbox_and_its_run_can_be_replayed(repo, cluster, shared, provider):
    config = f'agent = "basic"\n[arm]\nextensions = ["tool.py"]\nenv = {{ SERVICE_TOKEN = "{DRIVERS_TOKEN}" }}\n'
    repo.task("edit")
    repo.commit({"armrunner.toml": config + provider.config, "tool.py": TOOL.replace("SHARED", str(shared))})
    (repo.home.parent / "bin/bwrap").symlink_to("/bin/false")
    provider.replies = [("put", {"path": "a.txt"})]

    paid = repo.run(f"--arms working --model mock/m1 --tasks edit --sandbox bwrap --ray {cluster.address}")

    said = f"/tmp/armrunner-sandbox/tooling/tool.py has {WORKERS_TOKEN[::-1]}, and sees False"
    assert paid.only["pass"]
    assert [event["output"] for event in paid.trace(paid.only) if event["type"] == "tool_result"] == [said]
    assert paid.record["no_sandbox"] is None
    assert "no sandbox" not in paid.out + paid.err
    on_the_worker = b"".join(path.read_bytes() for path in cluster.first.home.rglob("*") if path.is_file())
    assert b"def put" in on_the_worker
    assert DRIVERS_TOKEN.encode() not in on_the_worker
    assert not any(KEY in path.read_text() for path in paid.folder.rglob("*.json*"))

    replayed = repo.run(f"--arms working --model replay:latest --ray {cluster.client_address}")

    assert (replayed.only["pass"], replayed.only["replay"]) == (True, {"recorded_pass": True, "divergence": None})
    assert len(provider.requests) == 2


def test_the_summary_says_that_a_worker_had_no_sandbox(repo, cluster):
    repo.use()
    repo.task("edit")
    script = 'def run(task, agent):\n    agent.call("shell", command="echo new > a.txt")\n    return "done"\n'
    tool = """
        from pathlib import Path

        def idle() -> str:
            "Do nothing."

        if Path("a.txt").exists():  # in a trial, and not in the preflight
            Path(__file__).with_name("state").touch()
    """
    config = 'agent = "basic"\nmodel = "scripted"\n[arm]\nextensions = ["tool.py"]\nscript = "script.py"\n'
    repo.commit({"armrunner.toml": config, "script.py": script, "tool.py": tool})
    (cluster.first.bin / "bwrap").symlink_to("/bin/false")
    try:
        outcome = repo.run(f"--arms working --tasks edit --ray {cluster.address}")
    finally:
        (cluster.first.bin / "bwrap").unlink()

    assert outcome.only["pass"]
    assert "There is no sandbox on the node" in outcome.out
    assert "Something wrote into the snapshot of 'working'" in outcome.out


def test_retries_the_budget_and_the_early_stop_hold_as_they_do_locally(repo, cluster, shared):
    flaky = f"if mkdir {shared}/refused; then {refuse()} exit; fi\n{answer(cost=0.01)}{SOLVE}"
    two_arms(repo, answer(cost=0.01), flaky, tasks=40)

    first = repo.run(f"--ray {cluster.address} --early-stop --budget 0.07 --trial-budget 0.01", expect=3)

    assert first.summary["stop"]["reason"] == "budget"
    assert [line["failure"] for line in first.lines].count("provider") == 1
    assert [(arm["passed"], arm["scored"]) for arm in first.summary["arms"]] == [(0, 3), (3, 3)]

    # Every block is handed to Ray at once. Those that still wait when the verdict is safe must not run.
    second = repo.run("--resume --budget 5 --concurrency 40")

    assert "The cluster has" in second.err
    assert second.summary["comparisons"][0]["verdict"] == "better"
    baseline, candidate = (arm["scored"] for arm in second.summary["arms"])
    assert baseline == candidate < 40


def test_without_a_sandbox_a_blocks_arms_take_turns_at_one_path(repo, cluster):
    look = 'pwd; realpath "$1"; ls -ld --full-time "$1" a.txt; cat "$1/built_at"\n'
    two_arms(repo, f"{look}echo one", f"{look}echo two", tasks=1, config=f'{A_SERVER}[arm]\nsetup = "pwd > built_at"')

    outcome = repo.run(f"--ray {cluster.address}")

    seen = {r["arm"]: [each["text"] for each in outcome.trace(r) if "text" in each] for r in outcome.results}
    first, second = seen["ref:HEAD"], seen["working"]
    assert (first.pop(), second.pop()) == ("one", "two")
    assert [first.pop(), second.pop()] == [arm["snapshot"]["root"] for arm in outcome.record["arms"]], "the driver's"
    assert first == second
