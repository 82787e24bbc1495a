"""`armrunner report`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from armrunner.cli import options


def report(
    run: options.Run = None,
    format_name: Annotated[
        str,
        typer.Option("--format", help="md, comment, json, csv, html, junit or junit-regressions.", metavar="FORMAT"),
    ] = "md",
    fail_on: options.FailOn = None,
) -> None:
    """Write a run's summary again, and print it."""
    from armrunner.cli.ending import exit_status, print_summary
    from armrunner.cli.terminal import announce
    from armrunner.commands.report import report_on_run
    from armrunner.settings.project import Project

    found = report_on_run(run, Project.find(Path.cwd()), options.given(fail_on=fail_on))
    if format_name == "md":
        print_summary(found)
    else:
        # These are files, which are in UTF-8 whatever the terminal takes.
        sys.stdout.buffer.write(found.render(format_name, announce).encode(errors="backslashreplace"))
        sys.stdout.buffer.flush()
    if fail_on:
        raise typer.Exit(exit_status(found.summary))
