"""A run's progress: a live display on a terminal, plain lines elsewhere."""

import sys
import time
from collections import Counter
from typing import TYPE_CHECKING

from armrunner.analysis.results import RunResults
from armrunner.cli.terminal import announce
from armrunner.report.formatting import dollars, duration, plural, printable
from armrunner.store.result import Result

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.live import Live


class TerminalProgress:
    def __init__(self) -> None:
        self._live: Live | None = None
        self._tallies: dict[str, Counter[str]] = {}
        self._spent: dict[str, float] = {}
        self._total = self._done = 0
        self._started = time.monotonic()

    def __enter__(self) -> "TerminalProgress":
        return self

    def __exit__(self, *error: object) -> None:
        if self._live:
            self._live.stop()

    def announce(self, message: str) -> None:
        announce(message)

    def started(self, run_results: RunResults, trials: int) -> None:
        self._total, self._started = trials, time.monotonic()
        self._tallies = {arm: Counter() for arm in run_results.arms}
        for line in run_results.lines:
            self._count(line, final=line.is_scored and run_results.latest[line.key] is line)
        bound = "up to " if run_results.record.settings.early_stop else ""
        done = run_results.record.planned_trials - trials
        announce(f"Running {bound}{plural(trials, 'trial')}{f'; {done} already done' if done else ''}.")
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(console=Console(stderr=True), get_renderable=self._display, transient=True)
            self._live.start()

    def recorded(self, result: Result, *, final: bool) -> None:
        self._done += final
        self._count(result, final=final)
        if self._live and result.passed:
            return
        outcome = (
            f"{result.status} ({result.failure}{'' if final else ', to be retried'})" if result.failure else "pass"
        )
        cause = "" if result.is_scored else f": {result.detail}"
        trial = f"{result.arm} {result.task}#{result.attempt}"
        announce(f"[{self._done}/{self._total}] {trial} {outcome} {duration(result.seconds)}{cause}")

    def _count(self, result: Result, *, final: bool) -> None:
        self._tallies[result.arm][result.status] += final
        if result.billed is not None and not result.reused_from:
            self._spent[result.arm] = self._spent.get(result.arm, 0) + result.billed

    def _display(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        elapsed = time.monotonic() - self._started
        left = f", about {duration(elapsed / self._done * (self._total - self._done))} left" if self._done else ""
        heading = Table.grid(padding=(0, 2))
        heading.add_row(ProgressBar(self._total, self._done, width=30), f"{self._done}/{self._total}{left}")
        arms = Table.grid(padding=(0, 2))
        for arm, tally in self._tallies.items():
            counts = (f"{tally[status]} {status}" for status in ("pass", "fail", "error"))
            arms.add_row(Text(printable(arm)), *counts, f"spent {dollars(self._spent.get(arm))}")
        return Group(heading, arms)
