"""Questions about a project, many to a TOML file, each with the calls that answer it."""

import importlib
from pathlib import Path

from msgspec import Struct

from armrunner.errors import UsageError, suggest
from armrunner.files.disk import scan
from armrunner.files.misnamed import plain_name
from armrunner.files.tree import Changes, Tree
from armrunner.git.command import Git
from armrunner.settings.schema import Calls
from armrunner.settings.toml import read_toml
from armrunner.tasks.formats import Contents, ListedTask
from armrunner.tasks.parts import read_files
from armrunner.tasks.task import TASK_ID, Answer, Suite, Task


class Question(Struct, kw_only=True):
    prompt: str
    contains: list[str]
    calls: dict[str, Calls] = {}


class QuestionFile(Struct, kw_only=True):
    questions: dict[str, Question]
    project: str | None = None
    uncommitted: str | None = None
    deleted: list[str] = []


def recognises(path: Path) -> bool:
    return plain_name(path.name).endswith(".toml") and path.is_file()


def load(path: Path) -> Contents:
    bundled = importlib.import_module("armrunner.bundled.tasks.questions")
    suite, tasks = load_questions(path, bundled.build(bundled.ids()[0]))
    return Contents([ListedTask.of(task, str(path)) for task in tasks], suite)


def question_tasks(file: QuestionFile, project: Tree, uncommitted: Changes) -> list[Task]:
    return [
        Task(
            id=name,
            family=name,
            prompt=question.prompt,
            workspace=project,
            uncommitted=uncommitted,
            compare="off",
            answer=Answer(contains=question.contains),
            calls=question.calls,
        )
        for name, question in file.questions.items()
    ]


def read_questions(path: Path) -> QuestionFile:
    file = read_toml(path, QuestionFile)
    if not file.questions:
        raise UsageError(f"{path} has no question. Add one under [questions.NAME].")
    for name, question in file.questions.items():
        if not TASK_ID.fullmatch(name):
            raise UsageError(f"{path}: {name!r} cannot name a question. Use letters, digits, '-', '_' and '.'.")
        if not question.prompt.strip() or not question.contains or not all(map(str.strip, question.contains)):
            raise UsageError(
                f"{path}: the question '{name}' needs a `prompt`, and in `contains` the texts that an answer holds. "
                "None may be blank."
            )
    return file


def load_questions(path: Path, bundled_project: Task) -> tuple[Suite, list[Task]]:
    """Load a file of questions. Without a `project` of their own, they are about the bundled one."""
    file = read_questions(path)
    project = bundled_project.workspace if file.project is None else _read_folder(path, file.project)
    uncommitted: Changes = {}
    if file.uncommitted is not None:
        uncommitted = dict(_read_folder(path, file.uncommitted))
    elif file.project is None:
        uncommitted = dict(bundled_project.uncommitted or {})
    for name in file.deleted:
        if name not in project:
            raise UsageError(f"{path}: `deleted` names '{name}', which is not in the project. {suggest(name, project)}")
        uncommitted[name] = None
    return Suite(path.name, len(file.questions)), question_tasks(file, project, uncommitted)


def _read_folder(questions: Path, name: str) -> Tree:
    """Read the folder that the questions are about, without what git ignores and the file with the answers."""
    folder = (questions.parent / name).resolve()
    if not folder.is_dir():
        raise UsageError(f"{questions}: there is no folder {folder}. Correct the path.")
    listed = Git(folder).maybe("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    paths = listed.split("\0")[:-1] if listed else scan(folder, skip=".git")
    # git also lists deleted files, and each nested repository as a folder.
    present = {path: folder / path for path in paths if (folder / path).is_symlink() or (folder / path).is_file()}
    answers = questions.resolve()
    if not (tree := read_files(folder, {path: file.lstat() for path, file in present.items() if file != answers})):
        raise UsageError(f"{questions}: the folder {folder} holds no file. Correct the path.")
    return tree
