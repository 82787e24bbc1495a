"""The Python API. Every later release must keep these names working, so no internal type shows through them."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import msgspec

from armrunner.analysis.results import RunResults
from armrunner.errors import INTERNAL_ERROR, UsageError
from armrunner.events.public import Event as Event
from armrunner.report.publish import Report
from armrunner.settings.project import Project
from armrunner.store.folder import RunFolder
from armrunner.store.runs import find_run
from armrunner.store.saved_trace import SavedTrace

_SECONDS_TO_STOP = 10


@dataclass(frozen=True, kw_only=True)
class Result:
    """How one trial ended."""

    arm: str
    task: str
    family: str
    attempt: int
    """Numbers the repeats from 1."""
    status: Literal["pass", "fail", "error"]
    """An error is not the arm's doing, and is never scored."""
    failure: str | None
    """The kind of fail or error."""
    detail: str
    """One sentence on the outcome."""
    first_pass: bool
    """Passed without a recovery round."""
    seconds: float
    tool_calls: dict[str, int]
    """By tool name."""
    tool_errors: dict[str, int]
    tokens: dict[str, int | None]
    """`input`, `output`, `cache_read` and `cache_write`, which are disjoint. None is unknown."""
    cost: float | None
    """US dollars. None is unknown."""
    trace: Path
    """The agent's own stream, as JSON lines."""
    score: float | None = None
    """The weighted share of its expectations that it met: 0 for a timeout or a crash, None for an error."""
    expectations: list[dict[str, Any]] = field(default_factory=list)
    """Each has at least `name`, `met` and `detail`."""
    metrics: dict[str, float | None] = field(default_factory=dict)
    """The counters under `[metrics]`. None is unknown."""
    judge: dict[str, Any] | None = None
    """The `calls`, `tokens` and `cost` of its judge, which are no part of its own."""
    gateway: bool = False
    """Whether `tokens` and `cost` were read from the provider's own responses."""
    paid: float | None = None
    """The US dollars that were billed for it: `cost` without the responses that another trial paid for."""
    shared_calls: int = 0


class Run:
    """A run's folder, which is read anew at each call. `load_run` and `start_run` return one."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    def results(self) -> Iterator[Result]:
        """Each trial that has ended, once: of a retried trial, the last try."""
        for line in RunResults.read(RunFolder(self.path)).latest.values():
            values = msgspec.to_builtins(line) | {"trace": self.path / line.trace, "paid": line.billed}
            yield Result(**{each.name: values[each.name] for each in fields(Result)})

    def events(self, result: Result) -> Iterator[Event]:
        """The trial's events in order. Torn lines are passed over; a missing trace raises FileNotFoundError."""
        record = RunFolder(self.path).read_record()
        arm = record.arm(result.arm)
        yield from SavedTrace(result.trace, arm, record.agent_versions[arm.cli]).events()

    def summary(self) -> dict[str, Any]:
        """What summary.json holds, computed from the results so far."""
        summary: dict[str, Any] = json.loads(Report.of(RunFolder(self.path)).render("json"))
        return summary


def load_run(run: str | os.PathLike[str] | None = None) -> Run:
    """By its folder, or its name under tmp/bench-results/. The latest run by default."""
    return Run(find_run(None if run is None else os.fspath(run), Project.find(Path.cwd())).path)


def start_run(
    *,
    arms: Sequence[str] = (),
    tasks: Sequence[str] = (),
    model: str | Sequence[str] | None = None,
    flags: Sequence[str] = (),
    cwd: str | os.PathLike[str] = ".",
) -> Run:
    """Run a comparison to its end, as the command does in `cwd`, but without asking before it spends.

    `flags` takes any further arguments of the command. Raises UsageError if nothing was run.
    """
    if isinstance(flags, str):
        raise UsageError(f"`flags` takes a list of arguments. Write {flags.split()}.")
    named = {"arms": arms, "tasks": tasks, "model": ",".join(_listed(model or ())) or ()}
    given = [f"--{name}={each}" for name, value in named.items() for each in _listed(value)]
    remarks = _run_command([*given, *flags], Path(cwd))
    for line in reversed(remarks):
        if line.startswith("Summary: "):
            return Run(Path(cwd, line.removeprefix("Summary: ")).parent.resolve())
    raise UsageError(_last_words(remarks) or "These flags start no run.")


def _listed(value: Sequence[str]) -> Sequence[str]:
    return [value] if isinstance(value, str) else value


def _run_command(arguments: list[str], cwd: Path) -> list[str]:
    """Returns the lines of stderr. A process of its own leaves the caller's signals, threads and event loop alone."""
    if not cwd.is_dir():
        raise UsageError(f"{cwd} is no folder. Give the project's folder as `cwd`.")
    command = [sys.executable, "-P", "-m", "armrunner", "--yes", *arguments]
    quiet, remarks = subprocess.DEVNULL, []
    with subprocess.Popen(
        command, cwd=cwd, stdin=quiet, stdout=quiet, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as process:
        try:
            for line in process.stderr or ():
                print(line, end="", file=sys.stderr)
                remarks.append(line.removesuffix("\n"))
        except BaseException as error:
            # A Ctrl-C has usually reached the run too, and a second signal would cost it its summary.
            with suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP if isinstance(error, KeyboardInterrupt) else 0)
            process.terminate()
            process.communicate()
            raise
    if process.returncode == INTERNAL_ERROR:
        raise RuntimeError(_last_words(remarks))
    return remarks


def _last_words(remarks: list[str]) -> str:
    start = next((index for index, line in enumerate(remarks) if line.startswith("armrunner: ")), 0)
    return "\n".join(remarks[start:]).removeprefix("armrunner: ")
