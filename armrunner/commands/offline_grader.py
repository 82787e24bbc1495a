"""Grading with no agent, in a trial's own environment: what `regrade` and `tasks check` have in common."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import anyio

from armrunner.errors import Announce
from armrunner.files.tree import Changes
from armrunner.grading.evidence import Context, Finding
from armrunner.grading.grade import Grade, grade
from armrunner.grading.rebuilt_evidence import rebuilt_evidence
from armrunner.grading.reference import ReferenceCheck
from armrunner.planning.sandbox import repositories_of, sandbox_for
from armrunner.processes.watchdog import guarded_scratch
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.record import JudgeSetup
from armrunner.store.saved_trace import SavedTrace
from armrunner.tasks.preparation import prepare_task
from armrunner.tasks.task import Task
from armrunner.tasks.workspace import EndState


class Played(NamedTuple):
    """What a run folder keeps of a trial besides its last files."""

    trace: SavedTrace
    changes_by_turn: dict[int, Changes]
    lost_skills: list[str]


class OfflineGrader:
    def __init__(
        self, project: Project, scratch: Path, sandbox: Sandbox, announce: Announce, judge_room: int | None
    ) -> None:
        self._project = project
        self._judge_room = judge_room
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
        played: Played | None = None,
        drifted: bool = False,
        settled: Mapping[str, Finding | None] | None = None,
    ) -> Grade:
        """Grade these files and this message. `played` is the rest of a saved trial, where there is one."""
        prepared = prepare_task(task, self._project.snapshots, self._announce)
        start = str(prepared.start) if prepared.start else None

        async def reference_cannot_run() -> bool:
            reference = ReferenceCheck(task, prepared, self._scratch, self._sandbox)
            return await self._references.setdefault(task.digest(), reference).reference_cannot_run()

        async def graded() -> Grade:
            sandbox = self._sandbox.for_start(prepared.start)
            context = Context(
                sandbox, reference_cannot_run, check_folder=prepared.check_folder, judge_room=self._judge_room
            )
            async with rebuilt_evidence(
                task, start, self._scratch, sandbox, left, message, drifted=drifted
            ) as evidence:
                if played:
                    evidence = replace(
                        evidence,
                        activity=played.trace.activity(task) if task.expect else evidence.activity,
                        events=played.trace.events,
                        changes_by_turn=played.changes_by_turn,
                        lost_skills=played.lost_skills,
                        blinding=played.trace.blinding() if self._judge_room else evidence.blinding,
                    )
                return await grade(task, evidence, context, settled=settled)

        return anyio.run(graded)


@contextmanager
def offline_grader(
    project: Project, settings: Settings, tasks: dict[str, Task], announce: Announce, judge: JudgeSetup | None = None
) -> Iterator[OfflineGrader]:
    sandbox, _ = sandbox_for(settings, project, *repositories_of(tasks))
    with guarded_scratch() as scratch:
        yield OfflineGrader(project, scratch, sandbox, announce, judge.room if judge else None)
