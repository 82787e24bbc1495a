"""Writing task folders: a small example to edit, or a real fix turned into a task."""

import os
import re
from pathlib import Path
from typing import NamedTuple

import tomli_w

from armrunner.errors import UsageError
from armrunner.files.disk import write_tree
from armrunner.files.globs import matches_any
from armrunner.files.tree import VERBATIM, Entry, Tree, tree_of
from armrunner.git.command import Git
from armrunner.git.refs import resolve_commit
from armrunner.git.scratch import Blob, ScratchRepository, scratch_repository
from armrunner.settings.project import Project
from armrunner.tasks.evals.owners import skills_at
from armrunner.tasks.evals.starter import starter_for

_TEST_FILE = re.compile(
    r"(^|/)(tests?|__tests__|specs?|testdata|__snapshots__)/"
    r"|(^|/)(test_[^/]*|conftest\.py|tests?\.\w+|[^/]*([._-](test|spec)|Tests?)\.\w+)$"
)
_TEST_CONFIGURATION = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg", "pyproject.toml"),
    *("/pytest.py", "/pytest", "/unittest.py", "/unittest"),  # `python -m` would take these for the real ones
    *("sitecustomize.py", "/package.json", "jest.config.*", "vitest.config.*", ".mocharc.*"),
)
"""Files through which an agent could make tests pass without running them."""
_EXAMPLE = {
    "prompt.md": "In settings.ini, change the port from 8000 to 8080. Leave everything else as it is.\n",
    "workspace/settings.ini": "[server]\nport = 8000\nworkers = 4\n",
    "expected/settings.ini": "[server]\nport = 8080\nworkers = 4\n",
    "task.toml": (
        "# Every key is optional. The workspace must end up as expected/ is, byte for byte.\n"
        '# compare = "text"          # forgive trailing whitespace and line endings\n'
        '# ignore = ["__pycache__"]  # leave these paths out of the comparison\n'
        '# check = "make test"       # must exit 0; the files in hidden/ are added first\n'
    ),
}


class CommitTask(NamedTuple):
    """A task that was made from a commit."""

    folder: Path
    hidden: list[str]
    reference: list[str]


def write_example(project: Project, name: str) -> Path:
    folder = _folder_for(project, name)
    _write(folder, tree_of(_EXAMPLE))
    return folder


def write_for_skill(project: Project, name: str) -> Path | None:
    """Write tasks to fill in, if `name` is the path of a skill."""
    path = Path(name).resolve()
    folder = path.parent if path.name == "SKILL.md" else path
    if not (folder / "SKILL.md").is_file():
        return None
    (skill,) = skills_at(folder)
    prefix = re.sub(r"[^A-Za-z0-9_]+", "-", skill).strip("-") or "skill"
    file = project.root / "tasks" / f"{prefix}.toml"
    if file.exists():
        raise UsageError(f"{file} already exists. Add to it, or move it away.")
    write_tree(file.parent, tree_of({file.name: starter_for(skill, prefix)}))
    return file


def write_from_commit(
    project: Project,
    ref: str,
    *,
    name: str | None,
    check: str,
    setup: str | None,
    prompt: str | None,
    hidden: list[str],
) -> CommitTask:
    if not (checkout := project.checkout):
        raise UsageError(f"{project.root} is not in a git repository. Run this in the one that has the commit.")
    git = Git(checkout)
    commit = resolve_commit(git, ref)
    folder = _folder_for(project, name or f"fix-{commit[:8]}")
    if not git.maybe("rev-parse", "--verify", "--quiet", f"{commit}^"):
        raise UsageError(
            f"{commit[:12]} has no parent here to start from. Choose a later commit, or fetch more history."
        )
    parent = resolve_commit(git, f"{commit}^")
    with scratch_repository(checkout) as scratch:
        before, after = scratch.read_commit(parent), scratch.read_commit(commit)
        changed = {path: _entry(blob, scratch) for path, blob in after.items() if before.get(path) != blob}
    tests = [path for path in changed if (matches_any(path, hidden) if hidden else _TEST_FILE.search(path))]
    deleted = [path for path in before if path not in after]
    fix = [path for path in changed if path not in tests]
    if not fix and not deleted:
        raise UsageError(
            f"{commit[:12]} changes nothing but tests, so it fixes nothing. Choose another, or give --hidden."
        )
    keys = {"repo": os.path.relpath(checkout, folder), "commit": parent, "setup": setup, "check": check}
    restore = [name for name in _TEST_CONFIGURATION if not any(matches_any(path, [name]) for path in fix + deleted)]
    further = {"deleted": deleted, "check_timeout": 300, "restore": restore}
    given = {key: value for key, value in {**keys, **further}.items() if value}
    message = git("log", "-1", "--format=%B", commit).strip()
    files = {
        "task.toml": f"# Made from the commit {commit}.\n{tomli_w.dumps(given)}",
        "prompt.md": f"{prompt}\n" if prompt else f"Make this change to the repository:\n\n{message}\n",
    }
    parts = {f"{'hidden' if path in tests else 'reference'}/{path}": entry for path, entry in changed.items()}
    _write(folder, tree_of(files) | parts)
    return CommitTask(folder, tests, fix + deleted)


def _folder_for(project: Project, name: str) -> Path:
    return (Path(name) if "/" in name else project.root / "tasks" / name).resolve()


def _entry(blob: Blob, scratch: ScratchRepository) -> Entry:
    if blob.mode == "120000":
        return Entry(scratch.content(blob), "symlink")
    return Entry(scratch.content(blob), "executable" if blob.mode == "100755" else "file")


def _write(folder: Path, tree: Tree) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists. Choose another name.")
    write_tree(folder, VERBATIM | tree)
