"""Grades an exported task as armrunner would. It runs inside the task, on the standard library alone."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from armrunner.files.globs import matches_any

Rules = dict[str, Any]


def fingerprint(kind: str, data: bytes, compare: str) -> str:
    if kind == "file" and compare == "text":
        data = b"\n".join(line.rstrip() for line in data.splitlines()).rstrip(b"\n") + b"\n"
    return f"{kind} {hashlib.sha256(data).hexdigest()}" if kind in ("file", "symlink") else kind


def tree_faults(rules: Rules, workspace: Path) -> Iterator[str]:
    expected = rules["expected"]
    found = dict(_fingerprints(workspace, workspace, rules))
    for path in sorted({*expected, *found}):
        want, have = expected.get(path), found.get(path)
        if want == have or matches_any(path, rules["ignore"]):
            continue
        filled = want == "folder" and any(other.startswith(f"{path}/") for other in found)
        emptied = want is None and have == "folder" and path in rules["folders"]
        if not (filled or emptied):
            yield f"{'missing' if have is None else 'extra' if want is None else 'changed'} {path!a}"


def _fingerprints(folder: Path, workspace: Path, rules: Rules) -> Iterator[tuple[str, str]]:
    for path in folder.iterdir():
        name = path.relative_to(workspace).as_posix()
        if matches_any(name, rules["ignore"]):
            yield name, "ignored"  # still listed, as it keeps its folder from being empty
        elif path.is_symlink():
            yield name, fingerprint("symlink", os.fsencode(os.readlink(path)), "exact")  # noqa: PTH115
        elif path.is_file():
            yield name, fingerprint("file", path.read_bytes(), rules["compare"])
        elif path.is_dir():
            yield from list(_fingerprints(path, workspace, rules)) or [(name, "folder")]
        else:
            yield name, "special"


def _answer_faults(answer: Rules, path: Path) -> Iterator[str]:
    message = path.read_bytes().decode(errors="replace").strip() if path.is_file() else ""
    equal = "equals" not in answer or message == answer["equals"].strip()
    complete = all(text in message for text in answer.get("contains", []))
    if not (equal and complete and re.search(answer.get("matches", ""), message)):
        yield f"the answer in {path.name} is wrong"


def _check_faults(check: Rules, hidden: Path, workspace: Path) -> Iterator[str]:
    if hidden.is_dir():
        _lay_over(hidden, workspace)
    env = dict(os.environ, ARMRUNNER_PYTHON=sys.executable)
    try:
        if code := subprocess.run(["sh", "-c", check["command"]], env=env, timeout=check["timeout"]).returncode:
            yield f"the check exited with status {code}"
    except subprocess.TimeoutExpired:
        yield "the check did not end in time"


def _restore(patterns: list[str], originals: Path, workspace: Path) -> None:
    for folder, _, names in os.walk(workspace):
        for path in (Path(folder, name) for name in names):
            if matches_any(path.relative_to(workspace).as_posix(), patterns):
                path.unlink()
    if originals.is_dir():
        _lay_over(originals, workspace)


def _lay_over(source: Path, folder: Path) -> None:
    for path in source.iterdir():
        target, is_folder = folder / path.name, path.is_dir() and not path.is_symlink()
        if target.is_symlink() or not target.is_dir():
            target.unlink(missing_ok=True)
        elif not is_folder:
            shutil.rmtree(target)
        if is_folder:
            target.mkdir(exist_ok=True)
            _lay_over(path, target)
        else:
            shutil.copy(path, target, follow_symlinks=False)


def main() -> None:
    tests, workspace = Path(__file__).parent, Path.cwd()
    rules = json.loads((tests / "rules.json").read_bytes())
    faults = [] if rules["compare"] == "off" else list(tree_faults(rules, workspace))
    if rules["answer"]:
        faults += _answer_faults(rules["answer"], workspace / rules["answer_file"])
    if rules["restore"]:
        _restore(rules["restore"], tests / "restored", workspace)
    if rules["check"]:
        faults += _check_faults(rules["check"], tests / "hidden", workspace)
    print("\n".join(faults) or "passed")
    Path("/logs/verifier/reward.txt").write_text("0\n" if faults else "1\n")


if __name__ == "__main__":
    main()
