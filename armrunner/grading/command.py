"""Grading by a command, with files that the agent never saw."""

import sys
from collections import deque
from pathlib import Path
from typing import NamedTuple

from armrunner.environment import base_environment, make_home
from armrunner.files import remove
from armrunner.processes.run import Job, run_job
from armrunner.processes.watchdog import short_path
from armrunner.sandbox.bubblewrap import Sandbox
from armrunner.sandbox.runtime import own_runtime
from armrunner.tasks.disk import apply_changes
from armrunner.tasks.task import Check

_LINES_KEPT = 200
_LONGEST_LINE_KEPT = 2000


class CheckOutcome(NamedTuple):
    fault: str | None
    output: str
    suspended: bool = False
    timed_out: bool = False
    broken: bool = False
    """The check itself failed to give a grade."""


async def run_check(check: Check, workspace: Path, sandbox: Sandbox) -> CheckOutcome:
    """Leaves the hidden files in the workspace."""
    apply_changes(workspace, check.hidden)
    home = workspace.with_name("check-home")
    remove(home)
    make_home(home)
    env = base_environment(home, short_path(home)) | {"ARMRUNNER_PYTHON": sys.executable}
    command = sandbox.wrap(
        ["sh", "-c", check.command], env, workspace, writable=[workspace, home], readable=own_runtime()
    )
    lines: deque[str] = deque(maxlen=_LINES_KEPT)
    ending = await run_job(
        Job(command, workspace, env, workspace.parent, check.timeout),
        lambda _, line: lines.append(line[:_LONGEST_LINE_KEPT].decode(errors="replace")),
    )
    remove(home)
    output = "\n".join(lines)
    if ending.timed_out:
        return CheckOutcome(f"The check did not end within {check.timeout:g} s.", output, ending.suspended, True)
    last_words = next((f": {line.strip()[:200]}" for line in reversed(lines) if line.strip()), ".")
    return CheckOutcome(f"The check exited with status {ending.code}{last_words}" if ending.code else None, output)
