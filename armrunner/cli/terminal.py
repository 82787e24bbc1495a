"""Writing to the user. Progress and remarks go to stderr, results to stdout."""

import os
import shlex
import sys
from pathlib import Path
from typing import TextIO

from armrunner.analysis.summary import Summary
from armrunner.report.formatting import printable
from armrunner.report.markdown import to_markdown
from armrunner.report.publish import Report
from armrunner.report.verdict import headlines

GATE_TRIPPED = 1
INCOMPLETE = 3
_CELLS_ON_A_SCREEN = 36


def announce(message: str) -> None:
    try:
        print(printable(message), file=sys.stderr, flush=True)
    except OSError:  # a closed terminal must not end a run that has cost money
        _silence(sys.stderr)


def shown_path(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def exit_status(summary: Summary) -> int:
    if summary.tripped:
        return GATE_TRIPPED
    return 0 if summary.complete else INCOMPLETE


def print_summary(report: Report) -> None:
    """Print the summary, and its headlines again at the end, as they have scrolled away by then."""
    try:
        if sys.stdout.isatty():
            from armrunner.cli.rendering import print_markdown

            text = to_markdown(report.run_results, report.summary, _CELLS_ON_A_SCREEN)
            print_markdown("\n\n".join([text, "---", *headlines(report.summary)]))
        else:
            print(report.render("md"), end="", flush=True)
            for headline in headlines(report.summary):
                announce(headline.replace("**", ""))
    except BrokenPipeError:  # `| head` must not change the exit status
        _silence(sys.stdout)


def print_next_steps(report: Report) -> None:
    """Say where the summary is, and what to do next."""
    summary, run = report.summary, shlex.quote(shown_path(report.folder.path))
    announce(f"Summary: {shown_path(report.folder.summary_path)}")
    if summary.disagreements:
        task = shlex.quote(summary.disagreements[0].task)
        announce(f"See why with: armrunner show {run} {task}, or every task with: armrunner view {run}")
    for gate in summary.gates:
        if gate.tripped:
            announce(f"The gate '{gate.rule}' tripped for {gate.arm}. {gate.detail}")
    if not summary.complete:
        announce(summary.stop.detail if summary.stop else "Errors remain." if summary.errors else "Trials remain.")
        announce(f"Resume with: armrunner --resume --out {run}")


def _silence(stream: TextIO) -> None:
    """Send a broken stream to /dev/null, or Python's last flush would fail and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
