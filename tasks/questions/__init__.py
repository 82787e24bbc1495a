"""Seven questions that an agent asks of any code base, about a small warehouse program."""

from functools import cache
from pathlib import Path

from armrunner.files.tree import Tree
from armrunner.tasks.formats.questions import QuestionFile, question_tasks, read_questions
from armrunner.tasks.parts import read_part
from armrunner.tasks.task import Task

NOTE = "An answer passes if it holds the expected names, places or lines; whatever else it says is not graded."

_HERE = Path(__file__).parent


def ids() -> list[str]:
    return list(_file().questions)


def build(task_id: str) -> Task:
    return _tasks()[task_id]


def family(task_id: str) -> str:
    return task_id


@cache
def _file() -> QuestionFile:
    return read_questions(_HERE / "questions.toml")


@cache
def _tasks() -> dict[str, Task]:
    uncommitted = {**dict.fromkeys(_file().deleted), **_stored("uncommitted")}
    return {task.id: task for task in question_tasks(_file(), _stored("project"), uncommitted)}


def _stored(folder: str) -> Tree:
    """Every name ends in .txt, so that linters, pytest, pip and git take none of the files for ours."""
    return {path.removesuffix(".txt"): entry for path, entry in read_part(_HERE / folder).items()}
