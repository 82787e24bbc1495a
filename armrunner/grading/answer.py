"""Grading the agent's final message."""

from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.grading.patterns import SearchError, search
from armrunner.grading.visible import visible
from armrunner.tasks.task import Task

_SHOWN_LENGTH = 80


async def grade_answer(task: Task, evidence: Evidence, context: Context) -> Finding | None:
    if not (answer := task.answer):
        return None
    message, masked = evidence.message.strip(), evidence.mask(evidence.message).strip()
    shown = f'The answer "{visible(masked[:_SHOWN_LENGTH])}"{"..." if len(masked) > _SHOWN_LENGTH else ""}'
    if answer.equals is not None and message != answer.equals.strip():
        return Finding(f'{shown} is not "{visible(answer.equals)}".')
    for text in answer.contains:
        if text not in message:
            return Finding(f'{shown} lacks "{visible(text)}".')
    try:
        if answer.matches is not None and await search(answer.matches, [message], "the answer") != [True]:
            return Finding(f"{shown} does not match /{answer.matches}/.")
    except SearchError as error:
        return Finding(str(error), error="grader")
    return Finding(proof=f"{shown} is right.")
