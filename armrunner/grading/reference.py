"""Trying a task's check on its known solution, to tell a check that cannot run from an agent that failed it."""

import math
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio
from anyio import to_thread
from msgspec.structs import replace

from armrunner.files.cache import cache_key
from armrunner.grading.check import grade_check
from armrunner.grading.check_lint import may_not_run
from armrunner.grading.evidence import Context, Finding
from armrunner.grading.rebuilt_evidence import rebuilt_evidence
from armrunner.sandbox.sandbox import Sandbox
from armrunner.tasks.preparation import Prepared
from armrunner.tasks.task import Task
from armrunner.tasks.workspace import EndState

_BRIEF_SECONDS = 1
"""A check that cannot run mostly says so at once, and a sound one may take minutes."""


class ReferenceCheck:
    """Runs one task's check on its known solution.

    The task's trials share it, so the check runs at most once briefly and once to its end.
    """

    def __init__(
        self,
        task: Task,
        prepared: Prepared,
        scratch: Path,
        sandbox: Sandbox,
        warn: Callable[[str], None] = lambda _: None,
    ) -> None:
        solved = with_known_solution(task)
        self._task = solved or task
        self._has_solution = solved is not None
        self._start = str(prepared.start) if prepared.start else None
        self._scratch = scratch
        self._context = Context(sandbox.for_start(prepared.start), check_folder=prepared.check_folder)
        self._warn = warn
        self._lock = anyio.Lock()
        self._tried_briefly = False
        self._found: Finding | None = None

    async def why_ungradable(self) -> str | None:
        """Why no trial of this task could be graded, or None. Ask before paying for one."""
        if not self._task.check:
            return None
        async with self._lock:
            if not (self._tried_briefly or self._found):
                suspect = await to_thread.run_sync(may_not_run, self._task.check.command)
                await (self._run(math.inf) if suspect else self._try_briefly())
                self._tried_briefly = True
        if self._found and self.is_broken:
            return f"The check cannot run on the reference, so no agent was started. {self._found.fault}"
        return None

    async def reference_cannot_run(self) -> bool:
        async with self._lock:
            if not self._found:
                await self._run(math.inf)
        return self.is_broken

    @property
    def is_broken(self) -> bool:
        return self._has_solution and self._found is not None and _gave_no_grade(self._found)

    async def _try_briefly(self) -> None:
        """A repository takes seconds to copy, so a try that found no fault is noted beside its start for later runs."""
        note = self._note_of_no_fault()
        if note and note.exists():
            return
        await self._run(_BRIEF_SECONDS)
        if note and not (self._found and self._found.fault):
            with suppress(OSError):
                note.parent.mkdir(exist_ok=True)
                note.touch()

    def _note_of_no_fault(self) -> Path | None:
        if not self._start:
            return None
        start, sandbox = Path(self._start), self._context.sandbox
        surroundings = (os.environ.get("PATH"), sandbox.backend.describe(), *sandbox.policy.readable)
        return start.with_suffix(".tried") / cache_key(
            self._task.digest(), str(start.stat().st_ctime_ns), *surroundings
        )

    async def _run(self, seconds: float) -> None:
        task, found = self._task, None
        solution, answer = EndState(task.reference or {}), task.known_answer or ""
        async with rebuilt_evidence(
            task, self._start, self._scratch, self._context.sandbox, solution, answer
        ) as evidence:
            with anyio.move_on_after(seconds):
                self._found = found = await grade_check(task, evidence, self._context)
        if not (found and found.fault) or self.is_broken:
            return
        if self._has_solution and not needs_an_agent(task):
            self._warn(f"The reference of '{task.id}' fails its own check, so a fail may mean nothing. {found.fault}")
        elif _gave_no_grade(found):
            self._warn(
                f"The check of '{task.id}' cannot run on the starting files, and there is no reference to tell "
                f"whether it ever can. Add one. {found.fault}"
            )


def with_known_solution(task: Task) -> Task | None:
    """The task, changed so that grading its `reference` tries its known solution. None if it has none."""
    if not task.harbor:
        return None if task.reference is None else task
    if "solve.sh" not in task.harbor.solution:
        return None
    return replace(task, reference={}, harbor=replace(task.harbor, solve_first=True))


def needs_an_agent(task: Task) -> bool:
    """Whether the task's check reads events, or an answer that is not known, which no reference can supply."""
    return check_reads(task, "ARMRUNNER_EVENTS") or (
        task.known_answer is None and check_reads(task, "ARMRUNNER_ANSWER")
    )


def check_reads(task: Task, variable: str) -> bool:
    """Whether the task's check, or one of its hidden files, names the variable."""
    if not task.check:
        return False
    return variable in task.check.command or any(
        variable.encode() in entry.data for entry in task.check.hidden.values()
    )


def _gave_no_grade(found: Finding) -> bool:
    return found.cannot_run or found.error == "grader"
