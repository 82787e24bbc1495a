"""The one way from evidence to a grade, for trials, `regrade` and `tasks check`. All graders must pass."""

import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Literal, cast

from anyio import to_thread
from msgspec import Struct
from msgspec.structs import replace

from armrunner.files.disk import FolderTree
from armrunner.files.tree import Changes, Entry
from armrunner.grading.answer import grade_answer
from armrunner.grading.check import grade_check
from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.grading.expectations import grade_occurrences
from armrunner.grading.gitignore import ignored_by_git
from armrunner.grading.judge import grade_statement
from armrunner.grading.prose.question import Question
from armrunner.grading.scores import ExpectationResult, Kind
from armrunner.grading.tree import Difference, compare_tree, graded_files
from armrunner.settings.expectations import Expectation
from armrunner.tasks.task import Task

UNTOUCHED = "The agent changed no file."
Grader = Callable[[Task, Evidence, Context], Awaitable[Finding | None]]
"""Returns None where the task does not use this grader."""
GRADERS: dict[str, Grader] = {"answer": grade_answer, "check": grade_check}
"""The graders besides the comparison of files and the `[[expect]]` entries. The first fault is the detail."""


class Grade(Struct, frozen=True):
    """What the comparison of files and the other graders found."""

    differences: list[Difference] = []
    findings: dict[str, Finding] = {}
    """The finding of each grader and of each `[[expect]]` entry, by its name."""
    expectations: list[ExpectationResult] = []
    """The same and the comparison of files, as a result line has them."""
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
        broken = [found for found in self.findings.values() if found.error]
        return min(broken, key=lambda found: found.question is not None, default=None)

    @property
    def open_questions(self) -> dict[str, Question]:
        """What a judge has yet to decide, by name. Nothing if another grader is broken, as no ruling would help."""
        if not (self.broken and self.broken.question):
            return {}
        return {name: found.question for name, found in self.findings.items() if found.question}

    @property
    def failure(self) -> str | None:
        if self.broken:
            return self.broken.error
        if self.differences or self.fault_of("answer"):
            return "mismatch"
        if self.fault_of("check"):
            return "check-failed"
        return "unmet" if any(map(self.fault_of, self.findings)) else None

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
    for expected in task.expect:
        if settled and expected.title in settled:
            findings[expected.title] = settled[expected.title]
        elif expected.judge is not None:
            findings[expected.title] = await grade_statement(expected, task, evidence, context)
        else:
            findings[expected.title] = await grade_occurrences(expected, task, evidence)
    return with_expectations(task, replace(graded, findings={name: found for name, found in findings.items() if found}))


def with_expectations(task: Task, graded: Grade) -> Grade:
    """The grade, with `expectations` made from its differences and findings."""
    entries = {expected.title: expected for expected in task.expect}
    results = [_result(name, found, entries.get(name)) for name, found in graded.findings.items() if not found.error]
    if task.compare != "off":
        detail = replace(graded, findings={}).detail if graded.differences else "The files are as expected."
        results.insert(0, ExpectationResult(name="files", met=not graded.differences, detail=detail, kind="files"))
    return replace(graded, expectations=results)


def _result(name: str, found: Finding, expected: Expectation | None) -> ExpectationResult:
    result = ExpectationResult(
        name=name,
        met=not found.fault,
        detail=found.fault or found.proof,
        kind=cast(Kind, expected.kind if expected else name),
        partial=found.partial,
        count=found.times,
    )
    if not expected:
        return result
    wanted = None if expected.judge else True if expected.least else False if expected.max == 0 else None
    return replace(result, weight=expected.weight, subject=expected.subject, wanted=wanted)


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
