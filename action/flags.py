"""The flags of the run: the workflow's own, and those that the event calls for."""

import glob
from typing import Any

import typer
from msgspec.structs import replace

from action.job import MERGE_BASE, Job
from armrunner.cli.command_table import app
from armrunner.cli.options import given
from armrunner.errors import UsageError
from armrunner.planning.judge import statements_in
from armrunner.planning.plan import new_settings
from armrunner.planning.tasks import NOT, choose_tasks
from armrunner.providers.names import SCRIPTED, is_scripted
from armrunner.settings.flags import Flags, flag_name
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings

_THE_ACTIONS_OWN = ("out", "shard", "recording")


def flags_for(job: Job, project: Project) -> Flags:
    # The configured arms and baseline are for work at a desk, where `working` is compared with HEAD.
    flags: dict[str, Any] = {"arms": [f"ref:{MERGE_BASE}", "working"], "baseline": ""} | _parsed(job.arguments)
    settings = new_settings(project, flags)
    flags |= {"out": str(job.run), "recording": ""}
    if settings.sandbox == "auto":
        flags["sandbox"] = "bwrap"
    if job.kind == "record":
        at_the_base = (arm for arm in settings.arms if arm.endswith(f"ref:{MERGE_BASE}"))
        baseline = settings.baseline or next(at_the_base, settings.arms[0])
        flags |= {"arms": [baseline], "fail_on": [], "early_stop": False}
    if job.kind == "untrusted":
        flags |= {"model": settings.model if is_scripted(settings.model) else SCRIPTED, "early_stop": False}
        flags |= _without_judged_tasks(settings, project) if settings.judge else {}
    return flags


def as_arguments(flags: Flags) -> list[str]:
    arguments = []
    for key, value in flags.items():
        if isinstance(value, bool):
            arguments.append(flag_name(key if value else f"no_{key}"))
        else:
            arguments.append(f"{flag_name(key)}={','.join(value) if isinstance(value, list) else value}")
    return arguments


def _parsed(arguments: list[str]) -> dict[str, Any]:
    """The settings in these arguments, as the command itself reads them."""
    try:
        context = typer.main.get_command(app).make_context("armrunner", list(arguments), help_option_names=[])
    except typer.TyperException as error:
        raise UsageError(f"The action's inputs are not flags of armrunner: {error}") from error
    if stray := [*context._protected_args, *context.args]:
        raise UsageError(f"`args` holds '{stray[0]}', which is no flag. Put quotes around a value that has spaces.")
    flags = given(**context.params)
    settings = {key: flags[key] for key in flags if key in Settings.__struct_fields__ and key not in _THE_ACTIONS_OWN}
    if refused := [key for key in flags if flags[key] and key not in (*settings, "yes")]:
        raise UsageError(
            f"The action cannot run with {flag_name(refused[0].removesuffix('_only'))}. Take it out of `args`."
        )
    return settings


def _without_judged_tasks(settings: Settings, project: Project) -> Flags:
    """A judge is a paid model even in a scripted run."""
    tasks = [task_ref.load() for task_ref in choose_tasks(replace(settings, all=True), project)]
    judged = [task.id for task in tasks if statements_in(task)]
    if len(judged) == len(tasks):
        raise UsageError(
            "Every task needs a judge, and a pull request from a fork or from Dependabot gets no key for one. "
            "Add a task without a `judge` expectation, or skip the job for such pull requests."
        )
    selectors = [*settings.tasks, *(NOT + glob.escape(task) for task in judged)]
    return given(tasks=selectors, sample=settings.sample, all=settings.all or None) if judged else {}
