"""Grading within a trial: gathering what a round left, and masking what is kept of it."""

import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from anyio import to_thread
from msgspec import structs

from armrunner.grading.evidence import Context, Evidence
from armrunner.grading.grade import Grade, grade, grade_files
from armrunner.grading.tree import Difference
from armrunner.store.failures import rules_for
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
    mask: Mask
    reference_cannot_run: Callable[[], Awaitable[bool]] | None

    async def outcome(self, cause: Fault | None, message: str, *, drifted: bool, may_recover: bool) -> Outcome:
        """Grade the round. One that has failed already is still compared, to show and keep how far it got."""
        if cause and not rules_for(cause.kind).scored:
            return Outcome(cause)
        workspace, task, limit = self.workspace, self.spec.task, self.spec.settings.max_workspace_mb
        try:
            left = await to_thread.run_sync(workspace.end_state, limit * 1e6)
        except WorkspaceTooLargeError:
            return Outcome(cause or fault("over-limit", f"The agent wrote more than --max-workspace-mb, {limit:g} MB."))
        evidence = Evidence(
            start=workspace.start,
            changes=left.changes,
            workspace=workspace.path,
            message=message,
            drifted=drifted,
            mask=self.mask.text,
        )
        context = Context(self.spec.sandbox, self.reference_cannot_run, keep_workspace=may_recover)
        graded = await grade(task, evidence, context, settled={"check": None} if cause else {})
        if check := graded.findings.get("check"):
            self.trace.write({"type": CHECK, "passed": not check.fault, "output": self.mask.text(check.output or "")})
        if (cause or graded.failure) and shutil.disk_usage(workspace.path).free < _FULL_DISK:
            return Outcome(fault("runner", f"The disk that holds {workspace.path.parents[2]} is full."))
        if self.mask.has_secrets:
            graded, left = await to_thread.run_sync(self._masked, graded, left, evidence)
        if cause and left.changes and graded.files_graded and not graded.differences:
            cause = Fault(cause.kind, f"{cause.detail} The files were right.")
        return Outcome(cause, graded, left)

    def _masked(self, graded: Grade, left: EndState, evidence: Evidence) -> tuple[Grade, EndState]:
        task = self.spec.task
        changes = self.mask.changes(left.changes, task.reference or {})
        modes = {self.mask.text(path): mode for path, mode in left.modes.items()}
        if changes == left.changes:
            return graded, replace(left, modes=modes)
        if graded.differences:  # an excerpt could cut a secret short and show the rest
            shown = grade_files(task, evidence.start, changes, drifted=evidence.drifted).differences
            unquoted = [Difference(each.kind, self.mask.text(each.path)) for each in graded.differences]
            graded = structs.replace(graded, differences=shown or unquoted)
        return graded, EndState(changes, modes, [*left.unkept, MASKED_FILES])
