"""Grading by a task's check: a command, or a Harbor task's verifier."""

from anyio import to_thread

from armrunner.files.disk import apply_changes
from armrunner.files.globs import matches_any
from armrunner.grading.command import run_check, spared
from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.grading.harbor_reward import run_verifier
from armrunner.tasks.task import Check, Task

_MOST_NAMED = 5


async def grade_check(task: Task, evidence: Evidence, context: Context) -> Finding | None:
    if not task.check:
        return None
    # A check is the user's own code. It has the network even where a scripted trial's agent has none.
    sandbox = context.sandbox.with_network(True)
    async with spared(evidence.workspace, context):
        restored = await to_thread.run_sync(_restore, task.check, evidence) if task.check.restore else []
        if task.harbor:
            found = await run_verifier(task, task.harbor, task.check, evidence, sandbox)
        else:
            found = await run_check(task.check, evidence, sandbox, context.check_folder)
    if restored:
        names = evidence.mask(", ".join(restored[:_MOST_NAMED])) + (" and more" if restored[_MOST_NAMED:] else "")
        note = f" (First restored, as the agent had changed it: {names}.)"
        found = found._replace(fault=found.fault and found.fault + note, proof=found.proof + note)
    if found.cannot_run and context.reference_cannot_run and await context.reference_cannot_run():
        return found._replace(fault=f"The check cannot run on the reference either. {found.fault}", error="grader")
    return found


def _restore(check: Check, evidence: Evidence) -> list[str]:
    """Put back as they were the paths that the check names, and return those that the agent had changed."""
    paths = sorted(path for path in evidence.changes if matches_any(path, check.restore))
    apply_changes(evidence.workspace, {path: evidence.start.get(path) for path in paths})
    return paths
