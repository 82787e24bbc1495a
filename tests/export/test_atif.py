import json

import pytest

from armrunner.agents.registry import ADAPTERS
from tests.export.harbor import in_harbor
from tests.support.default_runs import add_default_run
from tests.support.shell_agent import CONFIG, SOLVE, answer, refuse, say

VALIDATE = """
import json, sys
from harbor.utils.trajectory_validator import TrajectoryValidator
validators = {path: TrajectoryValidator() for path in sys.argv[1:]}
print(json.dumps({path: each.get_errors() for path, each in validators.items() if not each.validate(path)}))
"""
UNRULY = (
    say(type="tool_call", id="a", name="patch", arguments="free text")
    + refuse("429 wait")
    + answer(text="\ud83d thinking")
    + say(type="tool_result", id="a", error=True, output="late")
    + say(type="tool_result", id="stray", output="no call")
)


def export_unruly(repo):
    repo.write({"armrunner.toml": f'{CONFIG}resume = ["sh", "-c", {json.dumps(SOLVE + answer(tokens=7))}]\n'})
    repo.task("a|b", prompt=UNRULY)
    repo.task("lost", prompt=SOLVE)
    run = repo.run("--oracle-recoveries 1")
    (run.folder / "traces/working/lost#1.jsonl").unlink()
    assert "Left out working lost#1" in repo.run("export --format atif --out atif/unruly").err
    (path,) = (repo.path / "atif/unruly").rglob("*.json")
    return json.loads(path.read_text())


def test_results_join_their_calls_step_and_each_round_has_its_prompt(repo):
    trajectory = export_unruly(repo)
    prompt, call, error, said, recovery, last = trajectory["steps"]

    assert [step["source"] for step in trajectory["steps"]] == ["user", "agent", "system", "agent", "user", "agent"]
    assert (prompt["message"], error["message"], "a.txt" in recovery["message"]) == (UNRULY, "429 wait", True)
    assert call["tool_calls"] == [{"tool_call_id": "a", "function_name": "patch", "arguments": {"input": "free text"}}]
    assert call["observation"]["results"] == [{"source_call_id": "a", "content": "late", "extra": {"error": True}}]
    assert said["observation"]["results"] == [{"content": "no call", "extra": {"error": False}}]
    assert (last["metrics"]["prompt_tokens"], trajectory["final_metrics"]["total_prompt_tokens"]) == (7, 107)
    assert (trajectory["extra"]["task"], trajectory["extra"]["status"]) == ("a|b", "pass")


@pytest.mark.agents
def test_harbors_validator_accepts_the_trajectories_of_every_agent(repo):
    repo.use()
    for agent in ADAPTERS:
        repo.run(f"export {add_default_run(repo, agent).folder} --format atif --out atif/{agent}")
        trajectory = json.loads((repo.path / f"atif/{agent}/default/single-line#1.json").read_text())
        steps = [step for step in trajectory["steps"] if "tool_calls" in step]
        assert (trajectory["agent"]["name"], trajectory["extra"]["status"], bool(steps)) == (agent, "pass", True)
        assert all(len(step["tool_calls"]) == len(step["observation"]["results"]) for step in steps)
    broken = export_unruly(repo)
    broken["steps"][1]["observation"]["results"][0]["source_call_id"] = "another"
    repo.write({"atif/broken.json": json.dumps(broken)})

    errors = in_harbor(repo, VALIDATE, *(repo.path / "atif").rglob("*.json"))

    assert list(errors) == [str(repo.path / "atif/broken.json")], errors
