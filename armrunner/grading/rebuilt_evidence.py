"""Evidence for grading without an agent, from a workspace that is rebuilt from a set of changes."""

import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
from anyio import to_thread

from armrunner.files.operations import remove
from armrunner.grading.evidence import Evidence
from armrunner.sandbox.sandbox import Sandbox
from armrunner.tasks.task import Task
from armrunner.tasks.workspace import EndState, Workspace


@asynccontextmanager
async def rebuilt_evidence(
    task: Task,
    start: str | None,
    scratch: Path,
    sandbox: Sandbox,
    left: EndState,
    message: str = "",
    *,
    drifted: bool = False,
) -> AsyncIterator[Evidence]:
    folder = Path(tempfile.mkdtemp(prefix="", dir=scratch))
    try:
        workspace = Workspace(task, start, folder, seen_at=sandbox.shown_at(folder))
        changes = await to_thread.run_sync(workspace.rebuild, left)
        yield Evidence(
            start=workspace.start, changes=changes, workspace=workspace.path, message=message, drifted=drifted
        )
    finally:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(remove, folder)
