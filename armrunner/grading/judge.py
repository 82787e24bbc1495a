"""Grading the `[[expect]]` entries that are written in prose. Each stays an open question until a judge has ruled."""

from functools import partial

from anyio import to_thread

from armrunner.grading.evidence import Context, Evidence, Finding
from armrunner.grading.exhibits import exhibits_of
from armrunner.grading.prose.cutting import fitted
from armrunner.grading.prose.question import Question
from armrunner.grading.prose.reply import Ruling
from armrunner.settings.expectations import Expectation
from armrunner.tasks.task import Task


async def grade_statement(expected: Expectation, task: Task, evidence: Evidence, context: Context) -> Finding:
    room = context.judge_room
    if room is None:
        return Finding("There is no judge to decide it.", error="grader")
    exhibits = partial(exhibits_of, task, evidence, expected.turn, with_loads=expected.with_only)
    text, is_cut = await to_thread.run_sync(lambda: fitted(exhibits(), room))
    question = Question(expected.judge or "", text, is_cut)
    return Finding("The judge has not answered yet.", error="grader", question=question)


def finding_of(ruling: Ruling, question: Question) -> Finding:
    sentence = ruling.sentence(question)
    return Finding(proof=sentence) if ruling.met else Finding(sentence)
