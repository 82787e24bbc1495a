"""Grading the `[[expect]]` entries that count tool calls, skill loads, files or matches in the final message."""

from itertools import takewhile

from armrunner.events.activity import Activity, Call
from armrunner.events.tool_names import is_named
from armrunner.grading import sentences
from armrunner.grading.evidence import Evidence, Finding
from armrunner.grading.occurrences import Steps, count_in_message, find_files, find_steps
from armrunner.grading.patterns import SearchError
from armrunner.settings.expectations import Expectation
from armrunner.tasks.task import Task

_NO_EVENTS = "The agent printed no events, so what it did and said is unknown. See docs/agents.md."


async def grade_occurrences(expected: Expectation, task: Task, evidence: Evidence) -> Finding:
    try:
        if expected.file is not None:
            files = await find_files(expected, task, evidence)
            return _finding(expected, len(files.found), sentences.about_files(expected, files))
        if evidence.activity.is_unknown:
            return Finding(_NO_EVENTS, error="grader")
        if expected.skill in evidence.lost_skills:  # staying quiet is no merit in a skill that is gone
            return Finding(f"This version has no skill `{expected.skill}`.")
        if expected.message is not None:
            if evidence.activity.is_at_limit and expected.turn in (None, evidence.activity.last_turn):
                return Finding("There is no final message, as `stop_after` ended the agent first.")
            count = await count_in_message(expected, evidence.activity)
            return _finding(expected, count, sentences.about_message(expected, count))
        steps = await find_steps(expected, evidence.activity)
    except SearchError as error:
        return Finding(str(error), error="grader")
    if expected.allows(len(steps.found)) and (early := _too_early(expected, steps)):
        return Finding(sentences.about_order(expected, early, steps), times=len(steps.found))
    return _finding(expected, len(steps.found), sentences.about_steps(expected, steps))


async def is_settled(task: Task, activity: Activity) -> bool:
    """Whether nothing that the agent goes on to do can change the task's grade."""
    if activity.is_at_limit:
        return True
    if task.built_in_graders:
        return False
    try:
        return all([await _is_settled(expected, activity) for expected in task.expect])
    except SearchError:
        return True  # the grade is an error, whatever follows


async def _is_settled(expected: Expectation, activity: Activity) -> bool:
    if expected.turn and expected.turn < activity.turn:
        return True
    if expected.kind not in ("tool", "skill"):
        return False
    steps = await find_steps(expected, activity)
    if expected.max is not None:
        return len(steps.found) > expected.max
    if expected.before:
        # A call without a result may yet prove to be the first that fits, or to have loaded a skill.
        earlier = _before_the_first(steps)
        if not steps.found or any(call.failed is None and call in steps.named for call in earlier):
            return False
    return len(steps.found) >= expected.least


def _finding(expected: Expectation, count: int, sentence: str) -> Finding:
    if expected.allows(count):
        return Finding(proof=f"{sentence}.", times=count)
    return Finding(f"{sentence}{sentences.about_bounds(expected, count)}.", times=count)


def _too_early(expected: Expectation, steps: Steps) -> Call | None:
    """The call of the `before` tool that no fitting step precedes. A call that loads a skill is that load."""
    calls = (call for call in _before_the_first(steps) if not (call.loaded_skill and expected.skill))
    return next((call for call in calls if expected.before and is_named(expected.before, call.aliases)), None)


def _before_the_first(steps: Steps) -> list[Call]:
    earlier = takewhile(lambda step: not steps.found or step is not steps.found[0], steps.in_turn)
    return [step for step in earlier if isinstance(step, Call)]
