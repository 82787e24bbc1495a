"""An MCP server that the user names by its command, as they would start it in the repository."""

import posixpath
import re
import shlex
from pathlib import Path, PurePosixPath

from armrunner.commands.init.detect.finding import Finding
from armrunner.commands.init.detect.folder import Folder
from armrunner.commands.init.detect.python import import_env
from armrunner.commands.init.detect.servers import server_name
from armrunner.commands.init.detect.setups import PYTHON_PROGRAMS, node_setup, python_setup
from armrunner.errors import UsageError
from armrunner.settings.schema import ArmConfig, McpServer

_YET_TO_BE_BUILT = re.compile(r"(\./|node_modules/|\.venv/|dist/|build/).+")


def given_server(line: str, folder: Folder) -> Finding:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise UsageError(f"--mcp {line}: {str(error).lower()}. Quote it as you would for a shell.") from error
    if not words or "://" in words[0]:
        raise UsageError("--mcp takes the command that starts a stdio server, as in --mcp 'node dist/index.js'.")
    if "/" not in words[0] and (folder.path / "node_modules/.bin" / words[0]).exists():
        words[0] = f"node_modules/.bin/{words[0]}"
    command = [_in_snapshot(word, folder) for word in words]
    env = {}
    if "-m" in words and PurePosixPath(words[0]).name.startswith("python"):
        env = import_env("src" if (folder.path / "src").is_dir() else ".")
    if command[0].startswith(PYTHON_PROGRAMS):
        setup = python_setup(folder)
    else:
        setup = node_setup(folder, for_dev_dependency=command[0].startswith("{arm}/node_modules/"))
    config = ArmConfig(setup=setup, mcp={server_name(folder.path.name): McpServer(command, env)})
    return Finding("mcp", "the MCP server that --mcp starts", [config])


def _in_snapshot(word: str, folder: Folder) -> str:
    """The word with `{arm}` before a path in the repository, so that each version runs its own files."""
    if Path(word).is_relative_to(folder.path):
        return str("{arm}" / Path(word).relative_to(folder.path))
    path = posixpath.normpath(word)
    return f"{{arm}}/{path}" if path in folder.files or _YET_TO_BE_BUILT.fullmatch(word) else word
