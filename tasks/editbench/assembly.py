"""Puts a task together from `fixtures/<id>/` and `checks/<id>.py.txt`."""

from pathlib import Path

from armrunner.files.tree import changes_between, tree_of
from armrunner.tasks.task import Check, Task

_HERE = Path(__file__).parent
_CHECK_SCRIPT = "check_behaviour.py"
_CLOSING = "Change nothing else: do not reformat, rewrap or reorder anything, and leave no new file behind."


def fixtures(task_id: str) -> dict[str, str]:
    """A task's stored files by path, less the `.txt` that keeps linters away from them."""
    folder = _HERE / "fixtures" / task_id
    return {
        path.relative_to(folder).as_posix().removesuffix(".txt"): path.read_text(encoding="utf-8")
        for path in sorted(folder.rglob("*.txt"))
    }


def refactoring(task_id: str, prompt: str, before: dict[str, str], after: dict[str, str]) -> Task:
    workspace = tree_of(before)
    script = (_HERE / "checks" / f"{task_id}.py.txt").read_text(encoding="utf-8")
    return Task(
        id=task_id,
        family=task_id,
        prompt=f"{prompt.strip()}\n\n{_CLOSING}\n",
        workspace=workspace,
        reference=changes_between(workspace, tree_of(after)),
        compare="text",
        ignore=["__pycache__"],
        check=Check(f'"$ARMRUNNER_PYTHON" -B {_CHECK_SCRIPT}', hidden=tree_of({_CHECK_SCRIPT: script})),
    )
