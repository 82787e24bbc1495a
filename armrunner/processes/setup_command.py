"""Running the `setup` of an arm or a task, in the folder that it builds."""

import os
import re
import subprocess
from fnmatch import fnmatchcase
from pathlib import Path

from armrunner.errors import UsageError
from armrunner.processes.strays import descendants, kill

_GIT_LOCATION = {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"}
"""With these, git's hooks point every git command at the user's repository."""
KEEP_FROM_SETUP = "ARMRUNNER_KEEP_FROM_SETUP"
"""Names the variables that no `setup` command gets, with commas between them. Each may be a glob."""
_LOG_LINES_SHOWN = 15
_NPM_USAGE = re.compile(r"^npm (error|ERR!) Usage:$.*", re.MULTILINE | re.DOTALL)
"""It follows the cause, and is longer than what is shown."""


class SetupError(UsageError):
    """A `setup` command failed."""


def run_setup(
    command: str, folder: Path, *, within: str, lock: int, owner: str, env: dict[str, str] | None = None
) -> None:
    """Run a `setup` command in `folder/within`, logging beside the folder. Raises SetupError if it fails."""
    # Without the ceiling, a `git config` in the command would reach the enclosing checkout.
    env = {name: value for name, value in (_setup_environment() | (env or {})).items() if name not in _GIT_LOCATION}
    env["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
    log = folder.with_suffix(".log")
    with log.open("wb") as output:
        process = subprocess.Popen(
            ["sh", "-c", command],
            cwd=folder / within,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            pass_fds=[lock],  # if we are killed, nobody rebuilds under a command that still runs
        )
    try:
        status = process.wait()
    except KeyboardInterrupt:
        children = descendants(process.pid)
        process.kill()  # the lock is about to be given up
        kill(children)
        raise
    if status:
        tail = _NPM_USAGE.sub("", log.read_text(errors="replace")).splitlines()[-_LOG_LINES_SHOWN:]
        message = f"The setup of {owner}, `{command}`, exited with status {status}. Its output is in {log}."
        raise SetupError("\n  ".join([message, *tail]))


def _setup_environment() -> dict[str, str]:
    withheld = [each.strip() for each in os.environ.get(KEEP_FROM_SETUP, "").split(",")]
    return {name: value for name, value in os.environ.items() if not any(fnmatchcase(name, each) for each in withheld)}
