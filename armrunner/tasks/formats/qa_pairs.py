"""mcp-builder's evaluation.xml: questions, each with the one answer that counts."""

import re
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.misnamed import plain_name
from armrunner.files.text import opening_of, read_text
from armrunner.tasks.evals.cases import ids_for
from armrunner.tasks.formats import Contents, ListedTask
from armrunner.tasks.task import Answer, Suite, Task

_HOW_TO_ANSWER = "End your reply with the bare answer between <response> and </response>. It is compared exactly."


def recognises(path: Path) -> bool:
    return plain_name(path.name).endswith(".xml") and path.is_file()


def is_found_by_search(path: Path) -> bool:
    return (
        recognises(path) and "eval" in str(path.relative_to(path.parents[1])).lower() and "<qa_pair" in opening_of(path)
    )


def load(path: Path) -> Contents:
    from defusedxml import DefusedXmlException, ElementTree  # slow, and seldom needed

    try:
        pairs = list(ElementTree.fromstring(read_text(path, limits.TEXT_BYTES).lstrip()).iter("qa_pair"))
    except (ElementTree.ParseError, DefusedXmlException) as error:
        raise UsageError(f"{path} is not plain, valid XML: {error}. Correct it.") from error
    if not pairs:
        raise UsageError(f"{path} has no <qa_pair>. Give each <question> an <answer>, inside a <qa_pair>.")
    tasks = []
    for number, (task_id, pair) in enumerate(zip(ids_for(path.stem, [None] * len(pairs)), pairs, strict=True), 1):
        parts = (pair.findall(name) for name in ("question", "answer"))
        question, answer = ("".join(found[0].itertext()).strip() if len(found) == 1 else "" for found in parts)
        if not (question and answer):
            raise UsageError(
                f"{path}: <qa_pair> {number} needs one <question> and one <answer>, neither of them empty."
            )
        tasks.append(ListedTask.of(_task(task_id, path.stem, question, answer), f"{path}, pair {number}"))
    return Contents(tasks, Suite(path.name, len(tasks)))


def _task(task_id: str, family: str, question: str, answer: str) -> Task:
    in_the_last_tags = rf"(?s)<response>\s*{re.escape(answer)}\s*</response>(?!.*<response>)"
    return Task(
        id=task_id,
        family=family,
        prompt=f"{question}\n\n{_HOW_TO_ANSWER}\n",
        compare="off",
        answer=Answer(matches=in_the_last_tags),
        reference_answer=f"<response>{answer}</response>",
    )
