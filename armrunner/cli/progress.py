"""A run's progress: a live display on a terminal, plain lines elsewhere."""

import sys
from typing import TYPE_CHECKING

from armrunner.analysis.results import RunResults
from armrunner.cli.terminal import announce
from armrunner.report.formatting import duration, plural, printable
from armrunner.report.status import RunStatus
from armrunner.store.result import Result

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live

_FEWEST_TRIALS_BETWEEN_STATUSES = 20
_STATUSES_IN_A_LOG = 10


class TerminalProgress:
    _status: RunStatus

    def __init__(self) -> None:
        self._live: Live | None = None
        self._latest_fail = ""

    def __enter__(self) -> "TerminalProgress":
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._live.stop()

    def announce(self, message: str) -> None:
        announce(message)

    def started(self, run_results: RunResults, trials: int) -> None:
        self._status = RunStatus(run_results, trials)
        bound = "up to " if run_results.record.settings.early_stop else ""
        done = run_results.record.planned_trials - trials
        announce(f"Running {bound}{plural(trials, 'trial')}{f'; {done} already done' if done else ''}.")
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), get_renderable=self._display, transient=True)
            self._live.start()
            self._live.console.show_cursor()  # a run that is killed could not bring it back

    def charged(self, spent: float) -> None:
        self._status.spent = spent

    def recorded(self, result: Result, *, final: bool) -> None:
        status = self._status
        status.take_in(result, final=final)
        trial = f"{result.arm} {result.task}#{result.attempt}"
        if self._live and result.is_scored:
            self._latest_fail = f"Latest fail: {trial}: {result.detail}" if result.failure else self._latest_fail
            return
        outcome = (
            f"{result.status} ({result.failure}{'' if final else ', to be retried'})" if result.failure else "pass"
        )
        cause = "" if result.is_scored else f": {result.detail}"
        announce(f"[{status.done}/{status.total}] {trial} {outcome} {duration(result.seconds)}{cause}")
        interval = max(_FEWEST_TRIALS_BETWEEN_STATUSES, status.total // _STATUSES_IN_A_LOG)
        if final and not self._live and status.done < status.total and status.done % interval == 0:
            announce(" ".join([status.pace(), *status.differences()]))

    def _display(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        status = self._status
        heading = Table.grid(padding=(0, 2))
        heading.add_row(ProgressBar(status.total, status.done, width=20), status.pace())
        arms = Table.grid(padding=(0, 2))
        for arm, tally in status.tallies.items():
            arms.add_row(Text(printable(arm)), *(f"{tally[each]} {each}" for each in ("pass", "fail", "error")))
        fail = [Text(printable(self._latest_fail), "dim", no_wrap=True, overflow="crop")] if self._latest_fail else []
        return Group(heading, arms, *(Text(printable(line)) for line in status.differences()), *fail)
