"""What is odd about a plan, and worth a note in its summary."""

import re
from collections.abc import Iterable
from pathlib import Path

from armrunner.agents.invocations import invocable
from armrunner.arms.arm import Arm
from armrunner.errors import UsageError, suggest
from armrunner.events.tool_names import is_edit_tool, is_read_tool
from armrunner.providers.names import is_scripted
from armrunner.settings.schema import ArmConfig
from armrunner.store.record import Loadout
from armrunner.tasks.task import Task

_COMMAND = re.compile(r"/([\w:-]+)(?:\s|$)")
"""A first word that is no path."""


def idle_arm_notes(arms: list[Arm]) -> list[str]:
    """A note for each arm that loads nothing from its snapshot, and so is the default arm under another name."""
    idle = [
        arm
        for arm in arms
        if arm.snapshot and not (arm.command or arm.globs) and arm.config == ArmConfig(setup=arm.config.setup)
    ]
    fix = "Say what to load under [arm] in armrunner.toml."
    for arm in idle:
        # An old ref may predate the tool, which is a fair baseline. If no arm has it, something is missing.
        if not is_scripted(arm.model) and not any(other.config.loads_anything for other in arms):
            raise UsageError(f"The arm '{arm.name}' would load nothing, and so be the default arm again. {fix}")
    return [f"The arm '{arm.name}' loads nothing, so it is the same as the default arm. {fix}" for arm in idle]


def unrelated_suite_notes(arms: list[Arm], loadouts: dict[str, Loadout]) -> list[str]:
    """A note for a paid run that takes the default suite by omission, although its arms have no tool for edits."""
    tooled = [arm for arm in arms if arm.config.loads_anything and not is_scripted(arm.model)]
    own = [tool for arm in tooled if arm.name in loadouts for tool in loadouts[arm.name].own_tools]
    if (
        not tooled
        or any(arm.config.hooks_only for arm in tooled)
        or any(map(is_edit_tool, own))
        or any(map(is_read_tool, own))
    ):
        return []
    return [
        "No tasks were chosen, so these are the bundled ones, which only edit text. No arm brings a tool that reads "
        "or edits files, so they may say nothing of what it does. Give --tasks; `armrunner tasks new` starts your own."
    ]


def readable_fix_notes(arms: list[Arm], tasks: Iterable[Task], checkout: Path | None) -> list[str]:
    """A note where an agent can read another version of the very repository that its task starts from."""
    starts = {
        task.id: task.repository.commit
        for task in tasks
        if checkout and task.repository and Path(task.repository.source).is_relative_to(checkout)
    }
    exposed = [
        (arm.name, task_id)
        for arm in arms
        if arm.snapshot and arm.reads_snapshot and arm.snapshot.source != "bundled"
        for task_id, commit in starts.items()
        if not commit.startswith(arm.version)
    ]
    if not exposed:
        return []
    names = ", ".join(f"'{name}'" for name in dict.fromkeys(name for name, _ in exposed))
    return [
        f"The task '{exposed[0][1]}' starts from a commit of this repository, and the agent can read another version "
        f"of it in the snapshot of {names}, which may hold the solution. Look in the traces for reads there, or take "
        "tasks from another repository."
    ]


def unknown_command_notes(arms: list[Arm], tasks: Iterable[Task]) -> list[str]:
    """A note for each command that a prompt begins with and no arm has, where the arms do have others."""
    asked = {found[1]: task.id for task in tasks for prompt in task.prompts if (found := _COMMAND.match(prompt))}
    known = sorted({name for arm in arms for name in invocable(arm)}) if asked else []
    return [
        f"The task '{task_id}' begins with /{name}, which no arm has, so it arrives as plain text. "
        + suggest(name, known)
        for name, task_id in asked.items()
        if known and name not in known
    ]
