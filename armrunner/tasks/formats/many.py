"""Many small tasks in one TOML file, each under `[tasks.ID]`."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.misnamed import plain_name
from armrunner.files.text import read_text
from armrunner.files.tree import Tree, folders_of, is_safe_path, tree_of
from armrunner.settings.toml import check_toml, read_table
from armrunner.tasks.formats import Contents, ListedTask
from armrunner.tasks.parts import read_part
from armrunner.tasks.task import TASK_ID, Suite, Task
from armrunner.tasks.task_file import GradingKeys, check_expectations

_TASKS_TABLE = re.compile(r"^[ \t]*(\[\[?[ \t]*tasks[ \t]*[.\]]|tasks\.)", re.MULTILINE)
_PROMPT_KEY = re.compile(r"\bprompt[ \t]*=")


class Defaults(GradingKeys, kw_only=True):
    workspace: str | None = None
    """A folder of starting files, relative to the TOML file."""
    files: dict[str, str] = field(default_factory=dict)
    """Starting files by their path, laid over that folder."""


class Entry(Defaults, kw_only=True):
    prompt: str


class TaskList(Struct, kw_only=True):
    tasks: dict[str, Entry]
    defaults: Defaults | None = None


def recognises(path: Path) -> bool:
    return bool(_TASKS_TABLE.search(_toml_text(path)))


def is_found_by_search(path: Path) -> bool:
    """Other tools have `[tasks]` tables too, but none with a prompt."""
    return recognises(path) and bool(_PROMPT_KEY.search(_toml_text(path)))


def load(path: Path) -> Contents:
    table = read_table(path)
    if isinstance(table.get("tasks"), list):
        raise UsageError(f"{path}: each task needs an id. Write [tasks.ID] in place of [[tasks]].")
    check_toml(table, TaskList, path)  # before the defaults are copied in, so that an error has the right line
    if not table["tasks"]:
        raise UsageError(f"{path} has no task. Add one under [tasks.ID].")
    defaults = _by_field(table.get("defaults", {}))
    entries = {name: defaults | _by_field(entry) for name, entry in table["tasks"].items()}
    listed = check_toml({"tasks": entries}, TaskList, path).tasks
    folders = {name: _read_workspace(path, name) for name in {entry.workspace for entry in listed.values()}}
    tasks = [_task(name, entry, folders[entry.workspace], path) for name, entry in listed.items()]
    return Contents([ListedTask.of(task, str(path)) for task in tasks], Suite(path.name, len(tasks)))


def _toml_text(path: Path) -> str:
    with suppress(UsageError):  # whichever format is asked next says what is wrong with it
        if plain_name(path.name).endswith(".toml") and path.is_file():
            return read_text(path, limits.TOML_BYTES)
    return ""


def _by_field(table: dict[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _read_workspace(path: Path, name: str | None) -> Tree:
    if name is None:
        return {}
    folder = (path.parent / name).resolve()
    if not folder.is_dir():
        raise UsageError(f"{path}: there is no folder {folder}. Correct `workspace`.")
    if path.resolve().is_relative_to(folder):
        raise UsageError(f"{path} lies in its own `workspace`, where the agent would read it. Name a folder beside it.")
    return read_part(folder)


def _task(name: str, entry: Entry, workspace: Tree, path: Path) -> Task:
    where = f"{path}, [tasks.{name}]"
    if not TASK_ID.fullmatch(name):
        raise UsageError(f"{path}: {name!r} cannot name a task. Use letters, digits, '-', '_' and '.'.")
    if not entry.prompt.strip():
        raise UsageError(f"{where}: `prompt` is empty. Write what the agent is asked.")
    files = workspace | tree_of(entry.files) if entry.files else workspace
    folders = folders_of(files) if entry.files else set()
    if bad := [each for each in files if each in folders or (each in entry.files and not is_safe_path(each))]:
        raise UsageError(f"{where}: '{bad[0]}' under `files` cannot be a file of the workspace. Correct the path.")
    task = Task(
        id=name,
        family=entry.family or path.stem,
        prompt=entry.prompt,
        workspace=files,
        compare="off",
        **entry.task_fields(where, {}),
    )
    if not task.can_be_graded:
        raise UsageError(f"{where} has no way to be graded. Add `expect`, `answer` or `check`.")
    check_expectations(task, where)
    return task
