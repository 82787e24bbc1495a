"""The files that an arm's `home` puts into each trial's HOME."""

import stat

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.files.disk import read_entry, scan
from armrunner.files.tree import Tree
from armrunner.settings.project import Project


def read_home(arm: str, name: str | None, project: Project) -> Tree:
    """They are read from the checkout, so that every ref gets the same, and are frozen with the run."""
    if name is None:
        return {}
    folder, subject = (project.root / name).resolve(), f"The `home` of the arm '{arm}', {name},"
    # The run folder keeps a copy, so the user's real home, with its logins, must not be named.
    if not (folder.is_dir() and folder.is_relative_to((project.checkout or project.root).resolve())):
        raise UsageError(f"{subject} is no folder in this repository. Make one with the files that a trial needs.")
    found = scan(folder)
    if sum(status.st_size for status in found.values()) > limits.HOME_BYTES:
        raise UsageError(f"{subject} holds more than the limit of {limits.HOME_BYTES // limits.MIB} MiB. Trim it.")
    if odd := [
        path for path, status in found.items() if not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode))
    ]:
        raise UsageError(f"{subject} holds {odd[0]}, which is neither a file nor a folder. Copy the file in instead.")
    return {path: read_entry(folder / path, status) for path, status in sorted(found.items())}
