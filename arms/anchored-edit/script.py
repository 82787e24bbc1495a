"""Makes a task's reference change with anchors, which only the tools' own output can supply."""

import re
import shlex
from typing import Any

_LINE = r"^\d+:([0-9a-f]{4})\|"


def run(task: Any, agent: Any) -> str:
    made: list[Any] = []
    if not _make(task.edits, agent, made) and task.drifts:
        done = [(edit.path, edit.old, edit.new) for edit in made]
        rest = [edit for edit in task.edits_after_drift if (edit.path, edit.old, edit.new) not in done]
        _make(rest, agent, made)
    return task.answer or "done"


def _make(edits: list[Any], agent: Any, made: list[Any]) -> bool:
    """Reads each file afresh, and stops at the first refusal."""
    hashes: dict[str, list[str]] = {}
    for edit in edits:
        if edit.kind == "delete":
            agent.call("bash", command=shlex.join(["rm", "--", edit.path]))
        elif edit.kind == "create":
            agent.call("write", path=edit.path, content=edit.content)
        else:
            known = hashes[edit.path] = hashes.get(edit.path) or _read(edit.path, agent)
            first, last = (f"{line}:{known[line - 1]}" for line in (edit.line, edit.end_line))
            lines = re.split(r"\r?\n", re.sub(r"\r?\n\Z", "", edit.new)) if edit.new else []
            output = agent.call("edit", path=edit.path, first=first, last=last, lines=lines)
            if output.failed:
                return False
            known[edit.line - 1 : edit.end_line] = re.findall(_LINE, output, re.MULTILINE)
        made.append(edit)
    return True


def _read(path: str, agent: Any) -> list[str]:
    hashes: list[str] = agent.anchors("read", _LINE, r"^\[.* offset=(?P<offset>\d+)\.\]\Z", path=path)
    return hashes
