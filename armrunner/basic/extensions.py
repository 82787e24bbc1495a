"""Loads the tools in Python files."""

import inspect
import sys
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from armrunner.basic.errors import LoadError, describe
from armrunner.basic.functions import function_tool
from armrunner.basic.tool import Tool


def load_extensions(files: list[str]) -> list[Tool]:
    tools: list[Tool] = []
    folders: set[Path] = set()
    for number, file in enumerate(files):
        path = Path(file).absolute()
        _unload_clashing_modules(path.parent, folders - {path.parent})
        folders.add(path.parent)
        try:
            functions = _exported(_imported(path, f"_extension_{number}_{path.stem}"))
            tools += [function_tool(name, function) for name, function in functions.items()]
        except (Exception, SystemExit) as error:
            raise LoadError(f"The extension {file} failed to load: {describe(error)}") from error
        if not functions:
            raise LoadError(f"The extension {file} adds no tool: it defines no public function.")
    return tools


def _imported(path: Path, name: str) -> ModuleType:
    sys.dont_write_bytecode = True  # the folder is a frozen snapshot
    sys.path.insert(0, str(path.parent))
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    SourceFileLoader(name, str(path)).exec_module(module)
    return module


def _unload_clashing_modules(folder: Path, other_folders: set[Path]) -> None:
    """Unload other folders' modules whose names this folder has too, so that each gets its own `helpers.py`."""
    for name, module in list(sys.modules.items()) if other_folders else []:
        top = name.partition(".")[0]
        origin = Path(getattr(module, "__file__", None) or "/")
        places = (top, f"{top}.py")
        if any(origin.is_relative_to(other / place) for other in other_folders for place in places) and any(
            (folder / place).exists() for place in places
        ):
            del sys.modules[name]


def _exported(module: ModuleType) -> dict[str, Callable[..., object]]:
    if hasattr(module, "__all__"):
        listed = {name: getattr(module, name) for name in module.__all__}
        return {name: value for name, value in listed.items() if callable(value) and not inspect.isclass(value)}
    return {
        name: value
        for name, value in vars(module).items()
        if not name.startswith("_")
        and callable(value)
        and inspect.isfunction(inspect.unwrap(value))
        and value.__module__ == module.__name__
    }
