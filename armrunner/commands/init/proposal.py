"""Choosing what to load, and with which agent."""

from pathlib import PurePosixPath
from typing import NamedTuple

from armrunner.agents.registry import ADAPTERS, adapter
from armrunner.commands.init.changes import changed_paths, most_changed_first
from armrunner.commands.init.detect import detect
from armrunner.commands.init.detect.command import given_server
from armrunner.commands.init.detect.finding import KINDS, Finding
from armrunner.commands.init.detect.folder import Folder
from armrunner.errors import UsageError, suggest

_PREFERRED_AGENTS = ("claude", "codex", "pi", "gemini", "opencode", "copilot")
_BUNDLED_AGENT = "basic"


class Proposal(NamedTuple):
    finding: Finding
    agent: str
    left_out: list[Finding]


def propose(folder: Folder, agent: str | None, mcp: str | None, kind: str | None = None) -> Proposal:
    if agent is not None and agent not in ADAPTERS:
        raise UsageError(f"Unknown agent '{agent}'. {suggest(agent, ADAPTERS)}")
    if kind is not None and kind not in KINDS:
        raise UsageError(f"--kind {kind} is no kind of tooling. {suggest(kind, KINDS)}")
    everything = detect(folder, agent) if mcp is None else [given_server(mcp, folder)]
    if not everything:
        raise UsageError(
            f"Found no extension, plugin, MCP server, skill, tools.py or AGENTS.md in {folder.path}. "
            "Run this in the folder that holds yours, or name a server with --mcp COMMAND. "
            'For a file of Python tools, put extensions = ["NAME.py"] under [arm] in armrunner.toml.'
        )
    if not (findings := [each for each in everything if kind in (None, each.kind)]):
        raise UsageError(f"Found nothing of the kind '{kind}' here. {suggest('', (each.kind for each in everything))}")
    findings = most_changed_first(findings, changed_paths(folder) if len(findings) > 1 else [])
    first = findings[0]
    # The same tool may come in several wrappings. What serves its developers is not one of them.
    wrappings = [each for each in findings if each.is_for_developers == first.is_for_developers]
    if agent:
        # A plugin that is made for this agent comes before another wrapping of the same files.
        own = [each for each in wrappings if each.needs == agent and each.places in ([], first.places)]
        own += [each for each in wrappings if each.needs == agent and not first.places]
        chosen = next((each for each in (*own, *wrappings) if each.loads_in(agent)), None)
        if not chosen:
            raise UsageError(f"This is {first.what}, which {agent} cannot load. Use --agent {first.needs}.")
    else:
        chosen = next((each for each in wrappings if not each.needs or _is_installed(each.needs)), first)
        preferred = filter(None, (chosen.prefers, *_PREFERRED_AGENTS))
        agent = chosen.needs or next(filter(_is_installed, preferred), _BUNDLED_AGENT)
    return Proposal(chosen, agent, [each for each in everything if each is not chosen and not _holds(chosen, each)])


def _holds(chosen: Finding, other: Finding) -> bool:
    """Whether the other is just the skills that the chosen plugin loads from its own folder."""
    homes = [PurePosixPath(plugin, "skills") for plugin in chosen.configs[0].plugins]
    within = (any(map(PurePosixPath(place).is_relative_to, homes)) for place in other.places)
    return other.kind == "skills" and bool(other.places) and all(within)


def _is_installed(agent: str) -> bool:
    try:
        return bool(adapter(agent).version())
    except UsageError:
        return False
