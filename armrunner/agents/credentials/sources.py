"""Reading the places where users keep credentials. None of them is written to."""

import os
import subprocess
import tomllib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from armrunner.agents.credentials.credential import Credential, CredentialError, display_path
from armrunner.arms.arm import Arm
from armrunner.arms.project_files import parse_json
from armrunner.events import Record
from armrunner.events.fields import mapping
from armrunner.files.text import read_text
from armrunner.providers.names import endpoint_for

_COMMAND_SECONDS = 60


def exported_env(arm: Arm) -> dict[str, str]:
    """Return the variables that the bare CLI would have, with the arm's own. Empty ones are left out."""
    return {name: value for name, value in (os.environ | arm.config.env).items() if value}


def first_set(env: Mapping[str, str], *names: str) -> str | None:
    return next((name for name in names if name in env), None)


def endpoint_credential(arm: Arm) -> Credential | None:
    """Return the credential for a server declared in armrunner.toml, or None if the arm uses none."""
    if not (endpoint := endpoint_for(arm.model, arm.provider)):
        return None
    return Credential(arm.provider.api_key_env or "no key", address=endpoint.base_url, keys=(endpoint.api_key,))


def read_json(path: Path) -> Record:
    """Read a CLI's JSON file, which may have comments. A missing file reads as empty."""
    return _read(path, parse_json)


def read_toml(path: Path) -> Record:
    return _read(path, tomllib.loads)


def output_of(command: list[str], what: str) -> str:
    """Return the credential that a command prints. It runs with the user's own HOME, which password managers need."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_COMMAND_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise CredentialError(f"{what} did not run to its end. Try it by hand.") from error
    if done.returncode or not done.stdout.strip():
        raise CredentialError(f"{what} gave no credential, and exited with status {done.returncode}. Try it by hand.")
    return os.fsdecode(done.stdout).strip()


@cache
def from_keyring(service: str, account: str) -> str | None:
    """Read one secret from the keyring. A trial cannot reach it, as it holds the user's other secrets too."""
    import keyring  # slow

    with suppress(keyring.errors.KeyringError):
        return keyring.get_password(service, account)
    return None


def _read(path: Path, parse: Callable[[str], object]) -> Record:
    try:
        return mapping(parse(read_text(path))) if path.is_file() and path.stat().st_size else {}
    except (ValueError, RecursionError) as error:  # whose message may quote a secret
        raise CredentialError(
            f"{display_path(path)} is not valid {path.suffix[1:].upper()}. Correct it, or log in anew."
        ) from error
