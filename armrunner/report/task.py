"""One task, for a person to read."""

import difflib
from collections.abc import Iterator

from armrunner.files.tree import Entry
from armrunner.grading.visible import visible
from armrunner.report.formatting import printable
from armrunner.report.templating import render
from armrunner.tasks.task import Task

_MOST_DIFF_LINES = 80
_LONGEST_DIFF_LINE = 200


def describe_task(task: Task, origin: str) -> str:
    diff = [line for path, entry in (task.reference or {}).items() for line in _diff(task, path, entry)]
    return render(
        "task.txt",
        task=task,
        origin=origin,
        prompts=[[printable(line.expandtabs()) for line in each.strip().split("\n")] for each in task.prompts],
        diff=diff[:_MOST_DIFF_LINES],
        more=max(0, len(diff) - _MOST_DIFF_LINES),
    )


def _diff(task: Task, path: str, entry: Entry | None) -> Iterator[str]:
    before = task.workspace.get(path)
    if entry is None or (task.repository and not before):
        yield f"{'deleted' if entry is None else 'changed'} {visible(path)}"
        return
    old, new = (each.data.decode(errors="surrogateescape").split("\n") if each else [] for each in (before, entry))
    for line in difflib.unified_diff(old, new, path, path, n=1, lineterm=""):
        yield visible(line[:_LONGEST_DIFF_LINE]).replace('\\"', '"') + ("..." if len(line) > _LONGEST_DIFF_LINE else "")
