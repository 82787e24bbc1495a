"""The real command on a pseudo-terminal."""

import os
import pty
import re
import shlex
import subprocess
from contextlib import suppress
from typing import NamedTuple

from tests.support.repo import COMMAND

_CONTROL = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]|\r")
_ERASE_LINE = "\x1b[2K"


class Session(NamedTuple):
    code: int
    raw: str

    @property
    def shown(self):
        """All that appeared, if only for a moment."""
        return _CONTROL.sub("", self.raw)

    @property
    def ending(self):
        """What came after the live display was wiped."""
        return _CONTROL.sub("", self.raw.rpartition(_ERASE_LINE)[2])


def on_a_terminal(repo, arguments="", typed=b"", columns=80, env=None):
    ours, theirs = pty.openpty()
    env = repo.env | {"TERM": "xterm", "COLUMNS": str(columns)} | (env or {})
    command = [*COMMAND, *shlex.split(arguments)]
    process = subprocess.Popen(command, cwd=repo.path, env=env, stdin=theirs, stdout=theirs, stderr=theirs)
    os.close(theirs)
    os.write(ours, typed)
    shown = b""
    with suppress(OSError):  # how Linux reports that the other end has closed
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    return Session(process.wait(), shown.decode())
