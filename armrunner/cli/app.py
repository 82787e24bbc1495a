"""The `armrunner` command. Commands import what they need when they run, which keeps `--help` quick."""

import io
import sys

import typer

from armrunner.cli import bisect, check, clean, doctor, export, init, merge, regrade, report, review, run, tasks
from armrunner.cli.help import GroupedHelp
from armrunner.collector import collect_rarely, keep_what_exists
from armrunner.errors import UsageError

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
app.command()(review.runs)
app.command()(review.show)
app.command()(review.view)
app.command()(report.report)
app.command()(export.export)
app.command()(regrade.regrade)
app.command()(merge.merge)
app.command()(clean.clean)
app.add_typer(tasks.app, name="tasks")


def main() -> None:
    collect_rarely()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(_with_resume_folder(sys.argv[1:]), prog_name="armrunner")
    except UsageError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename or 'The system refused'}: {error.strerror}.")
    finally:
        keep_what_exists()


def _with_resume_folder(arguments: list[str]) -> list[str]:
    """`--resume DIR` is what people type; it means `--resume --out DIR`."""
    expanded: list[str] = []
    for argument in arguments:
        if argument.startswith("--resume="):
            expanded += ["--resume", "--out", argument.removeprefix("--resume=")]
        else:
            expanded += ["--out", argument] if expanded[-1:] == ["--resume"] and argument[:1] != "-" else [argument]
    return expanded


def _fail(message: str) -> None:
    from armrunner.report.formatting import printable

    print("armrunner:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    sys.exit(2)
