"""`armrunner merge`."""

from pathlib import Path
from typing import Annotated

import typer

from armrunner.cli import options


def merge(
    shards: Annotated[
        list[str], typer.Argument(help="The shards' folders, or one folder that holds them.", metavar="SHARDS")
    ],
    out: options.Out = None,
    fail_on: options.FailOn = None,
) -> None:
    """Join the shards of a run into one run."""
    from armrunner.cli.ending import exit_status, print_ending
    from armrunner.cli.terminal import announce
    from armrunner.commands.merge import merge_shards
    from armrunner.settings.project import Project

    report = merge_shards(shards, Project.find(Path.cwd()), options.given(out=out, fail_on=fail_on), announce)
    print_ending(report)
    raise typer.Exit(exit_status(report.summary))
