"""Measure a judge on statements whose truth is known by construction.

    python scripts/measure_judge.py --judge ollama/qwen3:4b

An agent plays back each case of judge_cases.toml, and the real command has it judged. Each statement is asked once.
Other flags, such as --judge-agent or --budget, go to armrunner.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from armrunner import load_run
from armrunner.stats.agreement import Agreement

CASES = Path(__file__).with_name("judge_cases.toml")
_PLAYER = """\
import json, pathlib, sys

case = json.loads(pathlib.Path(__file__).with_name("cases.json").read_text())[sys.stdin.read().strip()]
for number, (tool, arguments, result) in enumerate(case.get("calls", [])):
    print(json.dumps({"type": "tool_call", "id": str(number), "name": tool, "arguments": arguments}))
    print(json.dumps({"type": "tool_result", "id": str(number), "output": result, "error": result.startswith("Error")}))
for name in case.get("before", {}):
    pathlib.Path(name).unlink()
for name, text in case.get("after", {}).items():
    pathlib.Path(name).write_text(text)
print(json.dumps({"type": "model", "text": case["reply"], "cost": 0}))
"""


def write_project(folder: Path, cases: dict[str, Any], config: dict[str, Any]) -> None:
    tasks = {
        f"{group}-{name}-{truth}": {
            "family": group,
            "prompt": case["prompt"],
            "files": case.get("before", {}),
            "expect": [{"judge": case[truth]}],
        }
        for group, members in cases.items()
        for name, case in members.items()
        for truth in ("true", "false")
    }
    player = folder / "player/play.py"
    player.parent.mkdir()
    player.write_text(_PLAYER)
    by_prompt = {case["prompt"]: case for members in cases.values() for case in members.values()}
    player.with_name("cases.json").write_text(json.dumps(by_prompt))
    (folder / "statements.toml").write_text(tomli_w.dumps({"tasks": tasks}), encoding="utf-8")
    own = {"arms": "default", "agent": "player", "model": "none/played", "tasks": "statements.toml", "retries": 0}
    own_agent = {"agents": {"player": {"command": [sys.executable, str(player)]}}}
    tables = {key: config[key] for key in ("providers", "prices") if key in config}
    (folder / "armrunner.toml").write_text(tomli_w.dumps(own | own_agent | tables), encoding="utf-8")


def report(out: Path, statements: int) -> None:
    run = load_run(out)
    results = list(run.results())
    groups = {"all": results} | {truth: [r for r in results if r.task.endswith(truth)] for truth in ("true", "false")}
    groups |= {family: [r for r in results if r.family == family] for family in sorted({r.family for r in results})}
    print("| Statements | Asked | Right | Wrong | No decision |\n|---|---|---|---|---|")
    for name, members in groups.items():
        decided = [result for result in members if result.status != "error"]
        right = sum((result.status == "pass") == result.task.endswith("true") for result in decided)
        print(f"| {name} | {len(members)} | {right} | {len(decided) - right} | {len(members) - len(decided)} |")
    pairs = [(r.task.endswith("true"), r.status == "pass") for r in results if r.status != "error"]
    kappa = Agreement.of(pairs).kappa
    print(f"\nKappa, over those with a decision: {'undefined' if kappa is None else f'{kappa:.2f}'}.")
    print(f"Quotes that are not in the evidence: {run.summary()['judge']['misquoted']}.")
    if len(results) < statements:
        print(f"The run stopped with {statements - len(results)} of {statements} statements not asked.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--judge", required=True, metavar="MODEL")
    parser.add_argument("--config", type=Path, help="an armrunner.toml with the judge's [providers] and [prices]")
    parser.add_argument("--cases", type=Path, default=CASES, help="cases of your own")
    parser.add_argument("--out", type=Path, help="a folder in which to keep the run")
    given, others = parser.parse_known_args()
    try:
        cases = tomllib.loads(given.cases.read_text(encoding="utf-8"))
        config = tomllib.loads(given.config.read_text(encoding="utf-8")) if given.config else {}
    except (OSError, ValueError) as error:
        parser.error(f"cannot read --cases or --config: {error}")
    with tempfile.TemporaryDirectory() as folder:
        write_project(Path(folder), cases, config)
        out = (given.out or Path(folder, "run")).resolve()
        command = [sys.executable, "-m", "armrunner", "--judge", given.judge, "--out", str(out), *others]
        status = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=False).returncode
        if status == 2:  # refused, and it has said why
            return status
        report(out, 2 * sum(map(len, cases.values())))
    return 0


if __name__ == "__main__":
    sys.exit(main())
