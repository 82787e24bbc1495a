"""What a task's `check_setup` installs: a folder in the cache that the check sees, and the agent does not."""

import os
import shlex
import sys
from pathlib import Path

from armrunner.errors import Announce
from armrunner.files.cache import build_once, cache_key
from armrunner.files.disk import apply_changes
from armrunner.files.tree import Tree, tree_of
from armrunner.processes.setup_command import run_setup
from armrunner.tasks.task import Check, Task

_VENV = ".venv"
_OWN_PACKAGE = tree_of({"package.json": "{}\n"})
"""Without one, npm would install into the project around the cache."""


def check_folder(check: Check, cache: Path) -> Path:
    """Tasks with the same command, which names the same files, share a folder."""
    files = Task(id="", family="", prompt="", workspace=_named_files(check)).digest()
    return cache / cache_key("check", check.setup, files, os.path.realpath(sys.executable))


def prepare_check(task: Task, cache: Path, announce: Announce) -> Path | None:
    """The folder that the task's `check_setup` has filled, if it has one. Raises SetupError if that fails."""
    if not (check := task.check) or not (setup := check.setup):
        return None
    folder = check_folder(check, cache)

    def build(lock: int) -> None:
        announce(f"Setting up the check of {task.id}: {setup}")
        apply_changes(folder, _OWN_PACKAGE | _named_files(check))
        owner = f"the check of '{task.id}'"
        run_setup(shlex.join([sys.executable, "-m", "venv", _VENV]), folder, within=".", lock=lock, owner=owner)
        env = check_environment(folder, os.environ.get("PATH", os.defpath)) | {"npm_config_prefix": str(folder)}
        run_setup(setup, folder, within=".", lock=lock, owner=owner, env=env)

    build_once(folder, build)
    return folder


def check_environment(folder: Path, search_path: str) -> dict[str, str]:
    """The variables with which a command finds what was installed in the folder."""
    programs = (folder / _VENV / "bin", folder / "node_modules/.bin", folder / "bin")
    return {
        "ARMRUNNER_CHECK_FOLDER": str(folder),
        "PATH": os.pathsep.join([*map(str, programs), search_path]),
        "VIRTUAL_ENV": str(folder / _VENV),
        "NODE_PATH": str(folder / "node_modules"),
    }


def _named_files(check: Check) -> Tree:
    """The hidden files that the command names, such as a requirements.txt."""
    return {path: entry for path, entry in check.hidden.items() if path in (check.setup or "")}
