"""What a command prints once a run has its summary."""

import shlex
import sys
from collections.abc import Iterable, Iterator

from armrunner.analysis.summary import Summary
from armrunner.cli.terminal import announce, ignoring_a_closed_pipe, shown_path
from armrunner.errors import GATE_TRIPPED, INCOMPLETE
from armrunner.report.answer import Answer
from armrunner.report.caveats import resume_command
from armrunner.report.markdown import to_markdown
from armrunner.report.publish import Report
from armrunner.report.telling_tasks import telling_tasks
from armrunner.report.verdict import headlines

_CELLS_ON_A_TERMINAL = 36


def exit_status(summary: Summary) -> int:
    if summary.tripped:
        return GATE_TRIPPED
    return 0 if summary.complete else INCOMPLETE


def print_ending(report: Report) -> None:
    """On a terminal, the answer on one screen. Elsewhere summary.md, with what to do next on stderr."""
    if sys.stdout.isatty():
        _print_screen(report)
        return
    summary = report.summary
    print_summary(report)
    gates = [f"The gate '{gate.rule}' tripped for {gate.arm}. {gate.detail}" for gate in summary.gates if gate.tripped]
    stop = summary.stop.detail if summary.stop else "Errors remain." if summary.errors else "Trials remain."
    for line in _next_steps(report, why=gates if summary.complete else [*gates, stop]):
        announce(line)


def print_summary(report: Report) -> None:
    """Print the whole summary, and the answer again at the end, as it has scrolled away by then."""
    if sys.stdout.isatty():
        from armrunner.cli.rendering import print_markdown

        print_markdown(f"{to_markdown(report.run_results, report.summary, _CELLS_ON_A_TERMINAL)}\n---")
        _print_screen(report)
        return
    with ignoring_a_closed_pipe():
        print(report.render("md"), end="", flush=True)
        for headline in headlines(report.summary):
            announce(headline.replace("**", ""))


def _print_screen(report: Report) -> None:
    from rich.console import Console

    from armrunner.cli.screen import Screen

    steps = list(_next_steps(report)) if report.folder.holds_a_run else []  # a bundle has no traces to show
    Screen(Console()).print(Answer.of(report.run_results, report.summary), steps)


def _next_steps(report: Report, why: Iterable[str] = ()) -> Iterator[str]:
    """`why` says what made the run fail, near the end of a log, where a reader looks first."""
    run = report.folder.argument
    yield f"Summary: {shown_path(report.folder.summary_path)}"
    if tasks := telling_tasks(report.run_results, report.summary):
        yield f"See why with: armrunner show {run} {shlex.quote(tasks[0].task)}"
    yield f"See every task with: armrunner view {run}"
    yield from why
    if not report.summary.complete:
        yield f"Resume with: {resume_command(report.summary)}"
