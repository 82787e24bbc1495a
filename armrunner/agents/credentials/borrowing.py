"""Lending a credential to one round, with a login renewed first if it would not outlast the round.

A refresh may end the earlier access token. So rounds share a lock on the login's folder, and a renewal takes it
alone. The lock holds across runs, and leaves no file behind.
"""

import fcntl
import os
import subprocess
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

import anyio
import msgspec
from anyio import to_thread

from armrunner.agents.credentials.credential import Credential, CredentialError, Login, Renewal, display_path
from armrunner.processes.python import python_module

_MARGIN_SECONDS = 330
"""How long a token must outlast the round. The CLIs refresh five minutes early, and a round takes time to start."""
_NEARLY_NEW = 0.9
_POLL_SECONDS = 0.1
_lifetimes: dict[str, float] = {}
"""How long a new access token lasts, by the login's file, where we have seen one."""


@asynccontextmanager
async def borrowed(find: Callable[[], Credential], seconds: float) -> AsyncIterator[Credential]:
    """Give a credential that stays valid for `seconds`, and hold off renewals meanwhile."""
    credential = await to_thread.run_sync(find, abandon_on_cancel=True)
    if not credential.login:
        yield credential
        return
    lock = os.open(Path(credential.login.file).resolve().parent, os.O_RDONLY)
    try:
        while not (ready := await _try_to_borrow(lock, find, seconds)):
            await anyio.sleep(_POLL_SECONDS)
        yield ready
    finally:
        os.close(lock)  # a renewal that outlives us keeps its hold


def is_due(login: Login, seconds: float) -> bool:
    """Whether the login needs renewing before a round. One longer than any token lasts gets a nearly new token."""
    needed = min(seconds + _MARGIN_SECONDS, _lifetimes.get(login.file, float("inf")) * _NEARLY_NEW)
    return login.expires - time.time() < needed


def renewal_of(login: Login) -> Renewal:
    """Return how to renew the login. Raises CredentialError if there is no way, or no way to save the new token."""
    file = Path(login.file).resolve()
    if not login.renewal:
        raise _cannot_renew(login, f"a run cannot renew it. {login.advice}")
    if not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)):
        raise _cannot_renew(login, "that file or its folder is read-only. Make both writable.")
    return login.renewal


def _cannot_renew(login: Login, cause_and_fix: str) -> CredentialError:
    return CredentialError(f"The login in {display_path(login.file)} is due for renewal, but {cause_and_fix}")


async def _try_to_borrow(lock: int, find: Callable[[], Credential], seconds: float) -> Credential | None:
    """Return the credential with the lock shared, or None if the caller must try again, as after a renewal."""
    if not _try_lock(lock, fcntl.LOCK_SH):
        return None
    credential = find()
    if not (credential.login and is_due(credential.login, seconds)):
        return credential
    fcntl.flock(lock, fcntl.LOCK_UN)
    if _try_lock(lock, fcntl.LOCK_EX):
        if find().login == credential.login:
            await _renew(credential.login, lock, find)
        fcntl.flock(lock, fcntl.LOCK_UN)
    return None


async def _renew(login: Login, lock: int, find: Callable[[], Credential]) -> None:
    program = renewal_of(login).command[0]
    done = await anyio.run_process(
        python_module("armrunner.agents.credentials.renewal"),
        input=msgspec.json.encode(login),
        stderr=subprocess.STDOUT,
        check=False,
        start_new_session=True,
        pass_fds=[lock],
    )
    try:
        renewed = find().login
    except CredentialError:  # some CLIs forget a login that their vendor has refused
        renewed = None
    if not renewed or renewed.expires == login.expires or renewed.expires < time.time():
        said = f" ({words})" if (words := os.fsdecode(done.stdout).strip()) else ""
        fix = f"If the vendor is down or out of reach, try again later. If not: {login.advice}"
        raise _cannot_renew(login, f"{program} could not renew it{said}. {fix}")
    _lifetimes[login.file] = renewed.expires - time.time()


def _try_lock(lock: int, kind: int) -> bool:
    try:
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
