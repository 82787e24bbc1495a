"""The table of commands. Each imports what it needs when it runs, which keeps `--help` quick."""

import typer

from armrunner.cli import bisect, check, clean, doctor, export, init, merge, regrade, report, run, show, tasks
from armrunner.cli.help import GroupedCommandHelp, GroupedHelp
from armrunner.errors import OUTPUT_CLOSED, UsageError

_NUMBERS = {"int": "a whole number", "float": "a number"}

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
app.command(cls=GroupedCommandHelp)(bisect.bisect)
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
        status: int | None = app(_with_resume_folder(arguments), prog_name="armrunner", standalone_mode=False)
    except typer.TyperException as error:
        raise UsageError(_in_our_words(error)) from error
    except SystemExit as leaving:
        if isinstance(leaving.__context__, BrokenPipeError):
            return OUTPUT_CLOSED
        if leaving.code:
            raise
        return 0  # shell completion ends so
    return status or 0


def _in_our_words(error: typer.TyperException) -> str:
    """The parser's complaint, in the style of every other error."""
    if isinstance(error, typer.BadParameter) and error.param and (wanted := _NUMBERS.get(error.param.type.name)):
        value = error.message.rpartition(" is not a valid ")[0].strip("'")
        return f"{error.param.opts[0]} {value}: expected {wanted}."
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "armrunner"
    said = error.format_message()
    return f"{said}{'' if said.endswith(('.', '?')) else '.'} `{command} --help` lists what it takes."


def _with_resume_folder(arguments: list[str]) -> list[str]:
    """The arguments with `--resume DIR`, which is what people type, turned into `--resume --out DIR`."""
    expanded: list[str] = []
    for argument in arguments:
        if argument.startswith("--resume="):
            expanded += ["--resume", "--out", argument.removeprefix("--resume=")]
        else:
            expanded += ["--out", argument] if expanded[-1:] == ["--resume"] and argument[:1] != "-" else [argument]
    return expanded
