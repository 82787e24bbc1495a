"""What the event loop waits on while a command runs: its output, and its end."""

import fcntl
import os
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress

from armrunner.processes.lines import LineSplitter

_CHUNK = 1 << 16
_WIDE_PIPE = 1 << 20
_LAST_CHUNKS = 64


class Pipe:
    """A pipe whose output is passed on line by line. We keep its write end open, as a stray may hold it anyway."""

    def __init__(self, on_line: Callable[[bytes], None]) -> None:
        self._on_line = on_line
        self._lines = LineSplitter()
        self.read_end, self.write_end = os.pipe()
        os.set_blocking(self.read_end, False)

    def __enter__(self) -> "Pipe":
        return self

    def __exit__(self, *error: object) -> None:
        os.close(self.read_end)
        os.close(self.write_end)

    def widen(self) -> None:
        """Enlarge the pipe's buffer on Linux, as Node drops what it could not yet write when it exits."""
        with suppress(AttributeError, OSError):
            fcntl.fcntl(self.write_end, fcntl.F_SETPIPE_SZ, _WIDE_PIPE)

    def read(self) -> bool:
        try:
            chunk = os.read(self.read_end, _CHUNK)
        except BlockingIOError:
            return False
        for line in self._lines.feed(chunk):
            self._on_line(line)
        return bool(chunk)

    def drain(self) -> None:
        """Read what is left, up to a limit, as a stray that we could not trace may write for ever."""
        for _ in range(_LAST_CHUNKS):
            if not self.read():
                break
        for line in self._lines.finish():
            self._on_line(line)


def exit_descriptor(process: subprocess.Popen[bytes]) -> int:
    """Return a file descriptor that becomes readable when the process ends. The caller closes it."""
    with suppress(AttributeError, OSError):  # Linux 5.3 and later
        return os.pidfd_open(process.pid)
    read_end, write_end = os.pipe()

    def wait() -> None:
        process.wait()
        os.close(write_end)

    threading.Thread(target=wait, daemon=True).start()
    return read_end
