"""Answering a question with calls that are written down in TOML."""

from collections.abc import Callable
from typing import Any

from armrunner.arms.arm import Arm
from armrunner.scripted.interface import ScriptAgent, ScriptFunction, ScriptTask
from armrunner.scripted.replay import with_paths
from armrunner.settings.schema import Call
from armrunner.tasks.task import Task

SHELL = "shell"


def calls_for(task: Task, arm: Arm) -> list[Call] | None:
    """The arm's own calls for the question, else the question's for that arm, else its shell commands."""
    if task.calls is None:
        return None
    if calls := arm.config.calls.get(task.id) or task.calls.get(arm.name) or task.calls.get(arm.name.partition("@")[0]):
        return calls
    # Falling back to the shell would measure the shell under the name of the arm's tools.
    return None if arm.config.loads_tools else task.calls.get(SHELL)


def make_calls(calls: list[Call], shell_call: Callable[[str], tuple[str, dict[str, Any]]]) -> ScriptFunction:
    """A script that makes the given calls."""

    def script(task: ScriptTask, agent: ScriptAgent) -> str:
        for call in calls:
            tool, arguments = shell_call(call.shell) if call.shell else (call.tool, call.arguments)
            agent.call(tool, **with_paths(arguments, {"{workspace}": str(task.workspace)}))
        return "done"

    return script
