"""The one way from evidence to a grade, for trials, `regrade` and `tasks check`. All graders must pass."""

import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Literal

from anyio import to_thread
from msgspec import Struct
from msgspec.structs import replace

from armrunner.files.disk import FolderTree
from armrunner.files.tree import Changes, Entry
from armrunner.grading.answer import grade_answer
from armrunner.grading.check import grade_check
from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.grading.gitignore import ignored_by_git
from armrunner.grading.tree import Difference, compare_tree, graded_files
from armrunner.tasks.task import Task

UNTOUCHED = "The agent changed no file."
Grader = Callable[[Task, Evidence, Context], Awaitable[Finding | None]]
"""Returns None where the task does not use this grader."""
GRADERS: dict[str, Grader] = {"answer": grade_answer, "check": grade_check}
"""The graders besides the comparison of files. The first to find a fault gives the detail."""


class Grade(Struct, frozen=True):
    """What the comparison of files and the other graders found."""

    differences: list[Difference] = []
    findings: dict[str, Finding] = {}
    """Each grader's finding, by its name."""
    files_matched: int | None = None
    files_graded: int | None = None
    drift: Literal["kept", "refused", "lost"] | None = None
    """What became of a change behind the agent's back: kept with the edit, kept without it, or neither."""
    untouched: bool = False
    """The agent left every file as it was."""

    def fault_of(self, grader: str) -> str | None:
        return self.findings[grader].fault if grader in self.findings else None

    @property
    def broken(self) -> Finding | None:
        """The finding of a grader that could not do its job, if there is one."""
        return next((found for found in self.findings.values() if found.error), None)

    @property
    def failure(self) -> str | None:
        if self.broken:
            return self.broken.error
        if self.differences or self.fault_of("answer"):
            return "mismatch"
        return "check-failed" if self.fault_of("check") else None

    @property
    def detail(self) -> str:
        if self.broken:
            return self.broken.fault or ""
        if self.drift == "refused" and self.failure is None:
            return "The agent left the changed files as they were, which this task allows."
        if not self.differences:
            return next(filter(None, map(self.fault_of, self.findings)), "Every grader passed.")
        first, others = str(self.differences[0]), len(self.differences) - 1
        more = f"; {others} more of the paths differ." if others else "."
        if self.untouched:  # "changed" would read as if the agent had done it
            lead, first = f"{UNTOUCHED} ", re.sub("^changed ", "in ", first)
        else:
            lead = {"refused": "The edit was never made. ", "lost": "Silently wrong. "}.get(self.drift or "", "")
        return f"{lead}{first[0].upper()}{first[1:]}{more}"

    @property
    def passes_but_for_eof(self) -> bool:
        return not any(map(self.fault_of, self.findings)) and all(d.only_eof for d in self.differences)


async def grade(
    task: Task, evidence: Evidence, context: Context, *, settled: Mapping[str, Finding | None] | None = None
) -> Grade:
    """Apply every grader, without blocking the event loop.

    A grader named in `settled` is not run: the finding given there, if any, takes its place.
    """
    graded = await to_thread.run_sync(
        partial(grade_files, task, evidence.start, evidence.changes, drifted=evidence.drifted)
    )
    findings = {
        name: settled[name] if settled and name in settled else await grader(task, evidence, context)
        for name, grader in GRADERS.items()
    }
    return replace(graded, findings={name: found for name, found in findings.items() if found})


def grade_files(task: Task, start: Mapping[str, Entry], changes: Changes, *, drifted: bool = False) -> Grade:
    """The grade from the comparison of files alone."""
    if isinstance(start, FolderTree) and task.compare != "off":
        unasked = {path: entry for path, entry in changes.items() if path not in (task.reference or {})}
        ignored = ignored_by_git(start, unasked) if unasked else set()
        changes = {path: entry for path, entry in changes.items() if path not in ignored}
    drift = task.drift if drifted else None
    differences = compare_tree(replace(task, reference=drift.reference) if drift else task, start, changes)
    fate: Literal["kept", "refused", "lost"] | None = None
    if drift:
        refused = not compare_tree(replace(task, reference=drift.changes), start, changes)
        fate = "kept" if not differences else "refused" if refused else "lost"
        differences = [] if refused and drift.may_refuse else differences
    files = graded_files(task, start) if task.compare != "off" else None
    return Grade(
        differences=differences,
        drift=fate,
        untouched=not changes,
        files_matched=None if files is None else len(files - {difference.path for difference in differences}),
        files_graded=None if files is None else len(files),
    )
