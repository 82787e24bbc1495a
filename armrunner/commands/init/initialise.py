"""Writing the files that a project lacks, and saying what to do next."""

import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from armrunner.arms.freeze import BUILTIN_SCRIPT
from armrunner.arms.project_paths import reads_of
from armrunner.commands.init.calls import Calls, plain_calls
from armrunner.commands.init.files import create_config, create_script
from armrunner.commands.init.location import folder_to_configure
from armrunner.commands.init.own_evals import own_evals
from armrunner.commands.init.probe import Probe, first_that_loads, try_script
from armrunner.commands.init.proposal import propose
from armrunner.errors import Announce, UsageError
from armrunner.providers.names import SCRIPTED
from armrunner.report.templating import render
from armrunner.settings.project import CONFIG_FILE, SCRIPT_FILE, Project
from armrunner.settings.schema import ArmConfig, Config


class Outcome(NamedTuple):
    text: str
    problem: str | None
    """Why the arm does not load."""


def initialise(cwd: Path, agent: str | None, mcp: str | None, announce: Announce, kind: str | None = None) -> Outcome:
    folder = folder_to_configure(cwd)
    project = Project(folder.path, folder.checkout)
    config_path = project.root / CONFIG_FILE
    proposal = None if os.path.lexists(config_path) else propose(folder, agent, mcp, kind)
    if proposal:
        announce(f"Found {proposal.finding.what}. Loading that into {proposal.agent}, which costs nothing.")
        configs = [Config(agent=proposal.agent, model=SCRIPTED, arm=arm) for arm in proposal.finding.configs]
    elif agent in (None, project.config.agent) and mcp is None and kind is None:
        configs = [project.config]
    else:
        raise UsageError(
            f"{config_path} exists, and is never overwritten. To load it as it is, run `armrunner init` with no "
            "flag. To start again, delete it first."
        )
    probe = first_that_loads(project, configs, announce)
    script = probe.config.arm.script or _script_for(probe)
    calls, evals = plain_calls(probe.tools), own_evals(folder, _with_skills_named(probe.config))

    wrote_config = proposal and create_config(config_path, proposal, replace(probe.config.arm, script=script), evals)
    script_path = project.root / script if script and script != BUILTIN_SCRIPT and not probe.problem else None
    wrote_script = script_path and create_script(script_path, probe.tools, calls)
    arms = _first_arms(probe, calls)
    is_complete = wrote_script and (calls.read or calls.can_edit)
    script_problem = (
        try_script(project, probe.config, str(script), arms.split(",")[1], announce) if is_complete else None
    )
    text = render(
        "init/outcome.txt",
        config_file=os.path.relpath(config_path, cwd),
        wrote_config=wrote_config,
        script_file=script_path and os.path.relpath(script_path, cwd),
        wrote_script=wrote_script,
        unset_script=None if proposal or probe.config.arm.script else script,
        left_out=proposal.left_out if proposal else [],
        evals=evals,
        skill=probe.skill and os.path.relpath(project.root / probe.skill, cwd),
        script_problem=script_problem,
        probe=probe,
        calls=calls,
        arms=arms,
    )
    return Outcome(text, probe.problem)


def _with_skills_named(config: Config) -> ArmConfig:
    homes = reads_of(config.agent).skills if config.arm.project else ()
    return replace(config.arm, skills=[*config.arm.skills, *homes])


def _script_for(probe: Probe) -> str | None:
    if not probe.config.arm.loads_tools:
        return None
    return SCRIPT_FILE if probe.tools or probe.problem else BUILTIN_SCRIPT


def _first_arms(probe: Probe, calls: Calls) -> str:
    """The arms to suggest for a first run.

    A model cannot edit a file that it has not read, so tools stand alone only if they can do both.
    """
    if calls.read and calls.can_edit:
        return "shell,tool-only,tool+shell"
    return "shell,tool+shell" if probe.tools else "default,working"
