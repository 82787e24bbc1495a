"""`armrunner bisect`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from armrunner.cli import options
from armrunner.errors import INCOMPLETE, INTERRUPTED

NOTHING_BROKE = 1
_OWN = ("good", "bad", "arm", "skip", "confidence", "max_steps", "yes")

Good = Annotated[str, typer.Option(help="A commit at which the tasks pass.", metavar="REF")]
Bad = Annotated[str, typer.Option(help="A later one at which they fail.", metavar="REF")]
Arm = Annotated[str | None, typer.Option(help="Load each commit as this named arm.", metavar="NAME")]
Skip = Annotated[options.Names, typer.Option(help="Commits not to try.", metavar="LIST")]
Repeat = Annotated[int | None, typer.Option(help="Attempts per task and step. [5; 1 if scripted]", metavar="N")]
Confidence = Annotated[float, typer.Option(help="With a real model: stop when this sure.", metavar="PERCENT")]
MaxSteps = Annotated[int, typer.Option(help="Stop after this many runs.", metavar="N")]
Budget = Annotated[float | None, typer.Option(help="The most that the whole search may cost.", metavar="USD")]
Out = Annotated[str | None, typer.Option(help="The search's folder. Name it again to continue.", metavar="DIR")]


def bisect(
    context: typer.Context,
    good: Good,
    bad: Bad = "HEAD",
    tasks: options.Tasks = None,
    arm: Arm = None,
    model: options.Model = None,
    agent: options.Agent = None,
    replay_arm: options.ReplayArm = None,
    out: Out = None,
    skip: Skip = None,
    repeat: Repeat = None,
    confidence: Confidence = 95,
    max_steps: MaxSteps = 40,
    budget: Budget = None,
    trial_budget: options.TrialBudget = None,
    yes: options.Yes = False,
    sample: options.Sample = None,
    all: options.All = None,
    bench_dir: options.BenchDir = None,
    thinking: options.Thinking = None,
    provider_extension: options.ProviderExtension = None,
    oracle_recoveries: options.OracleRecoveries = None,
    concurrency: options.Concurrency = None,
    timeout: options.Timeout = None,
    retries: options.Retries = None,
    sandbox: options.Sandbox = None,
) -> None:
    """Find the first commit that breaks a task. The checkout is left alone."""
    from armrunner.cli.progress import TerminalProgress
    from armrunner.cli.terminal import announce, shown_path
    from armrunner.commands.bisect.answer import describe
    from armrunner.commands.bisect.driver import Driver
    from armrunner.commands.bisect.options import make_options
    from armrunner.settings.project import Project

    flags = options.given(**{name: value for name, value in context.params.items() if name not in _OWN})
    bisect_options = make_options(Project.find(Path.cwd()), flags, good=good, bad=bad, arm=arm, skip=skip or [])
    driver = Driver(bisect_options, announce, TerminalProgress, confidence=confidence, most_steps=max_steps)
    ending = driver.run(approve=(lambda description: None) if yes else _ask)
    text = describe(bisect_options, ending, shown_path)
    print(text, end="")
    ending.folder.write_answer(text)
    if ending.stop:
        announce(f"To continue, run the same command with --out {shlex.quote(shown_path(ending.folder.path))}")
        raise typer.Exit(INTERRUPTED if ending.stop.reason == "interrupted" else INCOMPLETE)
    raise typer.Exit(0 if ending.found_broken_tasks else NOTHING_BROKE)


def _ask(description: str) -> None:
    from armrunner.cli.terminal import announce, can_ask, require_consent

    if can_ask():
        announce(description)
        require_consent("Start this paid search?")
