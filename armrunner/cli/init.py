"""`armrunner init`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from armrunner.errors import UsageError

Agent = Annotated[str | None, Option(help="The agent CLI. [one that is installed, else basic]", metavar="NAME")]
Mcp = Annotated[str | None, Option(help="Load the MCP server that this starts, and detect nothing.", metavar="COMMAND")]
Kind = Annotated[
    str | None, Option(help="extension, plugin, mcp, skills, tools or project. [the likeliest]", metavar="NAME")
]


def init(agent: Agent = None, kind: Kind = None, mcp: Mcp = None) -> None:
    """Write armrunner.toml and a starter script for this repository."""
    from armrunner.cli.terminal import announce, fitted
    from armrunner.commands.init.initialise import initialise

    outcome = initialise(Path.cwd(), agent, mcp, announce, kind)
    print(fitted(outcome.text, sys.stdout), end="", flush=True)
    if outcome.problem:
        raise UsageError(
            f"{outcome.problem}\nFix that, then run `armrunner init` again, with no flag. It overwrites nothing."
        )
