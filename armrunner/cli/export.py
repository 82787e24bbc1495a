"""`armrunner export`."""

from pathlib import Path
from typing import Annotated

import typer

from armrunner.cli import options

Format = Annotated[str, typer.Option("--format", help="bundle, atif or harbor.", metavar="FORMAT")]
Tasks = Annotated[options.Names, typer.Option(help="For harbor: ids, globs, suites or paths.", metavar="LIST")]


def export(
    out: Annotated[Path, typer.Option(help="A new folder to write to.", metavar="DIR")],
    run: options.Run = None,
    format_name: Format = "bundle",
    tasks: Tasks = None,
    sample: options.Sample = None,
    bench_dir: options.BenchDir = None,
) -> None:
    """Write a publishable bundle, ATIF trajectories or Harbor tasks."""
    from armrunner.cli.terminal import announce
    from armrunner.commands.export import export_as
    from armrunner.report.formatting import printable
    from armrunner.settings.project import Project

    selection = options.given(tasks=tasks, sample=sample, bench_dir=bench_dir)
    written = export_as(format_name, run, selection, out.expanduser(), Project.find(Path.cwd()), announce)
    print(printable(f"Wrote {written} to {out.expanduser()}."))
