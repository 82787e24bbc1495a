"""The sentence of evidence that each counted expectation gives."""

import json
from typing import Any

from armrunner.events.activity import Call, Load
from armrunner.grading.occurrences import Files, Steps
from armrunner.settings.expectations import Expectation

_MOST_NAMED = 4
_LONGEST_VALUE = 60


def about_steps(expected: Expectation, steps: Steps) -> str:
    turn = _in_turn(expected)
    match steps.found, steps.named:
        case [Load(skill=skill), *_], _:
            return f"Loaded the skill `{skill}`{_times(len(steps.found))}{turn}"
        case [Call() as call, *others], _:
            first = f"{_times(len(steps.found))}, first" if others else ""
            return f"Called `{call.tool}`{first}{_with(call, expected)}{turn}"
        case _, [Call() as call, *_]:
            return f"Called `{call.tool}`{_with(call, expected)}{turn}, but never {expected.conditions}"
    if expected.skill is not None:
        skills = [step.skill for step in steps.in_turn if isinstance(step, Load)]
        return f"Did not load the skill `{expected.skill}`{turn}{f'; loaded {_listed(skills)}' if skills else ''}"
    tools = [step.tool for step in steps.in_turn if isinstance(step, Call)]
    return f"Did not call `{expected.tool}`{turn}{f'; called {_listed(tools)}' if tools else ''}"


def about_order(expected: Expectation, early: Call, steps: Steps) -> str:
    wanted = f"loading the skill `{expected.skill}`" if expected.skill else f"calling `{expected.tool}`"
    wanted = f"{wanted} {expected.conditions}".strip()
    return f"Called `{early.tool}` {'before' if steps.found else 'without first'} {wanted}{_in_turn(expected)}."


def about_files(expected: Expectation, files: Files) -> str:
    turn = f" after turn {expected.turn}" if expected.turn else ""
    if files.found:
        return f"Left {_listed(files.found)}{f' {expected.conditions}' if expected.conditions else ''}{turn}"
    if files.named:
        which = "none of them matches" if files.named[1:] else "its text does not match"
        return f"Left {_listed(files.named)}{turn}, but {which} /{expected.matches}/"
    return f"Left no file `{expected.file}`{turn}"


def about_message(expected: Expectation, count: int) -> str:
    verb = "matches" if count else "does not match"
    return f"The final message{_in_turn(expected)} {verb} /{expected.message}/{_times(count)}"


def about_bounds(expected: Expectation, count: int) -> str:
    """What the count should have been, where the sentence before does not make that plain."""
    if count < expected.least:
        return f", where at least {expected.least} were expected" if expected.least > 1 else ""
    return f", where the most allowed is {expected.max}" if expected.max else ", which is forbidden"


def _with(call: Call, expected: Expectation) -> str:
    """The call's arguments that matter to the expectation, and how it ended if that does."""
    arguments = call.arguments if isinstance(call.arguments, dict) else {}
    keys = list(expected.arguments or arguments)[:_MOST_NAMED]
    shown = [f"{key} = {_value(arguments[key])}" if key in arguments else f"no {key}" for key in keys]
    ending = {True: " (it failed)", False: " (it succeeded)", None: " (it got no result)"}[call.failed]
    return (
        f"{' with ' if shown else ''}{', '.join(shown)}{ending if expected.failed is not None or call.failed else ''}"
    )


def _value(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _listed(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(f"`{name}`" for name in names[:_MOST_NAMED]) + more


def _times(count: int) -> str:
    return f" {count} times" if count > 1 else ""


def _in_turn(expected: Expectation) -> str:
    return f" in turn {expected.turn}" if expected.turn else ""
