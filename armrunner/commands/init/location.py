"""Choosing the folder that armrunner.toml belongs in."""

from pathlib import Path

from armrunner.commands.init.detect import detect
from armrunner.commands.init.detect.folder import Folder
from armrunner.errors import UsageError
from armrunner.files.manifests import CLAUDE_MANIFEST, CODEX_MANIFEST, GEMINI_MANIFEST, SKILL_FILE
from armrunner.settings.project import Project

_MANIFESTS = ("package.json", "pyproject.toml", SKILL_FILE, CLAUDE_MANIFEST, CODEX_MANIFEST, GEMINI_MANIFEST)


def folder_to_configure(cwd: Path) -> Folder:
    """The current folder where it is a package of a monorepo; otherwise the project around it."""
    project = Project.find(cwd)
    if not project.checkout:
        raise UsageError(f"{cwd} is not in a git repository, and versions come from git. Run `git init` first.")
    here, around = Folder(cwd.resolve(), project.checkout), Folder(project.root, project.checkout)
    is_package = any(name in here.files for name in _MANIFESTS)
    return here if is_package or (detect(here) and not detect(around)) else around
