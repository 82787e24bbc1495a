"""Tasks that users keep as folders: prompt.md, workspace/, expected/ and task.toml."""

import re
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import field

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.misnamed import misnamed, plain_name, refuse_misnamed
from armrunner.files.text import read_text
from armrunner.files.tree import Changes, Tree, changes_between, is_safe_path
from armrunner.settings.toml import read_toml
from armrunner.tasks.formats import Contents, ListedTask
from armrunner.tasks.parts import read_part
from armrunner.tasks.task import Drift, Repository, Task, family_of
from armrunner.tasks.task_file import GradingKeys, check_expectations

_TASK_PARTS = ("prompt.md", "task.toml", "workspace", "expected")
"""Any one of these makes a folder a task."""
_PROMPTS = ("prompt.md", "instruction.md")
_NAMES_READ = ("prompt.md", "task.toml", "workspace/", "expected/", "reference/", "hidden/", "drift/")


class TaskFile(GradingKeys, kw_only=True):
    compare: Literal["exact", "text", "off"] | None = None
    noop: bool = False
    may_refuse: bool = False
    repo: str | None = None
    commit: str | None = None
    setup: str | None = None
    deleted: list[str] = field(default_factory=list)


def recognises(path: Path) -> bool:
    return any((path / part).exists() for part in _TASK_PARTS) or _is_misnamed_task(path)


def has_prompt(folder: Path) -> bool:
    """Whether the folder has a prompt.md, or a misnamed one beside another part of a task."""
    if (folder / "prompt.md").exists():
        return True
    return any(misnamed(folder, ["prompt.md"])) and _has_part_besides_prompt(folder)


def _is_misnamed_task(folder: Path) -> bool:
    """Whether the folder is a task with misnamed files, and not a folder of tasks or notes with similar names."""
    if any(plain_name(path.name) == name for path, name in misnamed(folder, [*_PROMPTS, "task.toml"])):
        return True
    return any(misnamed(folder, _PROMPTS)) and _has_part_besides_prompt(folder)


def _has_part_besides_prompt(folder: Path) -> bool:
    others = _NAMES_READ[1:]
    alike = (path for path, _ in misnamed(folder, others) if not (path / "prompt.md").exists())
    return any((folder / name).exists() for name in others) or any(alike)


def load(path: Path) -> Contents:
    refuse_misnamed(path, _NAMES_READ if (path / "prompt.md").exists() else [*_NAMES_READ, "instruction.md"])
    refuse_misnamed(path / "drift", ["changed/", "expected/"])
    family = _read_task_file(path).family or family_of(path.name)
    return Contents([ListedTask(path.name, family, str(path), partial(load_task_folder, path))])


def _read_task_file(folder: Path) -> TaskFile:
    path = folder / "task.toml"
    return read_toml(path, TaskFile) if path.exists() else TaskFile()


def load_task_folder(folder: Path) -> Task:
    file = _read_task_file(folder)
    workspace = read_part(folder / "workspace")
    reference = _reference(folder, file, workspace)
    hidden = read_part(folder / "hidden")
    if hidden and not file.check:
        raise UsageError(f"{folder / 'hidden'} is of no use without a `check` command in task.toml. Add one.")
    task = Task(
        id=folder.name,
        family=file.family or family_of(folder.name),
        prompt=_prompt(folder / "prompt.md"),
        workspace=workspace,
        repository=_repository(folder, file),
        reference=reference,
        compare=file.compare or ("exact" if (folder / "expected").is_dir() or file.noop else "off"),
        noop=file.noop,
        drift=_drift(folder, file, workspace),
        **file.task_fields(str(folder / "task.toml"), hidden),
    )
    check_expectations(task, str(folder / "task.toml"))
    if task.compare != "off" and reference is None:
        raise UsageError(f'{folder / "task.toml"}: compare = "{task.compare}" needs an expected/ folder. Add it.')
    if not task.can_be_graded:
        raise UsageError(
            f"{folder} has no way to be graded. Add an expected/ folder, or a `check`, `answer` or [[expect]] "
            "to task.toml."
        )
    return task


def _prompt(path: Path) -> str:
    if not path.is_file():
        raise UsageError(f"{path} is missing. Write what the agent is asked there.")
    if not (prompt := read_text(path, limits.TEXT_BYTES)).strip():
        raise UsageError(f"{path} is empty. Write what the agent is asked there.")
    return prompt


def _reference(folder: Path, file: TaskFile, workspace: Tree) -> Changes | None:
    for path in file.deleted:
        if not is_safe_path(path):
            raise UsageError(f"{folder / 'task.toml'}: '{path}' leaves the workspace. Write it relative to it.")
    if (folder / "expected").is_dir():
        if file.repo or (folder / "reference").exists():
            raise UsageError(
                f"{folder / 'expected'} cannot stand beside `repo` or reference/. "
                "Keep only the changed files, in reference/."
            )
        return changes_between(workspace, read_part(folder / "expected"))
    if (folder / "reference").is_dir() or file.deleted:
        return {**dict.fromkeys(file.deleted), **read_part(folder / "reference")}
    return {} if file.noop else None


def _drift(folder: Path, file: TaskFile, workspace: Tree) -> Drift | None:
    if not (folder / "drift").exists():
        return None
    for part in ("expected", "drift/changed", "drift/expected"):
        if not (folder / part).is_dir():
            raise UsageError(f"{folder / part} is missing. A task with drift/ needs that folder.")
    solved = changes_between(workspace, read_part(folder / "drift/expected"))
    return Drift(dict(read_part(folder / "drift/changed")), solved, file.may_refuse)


def _repository(folder: Path, file: TaskFile) -> Repository | None:
    if not (file.repo or file.commit or file.setup):
        return None
    if not (file.repo and file.commit):
        raise UsageError(
            f"{folder / 'task.toml'}: `setup`, `repo` and `commit` are for a repository task, which needs the last two."
        )
    is_url = re.match(r"\w[\w+.-]*://|[\w.-]+@[\w.-]+:", file.repo)
    source = file.repo if is_url else str((folder / Path(file.repo).expanduser()).resolve())
    return Repository(source, file.commit, file.setup)
