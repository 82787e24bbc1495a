"""Grading the `[[expect]]` entries that are written in prose."""

from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.settings.expectations import Expectation
from armrunner.tasks.task import Task


async def grade_statement(expected: Expectation, task: Task, evidence: Evidence, context: Context) -> Finding:
    return Finding("There is no judge to decide it.", error="grader")
