"""Running git in a folder, without the user's hooks."""

import os
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from armrunner.errors import UsageError

# Nothing that we run may call the user's hooks or leave a file in their repository.
_QUIET = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false", "core.safecrlf=false")
_IN_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}


class GitError(UsageError):
    """Git refused."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """Git's exit status, by which some of its commands answer no."""


@dataclass(frozen=True)
class Git:
    """Runs git in a folder. Calling it returns the output as text, or raises GitError."""

    folder: Path
    env: dict[str, str] = field(default_factory=dict)

    def __call__(self, *arguments: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.output(*arguments, stdin=stdin)).removesuffix("\n")

    def paths(self, *arguments: str) -> list[str]:
        """Run a command that is given `-z`, and return its NUL-separated fields."""
        return self(*arguments).split("\0")[:-1]

    def maybe(self, *arguments: str) -> str | None:
        """Run a command and return its output, or None if it fails."""
        try:
            return self(*arguments)
        except GitError:
            return None

    def output(self, *arguments: str, stdin: bytes = b"") -> bytes:
        if not shutil.which("git"):
            raise UsageError("git is not on PATH. Install it to use arms or tasks from a repository.")
        options = [part for setting in _QUIET for part in ("-c", setting)]
        done = subprocess.run(
            ["git", "-C", self.folder, *options, *arguments],
            input=stdin,
            env=os.environ | _IN_ENGLISH | self.env,
            capture_output=True,
        )
        if done.returncode:
            complaint = done.stderr.decode(errors="replace").rstrip()
            raise GitError(f"`git {' '.join(arguments[:3])}` failed in {self.folder}: {complaint}", done.returncode)
        return done.stdout

    def git_path(self, name: str) -> Path:
        return (self.folder / self("rev-parse", "--git-path", name)).resolve()
