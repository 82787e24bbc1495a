"""Finding and killing strays: the processes that a command left running, in any process group."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

MARKER = "ARMRUNNER_TRIAL"
"""The variable that names the trial's folder that a process belongs to. Children inherit it."""
_MOST_SECONDS = 5
_FRESH_SECONDS = 0.1
_listing: tuple[float, set[int]] = (-_FRESH_SECONDS, set())
JOB_SESSIONS: set[int] = set()
"""The session ids of the running jobs. No process can join another's session, so these need no searching."""


def recent_pids() -> set[int]:
    """Return the ids of all processes as of a moment ago. Listing is slow, so the last trial's list is reused."""
    taken, pids = _listing
    return pids if time.monotonic() - taken < _FRESH_SECONDS else _list_processes()


def descendants(pid: int) -> list[psutil.Process]:
    try:
        return psutil.Process(pid).children(recursive=True)
    except psutil.Error:
        return []


def kill(processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def kill_strays(folder: Path, spared: set[int], session: int | None = None) -> None:
    """Kill the processes that carry the folder's marker, work inside it, or share the session."""
    cleared = set(spared)
    deadline = time.monotonic() + _MOST_SECONDS
    while time.monotonic() < deadline:
        unseen = _list_processes() - cleared
        strays = [process for pid in unseen if (process := _stray(pid, f"{folder}/", session))]
        if not strays:
            return
        cleared |= unseen - {process.pid for process in strays}
        kill([*strays, *(child for process in strays for child in descendants(process.pid))])
        time.sleep(0.002)


def _list_processes() -> set[int]:
    global _listing
    _listing = (time.monotonic(), set(psutil.pids()))
    return _listing[1]


def _stray(pid: int, folder: str, session: int | None) -> psutil.Process | None:
    try:
        its_session = os.getsid(pid)
        if its_session != session and its_session in JOB_SESSIONS:
            return None
        process = psutil.Process(pid)
        belongs = (
            its_session == session
            or f"{process.cwd()}/".startswith(folder)
            or f"{process.environ().get(MARKER)}/".startswith(folder)
        )
        return process if belongs and process.status() != psutil.STATUS_ZOMBIE else None
    except (psutil.Error, OSError):
        return None
