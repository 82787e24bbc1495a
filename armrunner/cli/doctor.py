"""`armrunner doctor`."""

from pathlib import Path

import typer

from armrunner.cli import options


def doctor(
    arms: options.Arms = None,
    agent: options.Agent = None,
    model: options.Model = None,
    sandbox: options.Sandbox = None,
) -> None:
    """Say what a run would use here, and what to fix."""
    from armrunner.commands.doctor import examine
    from armrunner.report.formatting import printable
    from armrunner.settings.project import Project

    levels = set()
    for finding in examine(
        Project.find(Path.cwd()), options.given(arms=arms, agent=agent, model=model, sandbox=sandbox)
    ):
        print(printable(f"{finding.level:<5} {finding.subject:<9} {finding.text}"), flush=True)
        levels.add(finding.level)
    raise typer.Exit(2 if "fix" in levels else 0)
