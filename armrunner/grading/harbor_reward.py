"""Grading a Harbor task: the reward that its script writes counts, and its exit status does not."""

import json
import math
from pathlib import Path
from statistics import fmean

from anyio import to_thread

from armrunner.files.operations import remove
from armrunner.files.tree import Tree
from armrunner.grading.command import out_of_time, run_command
from armrunner.grading.evidence import Evidence, Finding
from armrunner.sandbox.harbor import harbor_sandbox, logs_of
from armrunner.sandbox.sandbox import Sandbox
from armrunner.tasks.task import Check, Harbor, Task

_SECONDS_TO_SOLVE = 600
_LONGEST_REWARD = 1 << 20


async def run_verifier(task: Task, harbor: Harbor, check: Check, evidence: Evidence, sandbox: Sandbox) -> Finding:
    workspace = evidence.workspace

    async def showing(name: str, tree: Tree, env: dict[str, str]) -> Sandbox:
        return await to_thread.run_sync(
            lambda: harbor_sandbox(sandbox, task, workspace, harbor.env | env, shown={name: tree})
        )

    if harbor.solve_first:
        solve = Check("bash -c /solution/solve.sh", task.timeout or _SECONDS_TO_SOLVE)
        await run_command(solve, evidence, await showing("solution", harbor.solution, harbor.solution_env))
    sandbox_with_tests = (await showing("tests", harbor.tests, harbor.tests_env)).with_network(not harbor.tests_offline)
    rewards = logs_of(workspace) / "verifier"
    await to_thread.run_sync(_empty, rewards)  # of any reward that the agent gave itself
    ran = await run_command(check, evidence, sandbox_with_tests)
    output = "\n".join(ran.lines)
    try:
        return out_of_time(check, ran) if ran.ending.timed_out else _finding(_read_rewards(rewards), output)
    except (OSError, ValueError, RecursionError, OverflowError) as error:
        return Finding(f"The verifier gave no reward: {error}{_last_words(output)}", output, error="grader")
    finally:
        await to_thread.run_sync(_empty, rewards)  # of what a recovery round must not read


def _empty(folder: Path) -> None:
    remove(folder)
    folder.mkdir()


def _read_rewards(folder: Path) -> dict[str, float]:
    present = [folder / name for name in ("reward.json", "reward.txt") if (folder / name).exists()]
    if folder.is_symlink() or not present:
        raise ValueError("it wrote neither reward.json nor reward.txt to /logs/verifier")
    path = present[0]
    if path.is_symlink() or not path.is_file() or not 0 < path.stat().st_size < _LONGEST_REWARD:
        raise ValueError(f"{path.name} is empty, or no ordinary file")
    try:
        rewards = json.loads(path.read_bytes()) if path.suffix == ".json" else {"reward": float(path.read_bytes())}
    except ValueError:
        rewards = {}
    if not (isinstance(rewards, dict) and rewards and all(map(_is_finite, rewards.values()))):
        raise ValueError(f"{path.name} holds something other than finite numbers")
    return rewards


def _is_finite(value: object) -> bool:
    return isinstance(value, int | float) and math.isfinite(value)


def _finding(rewards: dict[str, float], output: str) -> Finding:
    counted = {"reward": rewards["reward"]} if "reward" in rewards else rewards
    short = [f"{name} = {value:g}" for name, value in counted.items() if value < 1]
    if not short:
        return Finding(None, output, proof="The verifier gave the full reward.")
    earned = fmean(min(1, max(0, value)) for value in counted.values())
    return Finding(f"The verifier gave {', '.join(short)[:200]}{_last_words(output)}", output, partial=earned)


def _last_words(output: str) -> str:
    last = output.strip().rpartition("\n")[2].strip()[:200]
    return f". Its last line: {last}" if last else "."
