"""Turning a script's frozen text into its functions, and its exceptions into sentences."""

import sys
import traceback
from functools import cache
from types import ModuleType
from typing import cast

from armrunner.arms.arm import Script
from armrunner.errors import UsageError
from armrunner.scripted.interface import ScriptFunction


def load_script(script: Script) -> ScriptFunction:
    return cast(ScriptFunction, _module_of(script).run)


def load_child_script(script: Script) -> ScriptFunction | None:
    """The script's function for child agents, if it has one."""
    child = getattr(_module_of(script), "child", None)
    return child if callable(child) else None


@cache
def _module_of(script: Script) -> ModuleType:
    module = ModuleType(f"armrunner_script_{abs(hash(script))}")
    module.__file__ = script.path
    sys.modules[module.__name__] = module  # dataclasses look their module up
    try:
        exec(compile(script.source, script.path, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        raise UsageError(describe_fault(error, script.path)) from error
    if not callable(getattr(module, "run", None)):
        raise UsageError(f"The script {script.path} has no entry point. Define `def run(task, agent):` in it.")
    return module


def describe_fault(error: BaseException, path: str | None) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
    if isinstance(error, SyntaxError) and error.filename == path:
        return f"The script {path}, line {error.lineno}, is not valid Python: {error.msg}."
    script = f"The script {path}, line {lines[-1]}," if lines else f"The script {path or 'for the built-in tools'}"
    return f"{script} raised {type(error).__name__}: {str(error).rstrip('.')}."
