"""Sending the tool calls that an earlier trial made through today's arm."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from armrunner.files.prefixes import common_prefix_length
from armrunner.scripted.interface import ScriptAgent, ScriptFunction, ScriptTask

_SHOWN_LENGTH = 2000


class Step(Struct, frozen=True):
    """One recorded tool call and its result."""

    round: int
    tool: str
    arguments: Any
    output: str
    error: bool


class RecordedTrial(Struct, frozen=True):
    """What a replay needs of an earlier trial."""

    steps: list[Step]
    messages: dict[int, str]
    """Each round's final message."""
    passed: bool
    trial_folder: str
    """The folder that held the recorded trial's workspace and the agent's state."""
    arm_root: str


class Divergence(Struct, frozen=True):
    """The first call whose result differs from the recorded one. Past it, the model might have acted otherwise."""

    call: int
    """The call's number, from 1."""
    tool: str
    recorded: str
    replayed: str | None
    """None where the replay never got a result for it."""


class Replayed(Struct, frozen=True):
    recorded_pass: bool
    divergence: Divergence | None


def replay(recorded: RecordedTrial, arm_root: str) -> ScriptFunction:
    """A script that makes the recorded trial's calls."""

    def script(task: ScriptTask, agent: ScriptAgent) -> str:
        moves = _moves(recorded, str(task.workspace.parent), arm_root)
        round_of_trial = agent.turn + agent.round - 1  # only the last turn has recovery rounds
        for step in recorded.steps:
            if step.round == round_of_trial:
                agent.call_verbatim(step.tool, with_paths(step.arguments, moves))
        return str(with_paths(recorded.messages.get(round_of_trial, ""), moves))

    return script


def compare_with(recorded: RecordedTrial, replayed: RecordedTrial, comparable: Callable[[str], str]) -> Replayed:
    """Find the first call whose result differs. `comparable` removes from an output what varies in any case."""
    moves = _moves(recorded, replayed.trial_folder, replayed.arm_root)
    for number, step in enumerate(recorded.steps, 1):
        was = with_paths(step.output, moves)
        now = replayed.steps[number - 1] if number <= len(replayed.steps) else None
        if now is None or now.error != step.error or comparable(now.output) != comparable(was):
            shown = _around_difference(was, now.output) if now else (was[:_SHOWN_LENGTH], None)
            return Replayed(recorded.passed, Divergence(number, step.tool, *shown))
    return Replayed(recorded.passed, None)


def with_paths(value: Any, moves: dict[str, str]) -> Any:
    """The value with each old path in its strings replaced by the new one."""
    if isinstance(value, dict):
        return {key: with_paths(item, moves) for key, item in value.items()}
    if isinstance(value, list):
        return [with_paths(item, moves) for item in value]
    for old, new in moves.items() if isinstance(value, str) else ():
        value = value.replace(old, new)
    return value


def _moves(recorded: RecordedTrial, trial_folder: str, arm_root: str) -> dict[str, str]:
    moves = {recorded.trial_folder: trial_folder, recorded.arm_root: arm_root}
    return {old: new for old, new in moves.items() if old and new}


def _around_difference(one: str, other: str) -> tuple[str, str]:
    start = max(0, common_prefix_length(one, other) - _SHOWN_LENGTH // 2)
    return one[start : start + _SHOWN_LENGTH], other[start : start + _SHOWN_LENGTH]
