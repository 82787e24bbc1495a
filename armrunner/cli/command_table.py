"""The table of commands. Each imports what it needs when it runs, which keeps `--help` quick."""

import typer

from armrunner.cli import bisect, check, clean, doctor, export, init, merge, regrade, report, run, show, tasks
from armrunner.cli.help import GroupedHelp
from armrunner.errors import OUTPUT_CLOSED, USAGE

app = typer.Typer(
    cls=GroupedHelp,
    subcommand_metavar="[COMMAND]",
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.callback(invoke_without_command=True)(run.run)
app.command()(init.init)
app.command()(doctor.doctor)
app.command()(check.check)
app.command()(bisect.bisect)
app.command()(show.runs)
app.command()(show.show)
app.command()(show.view)
app.command()(report.report)
app.command()(export.export)
app.command()(regrade.regrade)
app.command()(merge.merge)
app.command()(clean.clean)
app.add_typer(tasks.app, name="tasks")


def run_command(arguments: list[str]) -> int:
    """Run the command, and return the exit status.

    Only a command's own verdict may be 1, which Typer also uses for mishaps.
    """
    try:
        app(_with_resume_folder(arguments), prog_name="armrunner")
    except SystemExit as leaving:
        cause = leaving.__context__
        if isinstance(cause, typer.Exit):
            return cause.exit_code
        if leaving.code == USAGE:
            return USAGE
        if isinstance(cause, BrokenPipeError):
            return OUTPUT_CLOSED
        raise
    return 0


def _with_resume_folder(arguments: list[str]) -> list[str]:
    """The arguments with `--resume DIR`, which is what people type, turned into `--resume --out DIR`."""
    expanded: list[str] = []
    for argument in arguments:
        if argument.startswith("--resume="):
            expanded += ["--resume", "--out", argument.removeprefix("--resume=")]
        else:
            expanded += ["--out", argument] if expanded[-1:] == ["--resume"] and argument[:1] != "-" else [argument]
    return expanded
