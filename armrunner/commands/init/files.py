"""The two files that `armrunner init` writes. Each function returns False where something is there already."""

import textwrap
from pathlib import Path

from armrunner.commands.init.calls import Calls, example_call
from armrunner.commands.init.own_evals import OwnEvals
from armrunner.commands.init.proposal import Proposal
from armrunner.commands.init.schemas import signature
from armrunner.gateway.messages import OfferedTool
from armrunner.report.templating import render
from armrunner.settings.schema import ArmConfig
from armrunner.settings.toml import toml_value

_DESCRIPTION_WIDTH = 112


def create_config(path: Path, proposal: Proposal, arm: ArmConfig, evals: OwnEvals) -> bool:
    return _create(path, render("init/config.toml", proposal=proposal, arm=arm, evals=evals, toml=toml_value))


def create_script(path: Path, tools: list[OfferedTool], calls: Calls) -> bool:
    described = [(signature(tool), textwrap.shorten(tool.description, _DESCRIPTION_WIDTH)) for tool in tools]
    examples = [example_call(tool) for tool in tools]
    return _create(path, render("init/script.py", tools=described, calls=calls, examples=examples))


def _create(path: Path, text: str) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True
