"""Running one command to its end, or to its time limit, with its output read as it arrives."""

import os
import selectors
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Literal

import anyio

from armrunner.processes.pipes import Pipe, exit_descriptor
from armrunner.processes.strays import JOB_SESSIONS, MARKER, descendants, kill, kill_strays, recent_pids

Stream = Literal["stdout", "stderr"]
_TICK = 0.25
_GRACE = 2
_SUSPENSION = 3
"""A tick that takes this many seconds means that the machine, or we, were stopped."""


@dataclass(frozen=True)
class Job:
    """A command to run, with its folder, environment, input and time limit."""

    command: list[str]
    cwd: Path
    env: dict[str, str]
    trial_folder: Path
    """Any process that still works inside this folder when the command ends is killed."""
    timeout: float
    stdin: bytes = b""
    descriptors: Sequence[int] = ()
    """File descriptors that the command inherits."""

    def moved(self, rewrite: Callable[[str], str]) -> "Job":
        """The job with the paths in its command and its variables rewritten."""
        env = {name: rewrite(value) for name, value in self.env.items()}
        return replace(self, command=list(map(rewrite, self.command)), env=env)


@dataclass(frozen=True)
class Exit:
    """How a job ended."""

    code: int | None
    """The exit status, or None if we ended the process."""
    seconds: float
    timed_out: bool = False
    suspended: bool = False


async def run_job(
    job: Job,
    on_line: Callable[[Stream, bytes], None],
    should_stop: Callable[[], bool] = lambda: False,
    caught_up: Callable[[], None] = lambda: None,
    *,
    stop_at_once: Callable[[], bool] = lambda: False,
) -> Exit:
    """Run the job, passing each line of its output to `on_line`, and call `caught_up` after each batch of lines.

    `should_stop` is asked a few times a second, and `stop_at_once` after each batch too.
    No process that can be traced to the job outlives this call, even if it is cancelled.
    """
    with ExitStack() as stack:
        out, err = (stack.enter_context(Pipe(partial(on_line, name))) for name in ("stdout", "stderr"))
        out.widen()
        selector = stack.enter_context(selectors.DefaultSelector())
        for pipe in (out, err):
            selector.register(pipe.read_end, selectors.EVENT_READ, pipe)
        earlier = recent_pids()
        process = _start(job, out, err)
        JOB_SESSIONS.add(process.pid)
        stack.callback(JOB_SESSIONS.discard, process.pid)
        try:
            ended = exit_descriptor(process)
            stack.callback(os.close, ended)
            selector.register(ended, selectors.EVENT_READ)
            running = _Running(process, selector, caught_up)
            try:
                return await running.wait(job.timeout, should_stop, stop_at_once)
            finally:
                if process.returncode is None:
                    with anyio.CancelScope(shield=True):
                        await running.stop()
        finally:
            _kill_tree(process)
            kill_strays(job.trial_folder, earlier, session=process.pid)
            out.drain()
            err.drain()


def _start(job: Job, out: Pipe, err: Pipe) -> subprocess.Popen[bytes]:
    """Start the process directly: anyio costs a thread for each, and waits for pipes that a stray may hold open."""
    with _unnamed_file(job.trial_folder) as stdin:
        stdin.write(job.stdin)
        stdin.seek(0)
        return subprocess.Popen(
            job.command,
            stdin=stdin,
            stdout=out.write_end,
            stderr=err.write_end,
            cwd=job.cwd,
            env=job.env | {MARKER: str(job.trial_folder), "PWD": str(job.cwd)},
            start_new_session=True,
            pass_fds=job.descriptors,
        )


def _unnamed_file(folder: Path) -> IO[bytes]:
    with suppress(AttributeError, OSError):  # Linux can spare the disk
        return os.fdopen(os.memfd_create("stdin"), "w+b")
    return tempfile.TemporaryFile(dir=folder)


def _kill_tree(process: subprocess.Popen[bytes]) -> None:
    if process.poll() is None:
        kill(descendants(process.pid))
        process.kill()
        process.wait()


@dataclass(frozen=True)
class _Running:
    process: subprocess.Popen[bytes]
    selector: selectors.DefaultSelector
    """Its own descriptor is readable when any of the job's is, so the event loop has one thing to wait for."""
    caught_up: Callable[[], None]

    async def wait(self, timeout: float, should_stop: Callable[[], bool], stop_at_once: Callable[[], bool]) -> Exit:
        started, suspended = time.monotonic(), False
        while True:
            tick_started = time.time()
            await self._follow(min(_TICK, timeout - (time.monotonic() - started)), stop_at_once)
            suspended |= time.time() - tick_started > _SUSPENSION
            seconds = time.monotonic() - started
            if self.process.poll() is not None or should_stop() or stop_at_once():
                return Exit(self.process.returncode, seconds, suspended=suspended)
            if seconds >= timeout:
                return Exit(None, seconds, timed_out=True, suspended=suspended)

    async def stop(self) -> None:
        children = descendants(self.process.pid)  # they can be traced only while their parent lives
        try:
            self.process.terminate()
            await self._follow(_GRACE)
        finally:
            kill(children)

    async def _follow(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        """Read the output until the process ends, the time is up, or `until` holds."""
        with anyio.move_on_after(seconds):
            while self.process.returncode is None and not until():
                await anyio.wait_readable(self.selector.fileno())
                for key, _ in self.selector.select(0):
                    if key.data:
                        key.data.read()
                    else:
                        self.process.wait()
                self.caught_up()
