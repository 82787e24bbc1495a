"""Running an installed CLI outside any trial, to learn its version and to warm Node's compile cache."""

import os
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from armrunner.agents.files import users_folder
from armrunner.errors import UsageError
from armrunner.files.cache import cache_key
from armrunner.files.operations import write_atomically
from armrunner.files.temporary import temporary_folder
from armrunner.processes.environment import base_environment

_TIMEOUT_SECONDS = 300
_COMPILED = "compiled"


class CliError(Exception):
    """The command failed. The message is what it printed."""


def installed_version(program: str, install: str) -> str:
    if not shutil.which(program):
        raise UsageError(f"The agent '{program}' is not on PATH. Install it with `{install}`, or use --agent basic.")
    try:
        output = run_cli_cached([program, "--version"])
        if version := re.search(r"\d+\.\d+\.\d+[\w+-]*", output):
            return version[0]
    except CliError as error:
        output = str(error)
    cause = next((line for line in output.splitlines() if "Error" in line), output.strip()[-200:])
    raise UsageError(f"`{program} --version` failed: {cause}. Check that your Node is new enough, or run `{install}`.")


def run_cli(command: list[str], env: dict[str, str] | None = None) -> str:
    """Run the command under an empty HOME, and return its stdout, or failing that its stderr."""
    with temporary_folder("armrunner-") as home:
        try:
            done = subprocess.run(
                command,
                env=base_environment(home, home) | (env or {}),
                cwd=home,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise CliError(str(error)) from error
    if done.returncode:
        raise CliError(done.stdout + done.stderr)
    return done.stdout or done.stderr


def run_cli_cached(command: list[str], env: dict[str, str] | None = None) -> str:
    """As `run_cli`, but cached for each installation, as some CLIs take seconds. Node keeps what it compiles."""
    if not (folder := _folder_of(command[0])):
        return run_cli(command, env)
    answer = folder / f"{cache_key(*command)}.txt"
    with suppress(OSError):
        return answer.read_text(encoding="utf-8")
    output = run_cli(command, {"NODE_COMPILE_CACHE": str(folder / _COMPILED)} | (env or {}))
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(answer, output)
    return output


def compile_cache_env(program: str) -> dict[str, str]:
    """Return the variable that points Node to the code that `run_cli_cached` compiled. Trials see it read-only."""
    folder = _folder_of(program)
    return {"NODE_COMPILE_CACHE": str(folder / _COMPILED)} if folder and (folder / _COMPILED).is_dir() else {}


def cache_folder(program: str) -> Path:
    """Return our cache for a CLI. It is apart from the CLI's own, whose code the user runs outside any sandbox."""
    return users_folder("XDG_CACHE_HOME", ".cache") / "armrunner" / Path(program).name


def _folder_of(program: str) -> Path | None:
    """Return the cache folder for this installation of an npm package, or None for any other program.

    A wrapper gets none, as it stays the same when what it runs is upgraded.
    """
    file, node = (Path(shutil.which(name) or os.devnull).resolve() for name in (program, "node"))
    manifests = (folder / "package.json" for folder in file.parents if "node_modules" in folder.parent.parts)
    if file.parent.name == ".bin" or not (manifest := next(filter(Path.is_file, manifests), None)):
        return None
    stamps = (f"{path} {path.stat().st_ctime_ns}" for path in (file, manifest, node))
    return cache_folder(program) / cache_key(*stamps, str(os.getuid()))  # Node compiles for each user apart
