"""`armrunner check`."""

import sys
from pathlib import Path

from armrunner.cli import options


def check(
    arms: options.Arms = None,
    agent: options.Agent = None,
    model: options.Model = None,
    baseline: options.Baseline = None,
    thinking: options.Thinking = None,
    sandbox: options.Sandbox = None,
) -> None:
    """Show what each arm gives the model, for free."""
    from armrunner.cli.terminal import announce, fitted
    from armrunner.planning.plan import check_arms
    from armrunner.report.loadouts import describe_loadouts
    from armrunner.settings.project import Project

    flags = options.given(arms=arms, agent=agent, model=model, baseline=baseline, thinking=thinking, sandbox=sandbox)
    prepared = check_arms(Project.find(Path.cwd()), flags, announce)
    for note in prepared.notes:
        announce(note)
    descriptions = []
    for baseline in dict.fromkeys(prepared.baselines.values()):  # one for each model
        group = [arm for arm in prepared.arms if prepared.baselines[arm.name] == baseline]
        differences = {
            name: each for name, each in prepared.differences.items() if prepared.baselines[name] == baseline
        }
        descriptions.append(describe_loadouts(group, baseline, prepared.loadouts, differences, prepared.requests))
    print(fitted("\n".join(descriptions), sys.stdout), end="")
