"""Keeping the workflow's secrets from the programs that a step starts."""

import os
import re
import sys
from collections.abc import Callable

from action.workflow import GIVEN
from armrunner.providers.secrets import secrets_in

_NEEDED_TO_INSTALL = re.compile(
    r"PATH|LANG|LC_\w+|TZ|USER|LOGNAME|CI|(https?|all|no)_proxy|(PIP|NPM_CONFIG)_\w+", re.IGNORECASE
)
_RUNNERS_OWN = re.compile(r"(GITHUB|RUNNER)_\w+")


def is_plain(name: str) -> bool:
    """Whether a variable only describes the machine or the job: a path, a proxy, a package index and the like."""
    value = os.environ[name]
    if _RUNNERS_OWN.fullmatch(name):
        return not secrets_in({name: value})
    if name.startswith(GIVEN) or _NEEDED_TO_INSTALL.fullmatch(name):
        return True
    is_path = value.startswith("/") and os.path.exists(value)  # noqa: PTH110 (Path raises for a long one)
    return is_path and "CREDENTIALS" not in name and "TOKEN" not in name


def keep_only(is_kept: Callable[[str], bool]) -> None:
    """Start this step again without the other variables. Were they only unset, a child could read them in /proc."""
    kept = {name: value for name, value in os.environ.items() if is_kept(name)}
    if len(kept) < len(os.environ):
        os.execve(sys.executable, sys.orig_argv, kept)
