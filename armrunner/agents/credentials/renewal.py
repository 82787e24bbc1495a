"""The process that has a CLI refresh the user's login. It reads a `Login` from stdin, and prints the CLI's complaint.

Between the vendor's answer and the write, the only valid refresh token is in memory. So this runs outside the sandbox,
and apart from the runner: it goes on to its end if that is killed.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import reduce
from pathlib import Path

import msgspec

from armrunner.agents.credentials.credential import Login, Renewal
from armrunner.agents.credentials.sources import read_json
from armrunner.agents.files import link_in, text_of, write_text
from armrunner.events import Record
from armrunner.events.fields import mapping
from armrunner.files.operations import write_atomically
from armrunner.processes.environment import base_environment
from armrunner.providers.proxies import proxy_environment
from armrunner.providers.secrets import MASK, secrets_in_file

_TIMEOUT_SECONDS = 120
_OWNER_ONLY = 0o077
_ERROR_LINE = re.compile(r".*(error|fail|invalid|refus|expired).*", re.IGNORECASE)


def renew(login: Login, renewal: Renewal) -> str:
    file = Path(login.file).resolve()
    secrets = secrets_in_file(text_of(file))
    # No CLI refreshes on request, so a token that is still valid is marked as expired until it has.
    valid = _swap_expiry(file, login, login.when_expired) if login.expires > time.time() else None
    with tempfile.TemporaryDirectory(prefix="armrunner-login-", ignore_cleanup_errors=True) as folder:
        output = _run(renewal, Path(folder))
        # A CLI that renames a new file into place has replaced our link, and left the user's file as it was.
        for place in (Path(folder, place) for place, target in renewal.links.items() if target == login.file):
            if place.is_file() and not place.is_symlink():
                write_atomically(file, text_of(place))
    if valid and _table_with_expiry(read_json(file), login).get(login.expiry_keys[-1]) == login.when_expired:
        _swap_expiry(file, login, valid)
    for secret in (*secrets, *secrets_in_file(text_of(file))):
        output = output.replace(secret, MASK)
    return complaint[0].strip()[:400] if (complaint := _ERROR_LINE.search(output)) else ""


def _swap_expiry(file: Path, login: Login, value: object) -> object:
    content = read_json(file)
    holder, field = _table_with_expiry(content, login), login.expiry_keys[-1]
    before, holder[field] = holder[field], value
    write_atomically(file, json.dumps(content, indent=2))
    return before


def _table_with_expiry(content: Record, login: Login) -> Record:
    return reduce(lambda part, key: mapping(part.get(key)), login.expiry_keys[:-1], content)


def _run(renewal: Renewal, folder: Path) -> str:
    home = folder / "home"
    home.mkdir()
    for place, content in renewal.files.items():
        write_text(folder / place, content)
    for place, target in renewal.links.items():
        link_in(Path(target), folder / place)
    own = {name: value.replace("{state}", str(folder)) for name, value in renewal.env.items()}
    try:
        return subprocess.run(
            renewal.command,
            env=base_environment(home, folder) | proxy_environment() | own,
            cwd=home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            errors="replace",
            timeout=_TIMEOUT_SECONDS,
        ).stderr
    except subprocess.TimeoutExpired:
        return f"it failed to answer within {_TIMEOUT_SECONDS} s"


if __name__ == "__main__":
    asked = msgspec.json.decode(sys.stdin.buffer.read(), type=Login)
    os.umask(_OWNER_ONLY)
    # As an orphan, since Ray and other supervisors kill a process's children along with it.
    if asked.renewal and not os.fork():
        print(renew(asked, asked.renewal))
