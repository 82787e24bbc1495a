"""Starting one of armrunner's own modules as a process."""

import site
import sys


def python_module(module: str) -> list[str]:
    """Return the command that runs a module in our own Python. -P keeps the workspace off the import path."""
    return [sys.executable, "-P", "-m", module]


def python_env() -> dict[str, str]:
    """Return the variables that our own Python needs to find armrunner under a fresh HOME."""
    return {"PYTHONUSERBASE": site.getuserbase()} if site.ENABLE_USER_SITE else {}
