"""Installing into the runner's temporary folder, once for all the uses of the action in a job."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from action.job import tools_folder
from armrunner.errors import UsageError


def installed(name: str, what: str, install: Callable[[Path], None]) -> Path:
    """The folder of that name, which `install` fills unless it already holds `what`."""
    folder, stamp = tools_folder() / name, tools_folder() / f"{name}.installed"
    if not stamp.exists() or stamp.read_text() != what:
        print(f"Installing {what}", flush=True)
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        try:
            install(folder)
        except subprocess.CalledProcessError as error:
            raise UsageError(f"Installing {what} failed. The lines above in the log say why.") from error
        stamp.write_text(what)
    return folder
