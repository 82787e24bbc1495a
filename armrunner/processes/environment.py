"""The environment that agents and checks run in. It is rebuilt, not inherited."""

import os
import re
from functools import cache
from pathlib import Path

_SYSTEM = re.compile(
    r"LANG|LANGUAGE|LC_\w+|TZ|USER|LOGNAME|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL|AWS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS"
)

# Version managers' shims look under HOME unless told otherwise, and HOME is fresh.
_TOOLCHAIN_HOMES = {
    "ASDF_DATA_DIR": ".asdf",
    "MISE_DATA_DIR": ".local/share/mise",
    "PYENV_ROOT": ".pyenv",
    "RUSTUP_HOME": ".rustup",
    "VOLTA_HOME": ".volta",
}


def base_environment(home: Path, temp: Path) -> dict[str, str]:
    return {
        **exported_variables(_SYSTEM),
        **_toolchain_homes(os.environ.get("HOME")),
        **{name: folder for name in _TOOLCHAIN_HOMES if (folder := os.environ.get(name))},
        "PATH": _absolute(os.environ.get("PATH", os.defpath)),
        "HOME": str(home),
        "TMPDIR": str(temp),
        "TERM": "dumb",
    }


def make_home(home: Path) -> None:
    """Make a HOME that holds a git identity, without which git refuses to commit."""
    home.mkdir()
    (home / ".gitconfig").write_text("[user]\n\tname = User\n\temail = user@localhost\n")


@cache
def _toolchain_homes(home: str | None) -> dict[str, str]:
    folders = {name: Path(home or Path.home(), place) for name, place in _TOOLCHAIN_HOMES.items()}
    return {name: str(folder) for name, folder in folders.items() if os.path.isdir(folder)}  # noqa: PTH112


@cache
def _absolute(search_path: str) -> str:
    """Make each entry of PATH absolute. A relative one would mean the workspace, which the agent controls."""
    return os.pathsep.join(str(Path(entry).absolute()) for entry in search_path.split(os.pathsep) if entry)


def exported_variables(pattern: re.Pattern[str]) -> dict[str, str]:
    return {name: os.environ[name] for name in os.environ if pattern.fullmatch(name)}
