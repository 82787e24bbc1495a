"""Compare versions of coding-agent tooling with a real headless agent."""

from armrunner.version import __version__ as __version__

__all__ = ["Event", "Result", "Run", "UsageError", "load_run", "start_run"]

# The bundled agent imports this package at every start, so the API is imported only when asked for, and typing never.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from armrunner.api import Event, Result, Run, load_run, start_run
    from armrunner.errors import UsageError
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module 'armrunner' has no attribute '{name}'")
        from armrunner import api

        return getattr(api, name)

    def __dir__():
        return sorted([*globals(), *__all__])
