"""`armrunner regrade`."""

from pathlib import Path

from armrunner.cli import options


def regrade(run: options.Run = None) -> None:
    """Grade a run's saved trials again, by its tasks as they are now."""
    from armrunner.cli.terminal import announce, print_summary
    from armrunner.commands.regrade.run import regrade_run
    from armrunner.settings.project import Project

    print_summary(regrade_run(run, Project.find(Path.cwd()), announce))
