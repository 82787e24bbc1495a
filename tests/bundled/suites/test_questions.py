"""The bundled questions against their project, and files of questions that cannot be used."""

import ast
import re
import subprocess
import sys

import pytest

from armrunner.bundled.tasks import questions
from armrunner.errors import UsageError
from armrunner.tasks.formats.questions import load_questions
from armrunner.tasks.workspace import Workspace

QUESTION = '[questions.q]\nprompt = "What?"\ncontains = ["x"]\n'


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    workspace = Workspace(questions.build("tree"), None, tmp_path_factory.mktemp("questions"))
    workspace.create()
    return workspace.path


def expected(question):
    return questions.build(question).answer.contains


def printed(question, project):
    (call,) = questions.build(question).calls["shell"]
    return subprocess.run(call.shell, shell=True, cwd=project, capture_output=True, text=True, check=True).stdout


def test_the_project_passes_its_own_tests(project):
    command = [sys.executable, "-B", "-m", "unittest", "discover", "tests"]

    done = subprocess.run(command, cwd=project, capture_output=True, text=True)

    assert re.search(r"Ran \d\d tests.*OK", done.stderr, re.DOTALL), done.stderr


@pytest.mark.parametrize("question", questions.ids())
def test_the_shell_holds_the_answer_and_the_prompt_does_not(project, question):
    output = printed(question, project)

    assert [text for text in expected(question) if text not in output] == []
    assert [text for text in expected(question) if text in questions.build(question).prompt] == []


def test_the_expected_answers_are_complete(project):
    files = {path.relative_to(project).as_posix(): path for path in project.rglob("*") if path.is_file()}
    nodes = {name: list(ast.walk(ast.parse(path.read_bytes()))) for name, path in files.items() if path.suffix == ".py"}
    calls = [(name, node) for name in nodes for node in nodes[name] if isinstance(node, ast.Call)]
    defined = [node for node in nodes["stockroom/stock/ledger.py"] if isinstance(node, ast.ClassDef | ast.FunctionDef)]
    lines = printed("read-lines", project).splitlines()

    assert set(expected("outline")) == {node.name for node in defined}
    assert set(expected("callers")) == {
        f"{name}:{call.lineno}" for name, call in calls if ast.unparse(call.func) == "round_money"
    }
    assert set(expected("tree")) == {path.name for name, path in files.items() if not name.startswith(".git/")}
    assert set(expected("working-changes")) == {line[3:] for line in printed("working-changes", project).splitlines()}
    assert (lines[0].strip(), lines[-1].strip()) == (expected("read-lines")[0], expected("read-lines")[-1])


def test_a_project_outside_git_is_read_whole(tmp_path):
    (tmp_path / "a.py").write_text("pass\n")
    (tmp_path / "q.toml").write_text(f'project = "."\n{QUESTION}')

    _, (task,) = load_questions(tmp_path / "q.toml", questions.build("tree"))

    assert (list(task.workspace), task.uncommitted) == (["a.py"], {})


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[questions", "is not valid TOML"),
        ("", "missing the key `questions`"),
        ("[questions]", "has no question"),
        (QUESTION.replace("What?", " "), "needs a `prompt`"),
        (QUESTION.replace('["x"]', "[]"), "in `contains` the texts"),
        (QUESTION.replace('"x"', '"x", " "'), "None may be blank"),
        (QUESTION.replace(".q]", '."a,b"]'), "'a,b' cannot name a question"),
        (QUESTION.replace("contains", "contain"), "line 3: 'questions.q.contain': unknown key"),
        (QUESTION + "calls.shell = []", "length >= 1"),
        (QUESTION + 'calls.shell = { tool = "a", shell = "b" }', "either `tool` or `shell`"),
        (QUESTION + 'calls.mine = { tool = "a", args = {} }', "unknown key"),
        ('project = "nowhere"\n' + QUESTION, "there is no folder"),
        ('uncommitted = "q.toml"\n' + QUESTION, "there is no folder"),
        ('project = "."\n' + QUESTION, "holds no file"),
        ('deleted = ["../README.md"]\n' + QUESTION, "which is not in the project"),
    ],
)
def test_a_bad_file_is_refused_by_name(tmp_path, text, complaint):
    (tmp_path / "q.toml").write_text(text)

    with pytest.raises(UsageError, match=f"q.toml.*{re.escape(complaint)}"):
        load_questions(tmp_path / "q.toml", questions.build("tree"))
