"""The MCP server that a Python project is or depends on, and plain files of tools."""

import re
from pathlib import PurePosixPath

from armrunner.commands.init.detect.finding import Finding
from armrunner.commands.init.detect.folder import Folder
from armrunner.commands.init.detect.servers import (
    dependency_finding,
    likeliest_program,
    server_finding,
    stdio_arguments,
)
from armrunner.commands.init.detect.setups import PYTHON_PROGRAMS, python_setup
from armrunner.settings.schema import ArmConfig, McpServer

_IMPORTS_SDK = (
    r"^\s*(from|import) (mcp|fastmcp)\.server\b|^\s*from mcp import .*(?<!Stdio)[sS]erver|\bFastMCP(\[.*\])?\("
)
_ONLY_IN_SDK_1 = re.compile(
    r"^\s*((from|import) mcp\.server\.fastmcp\b|from mcp\.server import .*FastMCP|@[\w.]+\.list_tools\(\))",
    re.MULTILINE,
)
_ONLY_IN_SDK_2 = re.compile(r"^\s*from mcp\.server\S* import .*\bMCPServer\b|\bon_list_tools=", re.MULTILINE)
_TOOL_FILE = re.compile(r"(\w+[-_])?tools?\.py|tools/[^_/][^/]*\.py")
_DOCUMENTED_FUNCTION = r'^(async )?def [a-z]\w*\([^#]*?\)( -> .+)?:\n\s+r?"""'
_STARTS_ITSELF = re.compile(r"__main__|^\w+\.run\(", re.MULTILINE)
_SERVER_OBJECT = re.compile(r"^(\w+)(?::[^=\n]+)? *= *(?:\w+\.)*(?:MCPServer|FastMCP)\b", re.MULTILINE)
_SERVER_PACKAGE = re.compile(r"mcp[-_]server[-_][\w-]+|[\w-]+[-_]mcp([-_]server)?(?![\w-])")


def own_server(folder: Folder) -> Finding | None:
    sources = [name for name in folder.sources((".py",), _IMPORTS_SDK) if not folder.is_in_a_skill(name)]
    if not sources:
        return None
    setup = python_setup(folder, _sdk_limits([folder.text(name) for name in sources]))
    servers = [_from_source(sources, folder, f"{PYTHON_PROGRAMS}/python" if setup else "python3")]
    if programs := folder.pyproject.programs:  # likelier, but it may be the greeting that `uv init` leaves
        servers.insert(0, McpServer([f"{PYTHON_PROGRAMS}/{likeliest_program(programs)}"]))
    stdio, package = stdio_arguments(map(folder.text, folder.sources((".py",)))), folder.pyproject.name
    return server_finding("an MCP server in Python", package or folder.path.name, setup, *servers, stdio=stdio)


def tool_files(folder: Folder) -> Finding | None:
    """Files of plain functions, told by their names. A program that starts itself is none."""
    named = [name for name in folder.files if _TOOL_FILE.fullmatch(name)]
    texts = {name: folder.text(name) for name in named}
    files = [name for name in named if re.search(_DOCUMENTED_FUNCTION, texts[name], re.MULTILINE)]
    files = [name for name in files if not re.search(f"__main__|{_IMPORTS_SDK}", texts[name], re.MULTILINE)]
    return Finding("tools", f"Python tools in {', '.join(files)}", [ArmConfig(extensions=files)]) if files else None


def server_dependency(folder: Folder) -> Finding | None:
    for requirement in (*folder.pyproject.dependencies, *folder.text("requirements.txt").splitlines()):
        if named := _SERVER_PACKAGE.match(requirement):
            return dependency_finding(named[0], python_setup(folder), f"{PYTHON_PROGRAMS}/{named[0]}")
    return None


def import_env(top: str) -> dict[str, str]:
    """The variables that make `python -m` and `-c` import from the snapshot, and not from the workspace."""
    return {"PYTHONPATH": str(PurePosixPath("{arm}", top)), "PYTHONSAFEPATH": "1"}


def _sdk_limits(sources: list[str]) -> list[str]:
    """A server for version 1 of the SDK often asks for `mcp>=1`, and does not start on what pip then takes."""
    is_for_1 = any(map(_ONLY_IN_SDK_1.search, sources)) and not any(map(_ONLY_IN_SDK_2.search, sources))
    return ["mcp<2"] if is_for_1 else []


def _from_source(sources: list[str], folder: Folder, python: str) -> McpServer:
    mains = (str(PurePosixPath(name).with_name("__main__.py")) for name in sources)
    entries = [name for name in mains if name in folder.files]
    entries += [name for name in sources if _STARTS_ITSELF.search(folder.text(name))]
    for name in [] if entries else sources:
        # The SDK's own first example only defines its server, and leaves the start to `mcp run`.
        if defined := _SERVER_OBJECT.search(folder.text(name)):
            top, module = _importable(name, folder)
            start = f"import importlib; importlib.import_module({module!r}).{defined[1]}.run()"
            return McpServer([python, "-c", start], import_env(top))
    entry = (entries or sources)[0]
    top, module = _importable(entry, folder)
    if "." not in module:
        return McpServer([python, f"{{arm}}/{entry}"])
    # A file within a package runs as a module, or its relative imports fail.
    return McpServer([python, "-m", module.removesuffix(".__main__")], import_env(top))


def _importable(name: str, folder: Folder) -> tuple[str, str]:
    """The folder to import a file from, and its module's name there."""
    file = PurePosixPath(name)
    top = next((parent for parent in file.parents if f"{parent}/__init__.py" not in folder.files), file.parent)
    return str(top), ".".join(file.relative_to(top).with_suffix("").parts)
