"""Copilot unpacks 235 MB of itself under each new HOME. Here, all trials share one copy."""

from contextlib import suppress
from pathlib import Path

from armrunner.agents.installation import CliError, cache_folder, run_cli_cached

_VARIABLE = "COPILOT_PKG_CACHE_HOME"


def unpack(program: str) -> None:
    """Have Copilot unpack itself before the trials, so that none is timed for it. If this fails, they do it."""
    with suppress(CliError):
        command = [program, "--no-auto-update", "mcp", "list"]  # unlike --help, it compiles the whole program
        run_cli_cached(command, {_VARIABLE: str(cache_folder("copilot")), "COPILOT_OFFLINE": "true"})


def link_package(state: Path) -> dict[str, str]:
    link, shared = state / "copilot-package", cache_folder("copilot")
    with suppress(OSError):  # linked in an earlier round, or there is no cache to write to
        shared.mkdir(parents=True, exist_ok=True)
        link.symlink_to(shared)
    return {_VARIABLE: str(link)}
