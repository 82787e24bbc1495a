"""Grading with no agent, in a trial's own environment: what `regrade` and `tasks check` have in common."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import anyio

from armrunner.errors import Announce
from armrunner.grading.evidence import Context, Finding
from armrunner.grading.grade import Grade, grade
from armrunner.grading.rebuilt_evidence import rebuilt_evidence
from armrunner.grading.reference import ReferenceCheck
from armrunner.planning.sandbox import repositories_of, sandbox_for
from armrunner.processes.watchdog import guarded_scratch
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.tasks.repository import prepare_start
from armrunner.tasks.task import Task
from armrunner.tasks.workspace import EndState


class OfflineGrader:
    def __init__(self, project: Project, scratch: Path, sandbox: Sandbox, announce: Announce) -> None:
        self._project = project
        self._scratch = scratch
        self._sandbox = sandbox
        self._announce = announce
        self._references: dict[str, ReferenceCheck] = {}

    def grade(
        self,
        task: Task,
        left: EndState,
        message: str,
        *,
        drifted: bool = False,
        settled: Mapping[str, Finding | None] | None = None,
    ) -> Grade:
        folder = task.repository and prepare_start(task, task.repository, self._project.snapshots, self._announce)
        start, sandbox = str(folder) if folder else None, self._sandbox.for_start(folder or None)

        async def reference_cannot_run() -> bool:
            reference = self._references.setdefault(task.digest(), ReferenceCheck(task, start, self._scratch, sandbox))
            return await reference.reference_cannot_run()

        async def graded() -> Grade:
            async with rebuilt_evidence(task, start, self._scratch, left, message, drifted=drifted) as evidence:
                return await grade(task, evidence, Context(sandbox, reference_cannot_run), settled=settled)

        return anyio.run(graded)


@contextmanager
def offline_grader(
    project: Project, settings: Settings, tasks: dict[str, Task], announce: Announce
) -> Iterator[OfflineGrader]:
    sandbox, _ = sandbox_for(settings, project, *repositories_of(tasks))
    with guarded_scratch() as scratch:
        yield OfflineGrader(project, scratch, sandbox, announce)
