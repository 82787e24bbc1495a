"""Grading by a command, with files that the agent never saw."""

import re
import sys
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from anyio import to_thread

from armrunner.files.disk import apply_changes
from armrunner.files.operations import remove
from armrunner.grading.evidence import Finding
from armrunner.processes.environment import base_environment, make_home
from armrunner.processes.run import Exit, Job, run_job
from armrunner.processes.watchdog import short_path
from armrunner.sandbox.runtime import own_runtime
from armrunner.sandbox.sandbox import Sandbox
from armrunner.tasks.task import Check

_LINES_KEPT = 200
_LONGEST_LINE_KEPT = 2000
_NOT_RUNNABLE = (126, 127)
# A later command's status can hide the shell's own, and an interpreter has another for a script that is missing.
_NOTHING_TO_RUN = re.compile(
    r"\S*sh: (-c: )?(line )?\d+: (.+: (command )?not found$|[Ss]yntax error|(cannot|Can't) open )"
    r"|\S*python[\d.]*: (can't open file|No module named) "
)


class CommandOutput(NamedTuple):
    ending: Exit
    lines: list[str]
    """The last lines that it printed."""


async def run_check(check: Check, workspace: Path, sandbox: Sandbox, mask: Callable[[str], str]) -> Finding:
    ending, lines = ran = await run_command(check, workspace, sandbox, mask)
    if ending.timed_out:
        return out_of_time(check, ran)
    last_words = next((f": {line.strip()[:200]}" for line in reversed(lines) if line.strip()), ".")
    if not ending.code:
        return Finding(None, "\n".join(lines))
    cannot_run = ending.code in _NOT_RUNNABLE or any(map(_NOTHING_TO_RUN.match, lines))
    return Finding(f"The check exited with status {ending.code}{last_words}", "\n".join(lines), cannot_run=cannot_run)


def out_of_time(check: Check, ran: CommandOutput) -> Finding:
    output = "\n".join(ran.lines)
    if ran.ending.suspended:
        return Finding("The check timed out, but the machine was suspended meanwhile.", output, error="runner")
    return Finding(f"The check did not end within {check.timeout:g} s.", output)


async def run_command(check: Check, workspace: Path, sandbox: Sandbox, mask: Callable[[str], str]) -> CommandOutput:
    """Write the check's hidden files into the workspace, where they stay, and run its command in the sandbox."""
    home = workspace.with_name("check-home")

    def prepare() -> None:
        apply_changes(workspace, check.hidden)
        remove(home)
        make_home(home)

    await to_thread.run_sync(prepare)
    env = base_environment(home, short_path(home)) | {"ARMRUNNER_PYTHON": sys.executable}
    job = Job(["sh", "-c", check.command], workspace, env, workspace.parent, check.timeout)
    lines: deque[str] = deque(maxlen=_LINES_KEPT)
    with sandbox.confine(job, writable=[workspace, home], readable=own_runtime()) as job:
        ending = await run_job(
            job, lambda _, line: lines.append(mask(line.decode(errors="replace"))[:_LONGEST_LINE_KEPT])
        )
    await to_thread.run_sync(remove, home)
    return CommandOutput(ending, list(lines))
