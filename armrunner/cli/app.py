"""Where the `armrunner` command starts and ends. It imports next to nothing until it is ready for a signal."""

import io
import signal
import sys

from armrunner.gc_tuning import collect_garbage_rarely, freeze_existing_objects

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def main() -> None:
    try:
        try:
            _prepare()
            from armrunner.cli.command_table import run_command

            status = run_command(sys.argv[1:])
        finally:
            for number in _SIGNALS:  # what remains is short, and must not be cut
                signal.signal(number, signal.SIG_IGN)
    except BaseException as error:
        from armrunner.cli.exceptions import is_interruption, report_exception
        from armrunner.errors import INTERRUPTED

        status = INTERRUPTED if is_interruption(error) else report_exception(error)
    if status:
        from armrunner.files.temporary import remove_unfinished

        remove_unfinished()
    for number in _SIGNALS:  # Python may yet wait for a thread
        signal.signal(number, signal.SIG_DFL)
    freeze_existing_objects()
    sys.exit(status)


def _prepare() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    sys.unraisablehook = _interrupt_again
    collect_garbage_rarely()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _interrupt(*_: object) -> None:
    """Handle a signal like Ctrl-C, which an event loop handles in its own way."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, None)


def _interrupt_again(lost: "sys.UnraisableHookArgs") -> None:
    """Raise again an interruption that fell in a finaliser, where Python would print and drop it."""
    if lost.exc_type is KeyboardInterrupt:
        signal.signal(signal.SIGALRM, _interrupt)
        signal.setitimer(signal.ITIMER_REAL, 0.01)
    else:
        sys.__unraisablehook__(lost)
