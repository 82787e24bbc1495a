"""A run's reports: rendering them, and putting them where they are read."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from armrunner.analysis.fork_groups import with_fork_causes
from armrunner.analysis.forks import ForkFinder
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import Summary, summarise
from armrunner.errors import Announce, UsageError, suggest
from armrunner.report.as_csv import to_csv
from armrunner.report.as_json import to_json
from armrunner.report.comment import to_comment
from armrunner.report.junit import to_junit, to_junit_regressions
from armrunner.report.markdown import to_markdown
from armrunner.store.folder import RunFolder

if TYPE_CHECKING:
    from armrunner.report.traces.blocks import BlockReader

FORMATS: dict[str, Callable[[RunResults, Summary], str]] = {
    "md": to_markdown,
    "comment": to_comment,
    "json": to_json,
    "csv": to_csv,
    "junit": to_junit,
    "junit-regressions": to_junit_regressions,
}
_STEP_SUMMARY_CELLS = 200
"""GitHub drops a step summary of more than 1 MiB."""


@dataclass(frozen=True)
class Report:
    """A run with its summary, which can be rendered in any format."""

    folder: RunFolder
    run_results: RunResults
    summary: Summary
    _forks: ForkFinder
    _rendered: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, folder: RunFolder, run_results: RunResults | None = None) -> "Report":
        run_results = run_results or RunResults.read(folder)
        forks = ForkFinder(folder, run_results.record)
        summary = with_fork_causes(summarise(run_results), run_results, forks)
        # A bundle is no run that a command could continue.
        return cls(folder, run_results, replace(summary, run=folder.argument) if folder.holds_a_run else summary, forks)

    def render(self, format_name: str, announce: Announce = lambda _: None) -> str:
        if format_name == "html":  # the one format that reads the traces too
            from armrunner.report.page.document import standalone_page  # slow

            return standalone_page(self._reader(), self.summary, announce)
        if format_name not in FORMATS:
            raise UsageError(f"Unknown format '{format_name}'. {suggest(format_name, [*FORMATS, 'html'])}")
        if format_name not in self._rendered:
            self._rendered[format_name] = FORMATS[format_name](self.run_results, self.summary)
        return self._rendered[format_name]

    def save(self) -> None:
        self.folder.write_summary(self.render("md"), self.render("json"))
        self.save_page(every_trace=False)

    def save_at_once(self) -> None:
        """As `save`, for a user who will not wait: no trace is read."""
        from armrunner.report.page.document import save_page_without_traces  # slow

        self.folder.write_summary(self.render("md"), self.render("json"))
        save_page_without_traces(self._reader(), self.summary)

    def save_page(self, *, every_trace: bool) -> None:
        from armrunner.report.page.document import save_page  # slow

        save_page(self._reader(), self.summary, everything=every_trace)

    def append_to_step_summary(self) -> None:
        if path := os.environ.get("GITHUB_STEP_SUMMARY"):
            with suppress(OSError), Path(path).open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(f"\n{to_markdown(self.run_results, self.summary, _STEP_SUMMARY_CELLS)}")

    def _reader(self) -> "BlockReader":
        from armrunner.report.traces.blocks import BlockReader  # slow

        return BlockReader(self.folder, self.run_results, forks=self._forks)
