"""What a command says, and exits with, when an exception ends it."""

import platform
import sys
import tempfile
import traceback
from contextlib import suppress

from armrunner.errors import INTERNAL_ERROR, USAGE, UsageError
from armrunner.version import __version__


def is_interruption(error: BaseException | None) -> bool:
    """Whether the error is a Ctrl-C, even one that an import, a task group or a clean-up has wrapped."""
    if isinstance(error, BaseExceptionGroup) and any(map(is_interruption, error.exceptions)):
        return True
    return error is not None and (isinstance(error, KeyboardInterrupt) or is_interruption(error.__context__))


def report_exception(error: BaseException) -> int:
    """Print what went wrong, and return the exit status."""
    cause = error
    while isinstance(cause, BaseExceptionGroup) and len(cause.exceptions) == 1:
        cause = cause.exceptions[0]
    if isinstance(cause, UsageError):
        _say(str(cause))
        return USAGE
    if isinstance(error, OSError) and error.strerror:
        _say(f"{error.filename or 'The system refused'}: {error.strerror}.")
        return USAGE
    summary = traceback.format_exception_only(cause)[0].strip()
    notes = "".join(f"{note}\n" for note in getattr(error, "__notes__", ()))  # such as how to continue a run
    _say(
        f"internal error: {summary}\n{notes}This is a bug in armrunner. Please report it with {_kept_traceback(error)}"
    )
    return INTERNAL_ERROR


def _kept_traceback(error: BaseException) -> str:
    versions = f"armrunner {__version__}, Python {platform.python_version()}, {sys.platform}\n"
    text = "".join([versions, *traceback.format_exception(error)])
    try:
        with tempfile.NamedTemporaryFile(prefix="armrunner-bug-", suffix=".txt", delete=False) as file:
            file.write(text.encode(errors="backslashreplace"))
    except OSError:
        return f"this:\n{text}"
    return f"the traceback in {file.name}"


def _say(message: str) -> None:
    with suppress(Exception):  # the fault may be in this very import
        from armrunner.report.formatting import printable

        message = "\n".join(map(printable, message.split("\n")))
    with suppress(OSError):
        print("armrunner:", message, file=sys.stderr)
