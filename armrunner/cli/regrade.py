"""`armrunner regrade`."""

from pathlib import Path
from typing import Annotated

import typer

from armrunner.cli import options
from armrunner.errors import UsageError


def regrade(
    run: options.Run = None,
    judge: Annotated[
        str | None, typer.Option(help="Report how far this model agrees with the run's judge.", metavar="MODEL")
    ] = None,
    judge_agent: options.JudgeAgent = None,
    judge_thinking: options.JudgeThinking = None,
    adopt: Annotated[bool, typer.Option("--adopt", help="Make --judge the run's judge, and grade by it.")] = False,
) -> None:
    """Grade a run's saved trials again, by its tasks as they are now."""
    from armrunner.cli.ending import print_ending
    from armrunner.cli.terminal import announce
    from armrunner.commands.regrade.run import regrade_run
    from armrunner.commands.regrade.second_judge import second_opinion
    from armrunner.report.templating import render
    from armrunner.settings.project import Project
    from armrunner.store.runs import find_run

    flags, project = options.judge_flags(judge, judge_agent, judge_thinking), Project.find(Path.cwd())
    if adopt and not judge:
        raise UsageError("--adopt gives the run another judge. Name it with --judge MODEL.")
    if judge and not adopt and (folder := find_run(run, project)).read_record().judge:
        print(render("second_judge.txt", opinion=second_opinion(folder, flags, project, announce)), end="")
    else:
        print_ending(regrade_run(run, project, announce, flags))
