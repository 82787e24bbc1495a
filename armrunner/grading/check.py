"""Grading by a task's check: a command, or a Harbor task's verifier."""

from anyio import to_thread

from armrunner.files.operations import copy_folder, remove
from armrunner.grading.command import run_check
from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.grading.harbor_reward import run_verifier
from armrunner.tasks.task import Task


async def grade_check(task: Task, evidence: Evidence, context: Context) -> Finding | None:
    if not task.check:
        return None
    # A check is the user's own code. It has the network even where a scripted trial's agent has none.
    sandbox, workspace = context.sandbox.with_network(True), evidence.workspace
    original = workspace.with_name("kept")
    if context.keep_workspace:
        await to_thread.run_sync(copy_folder, workspace.rename(original), workspace)
    if task.harbor:
        found = await run_verifier(task, task.harbor, task.check, workspace, sandbox, evidence.mask)
    else:
        found = await run_check(task.check, workspace, sandbox, evidence.mask)
    if context.keep_workspace:
        await to_thread.run_sync(remove, workspace)
        original.rename(workspace)
    if found.cannot_run and context.reference_cannot_run and await context.reference_cannot_run():
        return found._replace(fault=f"The check cannot run on the reference either. {found.fault}", error="grader")
    return found
