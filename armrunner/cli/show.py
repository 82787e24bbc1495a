"""`armrunner runs`, `show` and `view`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from armrunner.cli import options


def runs() -> None:
    """List the runs, the latest first."""
    from armrunner.cli.terminal import announce
    from armrunner.commands.runs import list_runs
    from armrunner.settings.project import Project

    entry = None
    for entry in list_runs(Project.find(Path.cwd())):
        print(entry, flush=True)
    if entry is None:
        announce("There is no run yet.")


def show(
    names: Annotated[list[str] | None, Argument(metavar="[RUN] [TASK]", help="RUN is the latest by default.")] = None,
    arm: Annotated[list[str] | None, Option("--arm", help="Only these arms. One is read whole.", metavar="ARM")] = None,
    attempt: Annotated[int | None, Option(help="The repeat. [the first with a disagreement]", metavar="N")] = None,
    full: Annotated[bool, Option("--full", help="Fold nothing.")] = False,
    follow: Annotated[bool, Option("--follow", "-f", help="Tail a running trial.")] = False,
) -> None:
    """Show a task's traces side by side. Without a task, show what each arm's traces say."""
    from rich.console import Console

    from armrunner.commands import show as traces
    from armrunner.settings.project import Project

    console = Console()
    request = traces.Request(names or [], arm or [], attempt, full, follow)
    for line in traces.show(request, Project.find(Path.cwd()), console.width):
        if console.is_terminal:
            console.print(line, soft_wrap=True)
        else:
            print(line.plain, flush=True)


def view(
    run: options.Run = None,
    task: Annotated[str | None, Option("--task", help="Open on this task.", metavar="TASK")] = None,
    launch: Annotated[bool, Option("--open/--no-open", help="Start a browser, or only print the address.")] = True,
) -> None:
    """Open a run's report.html, with every trace."""
    from armrunner.cli.terminal import announce
    from armrunner.commands.view import open_in_browser, prepare_page
    from armrunner.settings.project import Project

    address = prepare_page(run, task, Project.find(Path.cwd()), announce)
    print(address, flush=True)
    if launch and not open_in_browser(address):
        announce("No browser could be started. Open that address in one, or set BROWSER.")
