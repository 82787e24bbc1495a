"""Grading within a trial: gathering what a round left, and masking what is kept of it."""

import shutil
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from anyio import to_thread
from msgspec import structs

from armrunner.events.activity import Activity
from armrunner.files.tree import Changes
from armrunner.grading.counters import take_counters
from armrunner.grading.evidence import Context, Evidence
from armrunner.grading.grade import Grade, grade, grade_files, with_expectations
from armrunner.grading.prose.blinding import Blinding
from armrunner.grading.tree import Difference
from armrunner.store.failures import rules_for
from armrunner.store.saved_trace import SavedTrace
from armrunner.store.trace import CHECK, Trace
from armrunner.tasks.workspace import MASKED_FILES, EndState, Workspace, WorkspaceTooLargeError
from armrunner.trial.exit_cause import Fault, fault
from armrunner.trial.graded_outcome import Outcome
from armrunner.trial.masking import Mask
from armrunner.trial.spec import TrialSpec

_FULL_DISK = 1 << 20


@dataclass(frozen=True)
class RoundGrader:
    spec: TrialSpec
    workspace: Workspace
    trace: Trace
    saved: SavedTrace
    """The same trace, to be read."""
    mask: Mask
    reference_cannot_run: Callable[[], Awaitable[bool]] | None
    changes_by_turn: dict[int, Changes] = field(default_factory=dict)

    async def end_turn(self, turn: int) -> Outcome:
        """Keep the files of a turn before the last, which is not graded by itself."""
        if not (left := await self._end_state()):
            return Outcome(self._too_large)
        self.changes_by_turn[turn] = self.mask.changes(left.changes, {})
        return Outcome(left=EndState(self.changes_by_turn[turn]))

    async def outcome(self, cause: Fault | None, message: str, *, drifted: bool, may_recover: bool) -> Outcome:
        """Grade the round. One that has failed already is still compared, to show and keep how far it got."""
        if cause and not rules_for(cause.kind).scored:
            return Outcome(cause)
        spec, workspace, task, counters = self.spec, self.workspace, self.spec.task, self.spec.settings.metrics
        if not (left := await self._end_state()):
            return Outcome(cause or self._too_large)
        evidence = Evidence(
            start=workspace.start,
            changes=left.changes,
            workspace=workspace.path,
            message=message,
            activity=await to_thread.run_sync(self.saved.activity, task) if task.expect or counters else Activity(),
            events=self.saved.events,
            changes_by_turn=self.changes_by_turn,
            lost_skills=spec.lost_skills,
            drifted=drifted,
            mask=self.mask.text,
            blinding=self.saved.blinding() if spec.judge else Blinding(),
        )
        context = Context(
            spec.sandbox,
            self.reference_cannot_run,
            keep_workspace=may_recover or any(counter.command for counter in counters.values()),
            check_folder=Path(spec.check_folder) if spec.check_folder else None,
            judge_room=spec.judge.room if spec.judge else None,
        )
        skipped = ["check", *(expected.title for expected in task.expect)] if cause else []
        possible = {name: each for name, each in counters.items() if name not in spec.uncounted}
        with workspace.without_the_project(left.changes):
            graded = await grade(task, evidence, context, settled=dict.fromkeys(skipped))
            if check := graded.findings.get("check"):
                output = self.mask.text(check.output or "")
                self.trace.write({"type": CHECK, "passed": not check.fault, "output": output})
            metrics = dict.fromkeys(counters) | await take_counters(possible, task, evidence, context, self._warn)
        if (cause or graded.failure) and shutil.disk_usage(workspace.path).free < _FULL_DISK:
            return Outcome(fault("runner", f"The disk that holds {workspace.path.parents[2]} is full."))
        if self.mask.has_secrets:
            graded, left = await to_thread.run_sync(self._masked, graded, left, evidence)
        if cause and left.changes and graded.files_graded and not graded.differences:
            cause = Fault(cause.kind, f"{cause.detail} The files were right.")
        return Outcome(cause, graded, left, metrics)

    async def _end_state(self) -> EndState | None:
        """What the agent has left, or None if that is too much."""
        with suppress(WorkspaceTooLargeError):
            return await to_thread.run_sync(self.workspace.end_state, self.spec.settings.max_workspace_mb * 1e6)
        return None

    @property
    def _too_large(self) -> Fault:
        limit = self.spec.settings.max_workspace_mb
        return fault("over-limit", f"The agent wrote more than --max-workspace-mb, {limit:g} MB.")

    def _warn(self, warning: str) -> None:
        self.trace.write({"type": "stderr", "text": warning})

    def _masked(self, graded: Grade, left: EndState, evidence: Evidence) -> tuple[Grade, EndState]:
        task = self.spec.task
        changes = self.mask.changes(left.changes, task.reference or {})
        modes = {self.mask.text(path): mode for path, mode in left.modes.items()}
        left = replace(left, replaced=self.mask.changes(left.replaced, {}))
        if changes == left.changes:
            return graded, replace(left, modes=modes)
        if graded.differences:  # an excerpt could cut a secret short and show the rest
            shown = grade_files(task, evidence.start, changes, drifted=evidence.drifted).differences
            unquoted = [Difference(each.kind, self.mask.text(each.path)) for each in graded.differences]
            graded = with_expectations(task, structs.replace(graded, differences=shown or unquoted))
        return graded, EndState(changes, modes, [*left.unkept, MASKED_FILES], left.replaced)
