"""The files of one Harbor task."""

import inspect
import json
import shlex
from collections.abc import Mapping

import msgspec
import tomli_w

from armrunner.export.harbor import verify
from armrunner.files import globs
from armrunner.files.tree import Changes, Entry, Tree, folders_of, tree_of, with_changes
from armrunner.tasks.task import Task

ANSWER_FILE = "armrunner-answer.txt"
_SECONDS_TO_COMPARE = 60


def task_files(task: Task, start: Tree, git: Tree) -> Tree:
    """Every file of the Harbor task.

    `start` is the workspace as an agent finds it, less the .git folder, which is `git`.
    """
    solution = _solution(task)
    prompt = task.prompt
    if task.answer:  # Harbor hands no final message to a verifier
        prompt = f"{prompt.rstrip()}\n\nWrite your final answer, and nothing else, to /app/{ANSWER_FILE}.\n"
    texts = {
        "instruction.md": prompt,
        "task.toml": _settings(task, solution),
        "environment/Dockerfile": _dockerfile(task, start, git),
        "tests/rules.json": json.dumps(rules_of(task, start, in_git=bool(git)), indent=1) + "\n",
        "tests/verify.py": inspect.getsource(verify).replace(globs.__name__, "globs"),
        "tests/globs.py": inspect.getsource(globs),
    }
    files = tree_of(texts) | _under("environment/workspace", start) | _under("environment/git", git)
    files["tests/test.sh"] = _script("exec python3 -B -E /tests/verify.py")
    files |= _under("tests/hidden", task.check.hidden if task.check else {})
    restore = task.check.restore if task.check else []
    files |= _under("tests/restored", {path: start[path] for path in start if globs.matches_any(path, restore)})
    if solution is not None:
        changed = _under("solution/changed", solution)
        removals = [f"rm -rf -- {shlex.quote(path)}" for path in sorted(solution)]
        copy = ["cp -RP /solution/changed/. ."] if changed else []
        files |= changed | {"solution/solve.sh": _script("set -e", *removals, *copy)}
    return files


def rules_of(task: Task, start: Tree, *, in_git: bool) -> verify.Rules:
    reference = task.reference or {}
    expected = {} if task.compare == "off" else with_changes(start, reference)
    return {
        "compare": task.compare,
        "ignore": [*task.ignore, *(["/.git"] if in_git else []), *([f"/{ANSWER_FILE}"] if task.answer else [])],
        "expected": {
            path: verify.fingerprint("file" if entry.is_file else entry.kind, entry.data, task.compare)
            for path, entry in expected.items()
        },
        "folders": [] if task.compare == "off" else sorted(folders_of([*start, *reference])),
        "check": task.check and {"command": task.check.command, "timeout": task.check.timeout},
        "restore": task.check.restore if task.check else [],
        "answer": msgspec.to_builtins(task.answer),
        "answer_file": ANSWER_FILE,
    }


def _solution(task: Task) -> Changes | None:
    if (task.reference is None and task.check) or (task.answer and task.known_answer is None):
        return None
    answer = {ANSWER_FILE: f"{task.known_answer}\n"} if task.answer else {}
    return {**(task.reference or {}), **tree_of(answer)}


def _settings(task: Task, solution: Changes | None) -> str:
    ours = {"id": task.id, "family": task.family, "hash": task.digest(), "noop": task.noop and not task.answer}
    deleted = {} if solution is None else {"deleted": [path for path, entry in solution.items() if entry is None]}
    tables = {
        "metadata": {"armrunner": ours | deleted},
        **({"agent": {"timeout_sec": task.timeout}} if task.timeout else {}),
        "verifier": {"timeout_sec": _SECONDS_TO_COMPARE + (task.check.timeout if task.check else 0)},
    }
    return tomli_w.dumps({"schema_version": "1.4", **tables})


def _dockerfile(task: Task, start: Tree, git: Tree) -> str:
    lines = [f"FROM python:3.12{'' if git else '-slim'}", "WORKDIR /app"]  # the slim image has no git
    lines += ["COPY workspace/ /app/"] if start else []
    lines += ["COPY git/ /app/.git/"] if git else []
    if task.repository and task.repository.setup:
        lines.append(f"RUN {json.dumps(['sh', '-c', task.repository.setup])}")
    return "\n".join(lines) + "\n"


def _script(*lines: str) -> Entry:
    return Entry("\n".join(["#!/bin/sh", *lines, ""]).encode(), "executable")


def _under(folder: str, tree: Mapping[str, Entry | None]) -> Tree:
    return {f"{folder}/{path}": entry for path, entry in tree.items() if entry is not None}
