"""The command that installs and builds a project in its snapshot."""

import shlex
import shutil
from collections.abc import Sequence

from armrunner.commands.init.detect.folder import Folder
from armrunner.events.fields import mapping

NODE_PROGRAMS = "{arm}/node_modules/.bin"
PYTHON_PROGRAMS = "{arm}/.venv/bin"

_NODE_INSTALLS = {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    ".yarnrc.yml": "yarn install --immutable",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
}
_NEW_VENV = "python3 -m venv .venv"


def node_setup(folder: Folder, *, for_dev_dependency: bool = False) -> str | None:
    builds = "build" in mapping(folder.package_json.get("scripts"))
    if not (builds or folder.package_json.get("dependencies") or for_dev_dependency):
        return None
    locked = (command for lock, command in _NODE_INSTALLS.items() if folder.has_here_or_above(lock))
    install = next(locked, "npm install")
    return f"{install} && {install.split()[0]} run build" if builds else install


def python_setup(folder: Folder, limits: Sequence[str] = ()) -> str | None:
    """The command that makes .venv in the snapshot. None if there is nothing to install.

    `limits` are further requirements, for where no lock file decides the versions.
    """
    if "uv.lock" in folder.files and shutil.which("uv"):
        return "uv sync --frozen"
    if "poetry.lock" in folder.files and shutil.which("poetry"):
        return f"{_NEW_VENV} && . .venv/bin/activate && poetry install"
    wanted = ["-r", "requirements.txt"] if "requirements.txt" in folder.files else []
    if folder.pyproject.has_build_system or folder.pyproject.programs or "setup.py" in folder.files:
        wanted.append(".")
    wanted = wanted or folder.pyproject.dependencies
    return f"{_NEW_VENV} && .venv/bin/pip install {shlex.join([*wanted, *limits])}" if wanted else None
