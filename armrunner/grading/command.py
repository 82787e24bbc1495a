"""Grading by a command, with files that the agent never saw."""

import json
import re
import sys
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from anyio import to_thread

from armrunner.files.disk import apply_changes
from armrunner.files.operations import copy_folder, remove
from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.processes.environment import base_environment, make_home
from armrunner.processes.run import Exit, Job, Stream, run_job
from armrunner.processes.watchdog import short_path
from armrunner.sandbox.runtime import own_runtime
from armrunner.sandbox.sandbox import Sandbox
from armrunner.tasks.check_setup import check_environment
from armrunner.tasks.task import Check

_LINES_KEPT = 200
_LONGEST_LINE_KEPT = 2000
_NOT_RUNNABLE = (126, 127)
# A later command's status can hide the shell's own, and an interpreter has another for a script that is missing.
NOTHING_TO_RUN = re.compile(
    r"\S*sh: (-c: )?(line )?\d+: (.+: (command )?not found$|[Ss]yntax error|(cannot|Can't) open )"
    r"|\S*python[\d.]*: (can't open file|No module named) "
)


class CommandOutput(NamedTuple):
    ending: Exit
    lines: list[str]
    """The last lines that it printed."""
    last_printed: str
    """Its last line on stdout that is not blank."""


async def run_check(check: Check, evidence: Evidence, sandbox: Sandbox, installed: Path | None) -> Finding:
    ending, lines, _ = ran = await run_command(check, evidence, sandbox, installed)
    if ending.timed_out:
        return out_of_time(check, ran)
    last_words = next((f": {line.strip()[:200]}" for line in reversed(lines) if line.strip()), ".")
    if not ending.code:
        return Finding(None, "\n".join(lines), proof=f"The check passed{last_words}")
    cannot_run = ending.code in _NOT_RUNNABLE or any(map(NOTHING_TO_RUN.match, lines))
    return Finding(f"The check exited with status {ending.code}{last_words}", "\n".join(lines), cannot_run=cannot_run)


def out_of_time(check: Check, ran: CommandOutput) -> Finding:
    output = "\n".join(ran.lines)
    if ran.ending.suspended:
        return Finding("The check timed out, but the machine was suspended meanwhile.", output, error="runner")
    return Finding(f"The check did not end within {check.timeout:g} s.", output)


@asynccontextmanager
async def spared(workspace: Path, context: Context) -> AsyncIterator[None]:
    """Let commands work on a copy, where the workspace is still needed as the agent left it."""
    original = workspace.with_name("kept")
    if context.keep_workspace:
        await to_thread.run_sync(copy_folder, workspace.rename(original), workspace)
    yield
    if context.keep_workspace:
        await to_thread.run_sync(remove, workspace)
        original.rename(workspace)


async def run_command(
    check: Check, evidence: Evidence, sandbox: Sandbox, installed: Path | None = None
) -> CommandOutput:
    """Write the check's hidden files into the workspace, where they stay, and run its command in the sandbox.

    `installed` is the folder that its `check_setup` has filled.
    """
    workspace = evidence.workspace
    home = workspace.with_name("check-home")
    answer, events = home / "answer.txt", home / "events.jsonl"

    def prepare() -> None:
        apply_changes(workspace, check.hidden)
        remove(home)
        make_home(home)
        answer.write_text(evidence.message, "utf-8", errors="replace")
        with events.open("w") as file:
            file.writelines(f"{json.dumps(vars(event))}\n" for event in evidence.events())

    await to_thread.run_sync(prepare)
    env = base_environment(home, short_path(home))
    env |= {"ARMRUNNER_PYTHON": sys.executable, "ARMRUNNER_ANSWER": str(answer), "ARMRUNNER_EVENTS": str(events)}
    env |= check_environment(installed, env["PATH"]) if installed else {}
    job = Job(["sh", "-c", check.command], workspace, env, workspace.parent, check.timeout)
    lines: deque[str] = deque(maxlen=_LINES_KEPT)
    last_lines: dict[Stream, str] = {}

    def keep(stream: Stream, line: bytes) -> None:
        lines.append(evidence.mask(line.decode(errors="replace"))[:_LONGEST_LINE_KEPT])
        if lines[-1].strip():
            last_lines[stream] = lines[-1]

    with sandbox.confine(job, writable=[workspace, home], readable=own_runtime()) as job:
        ending = await run_job(job, keep)
    await to_thread.run_sync(remove, home)
    return CommandOutput(ending, list(lines), last_lines.get("stdout", ""))
