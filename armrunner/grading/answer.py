"""Grading the agent's final message."""

import json
import signal
import sys
from pathlib import Path

from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.grading.visible import visible
from armrunner.processes.environment import base_environment
from armrunner.processes.run import Job, run_job
from armrunner.tasks.task import Task

_SHOWN_LENGTH = 80
_PROCESSOR_SECONDS = 2
"""For a regular expression. Time on the clock would let a busy machine decide a grade."""
_SECONDS = 60
_NO_MATCH = 3
# In a process, as `re` cannot be interrupted and holds up every other thread.
_SEARCH = f"""
import _signal, json, re, sys
pattern, text = json.loads(sys.stdin.buffer.read())
_signal.setitimer(_signal.ITIMER_VIRTUAL, {_PROCESSOR_SECONDS})
sys.exit(0 if re.search(pattern, text) else {_NO_MATCH})
"""


async def grade_answer(task: Task, evidence: Evidence, context: Context) -> Finding | None:
    if not (answer := task.answer):
        return None
    message, masked = evidence.message.strip(), evidence.mask(evidence.message).strip()
    shown = f'The answer "{visible(masked[:_SHOWN_LENGTH])}"{"..." if len(masked) > _SHOWN_LENGTH else ""}'
    if answer.equals is not None and message != answer.equals.strip():
        return Finding(f'{shown} is not "{visible(answer.equals)}".')
    for text in answer.contains:
        if text not in message:
            return Finding(f'{shown} lacks "{visible(text)}".')
    if answer.matches is None:
        return Finding()
    status = await _search(answer.matches, message, evidence.workspace.parent)
    if status in (0, _NO_MATCH):
        return Finding(f"{shown} does not match /{answer.matches}/." if status else None)
    if status == -signal.SIGVTALRM:
        cause = f"`matches` took more than {_PROCESSOR_SECONDS} s on the answer. Simplify /{answer.matches}/"
        return Finding(f"{cause}: a repeat within a repeat is the usual cause.", error="grader")
    return Finding(f"The search for /{answer.matches}/ in the answer broke off.", error="grader")


async def _search(pattern: str, text: str, folder: Path) -> int | None:
    command = [sys.executable, "-I", "-S", "-c", _SEARCH]
    job = Job(command, folder, base_environment(folder, folder), folder, _SECONDS, json.dumps([pattern, text]).encode())
    return (await run_job(job, lambda stream, line: None)).code
