"""A case of `claude plugin eval`: a folder with case.yaml, or with prompt.md and graders/."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from armrunner.basic.front_matter import split_front_matter
from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.misnamed import plain_name, refuse_misnamed
from armrunner.files.text import read_text
from armrunner.files.tree import Tree
from armrunner.tasks.evals.cases import expectations_of, ids_for, input_files
from armrunner.tasks.evals.owners import skills_at, suite_around
from armrunner.tasks.evals.plugin_graders import expectation_keys
from armrunner.tasks.formats import Contents, ListedTask
from armrunner.tasks.task import Suite, Task

Table = dict[str, Any]
_REMARKS = ("schema_version", "name", "description", "expected_outcome", "tags")
_LEFT_TO_THE_RUN = ("plugins", "runs", "model", "max_turns", "allowed_tools")
_READ = ("prompt", "timeout_seconds", "graders", "add_dirs")
_OUR_OWN = ("task.toml", "expected")
"""A folder with one of these is one of armrunner's own tasks, whatever else it holds."""
_NOTE = f"The run's own settings took the place of these cases' {', '.join(f'`{key}`' for key in _LEFT_TO_THE_RUN)}."


def recognises(path: Path) -> bool:
    names = {plain_name(child.name) for child in path.iterdir()} if path.is_dir() else set()
    is_case = not names.isdisjoint({"case.yaml", "case.yml"}) or names >= {"prompt.md", "graders"}
    return is_case and names.isdisjoint(_OUR_OWN)


def load(path: Path) -> Contents:
    around = suite_around(path)
    evals, home = around or (path.parent, path.parent.parent)
    family = home.name if around else evals.name
    (task_id,) = ids_for(family, ["-".join(path.relative_to(evals).parts) or path.name])
    listed = ListedTask(task_id, family, str(path), partial(_task, path, evals, home, task_id, family))
    return Contents([listed], Suite(f"{family}/{evals.name}", _cases_in(evals), _NOTE))


def _cases_in(evals: Path) -> int:
    return (
        1
        if recognises(evals)
        else sum(_cases_in(each) for each in evals.iterdir() if each.is_dir() and not each.is_symlink())
    )


def _task(folder: Path, evals: Path, home: Path, task_id: str, family: str) -> Task:
    refuse_misnamed(folder, ["case.yaml", "prompt.md", "graders/"], typos=False)
    keys, where = _keys(folder), str(folder)
    used = [key for key, value in keys.items() if value and key not in (*_REMARKS, *_LEFT_TO_THE_RUN, *_READ)]
    used += [
        "mocks/" for place in (folder, *folder.parents) if place.is_relative_to(evals) and (place / "mocks").is_dir()
    ]
    if used:
        raise UsageError(f"{where} uses `{used[0]}`, which armrunner cannot apply, so it would run another case.")
    if not isinstance(prompt := keys.get("prompt"), str) or not prompt.strip():
        raise UsageError(f"{where} has no prompt. Write it in prompt.md.")
    timeout = keys.get("timeout_seconds")
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < 1e9):
        raise UsageError(f"{where}: `timeout_seconds` must be a number above 0.")
    graders, skills = [*_listed(keys, "graders", dict, where), *_grader_files(folder)], skills_at(home)
    expect = expectations_of((each for grader in graders for each in expectation_keys(grader, where, skills)), where)
    if not expect:
        raise UsageError(f"{where} has no grader. Add one under graders/.")
    workspace: Tree = {}
    for name in _listed(keys, "add_dirs", str, where):
        workspace |= input_files(name, [folder], where)
    if any(path.startswith("graders/") for path in workspace):
        raise UsageError(f"{where}: `add_dirs` would hand the agent the graders. Name another folder.")
    return Task(
        id=task_id, family=family, prompt=prompt, workspace=workspace, compare="off", expect=expect, timeout=timeout
    )


def _keys(folder: Path) -> Table:
    """The case's keys, without the tables that case.yaml nests them in. Those of prompt.md win."""
    keys: Table = {}
    if (case := folder / "case.yaml").is_file():
        keys = _table(read_text(case, limits.TOML_BYTES), case)
        for table in ("execution", "context"):
            keys |= keys.pop(table) if isinstance(keys.get(table), dict) else {}
    if (prompt := folder / "prompt.md").is_file():
        front_matter, body = split_front_matter(read_text(prompt, limits.TEXT_BYTES))
        keys |= _table(front_matter, prompt) | ({"prompt": body.strip()} if body.strip() else {})
    return keys


def _grader_files(folder: Path) -> Iterator[Table]:
    for file in sorted((folder / "graders").glob("[!._]*")):
        if not plain_name(file.name).endswith(".md"):
            raise UsageError(f"{file} would not be read. Make it a .md file, or start its name with '_'.")
        front_matter, body = split_front_matter(read_text(file, limits.TEXT_BYTES))
        grader = {"name": file.stem} | _table(front_matter, file)
        from_body = {"llm": "criteria", "regex": "pattern"}.get(str(grader.get("type")))
        yield ({from_body: body.strip()} if from_body else {}) | grader


def _listed(keys: Table, key: str, kind: type, where: str) -> list[Any]:
    values = keys.get(key) or []
    if not (isinstance(values, list) and all(isinstance(value, kind) for value in values)):
        raise UsageError(f"{where}: `{key}` must be a list of {'tables' if kind is dict else 'paths'}.")
    return values


def _table(text: str, file: Path) -> Table:
    from ruamel.yaml import YAML  # slow, and seldom needed
    from ruamel.yaml.error import YAMLError

    try:
        table = YAML(typ="safe", pure=True).load(text) or {}
    except (YAMLError, ValueError, TypeError, RecursionError) as error:
        raise UsageError(f"{file} is not valid YAML: {' '.join(str(error).split())}. Correct it.") from error
    if not isinstance(table, dict) or limits.has_too_many_values(table):
        raise UsageError(f"{file} must be a YAML table of ordinary size. Correct it.")
    return table
