"""Compare versions of coding-agent tooling with a real headless agent."""

__all__ = ["Event", "Result", "Run", "UsageError", "load_run", "start_run"]

# The bundled agent imports this package at every start, so nothing is imported until it is asked for, not even typing.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from armrunner.api import Event, Result, Run, load_run, start_run
    from armrunner.errors import UsageError
    from armrunner.version import __version__ as __version__
else:

    def __getattr__(name):
        if name == "__version__":
            from armrunner.version import __version__

            return __version__
        if name not in __all__:
            raise AttributeError(f"module 'armrunner' has no attribute '{name}'")
        from armrunner import api

        return getattr(api, name)

    def __dir__():
        return sorted([*globals(), *__all__, "__version__"])
