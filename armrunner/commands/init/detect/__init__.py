"""Telling from a repository's files what it offers an agent, and how to load that."""

from armrunner.commands.init.detect import content, node, packages, python
from armrunner.commands.init.detect.finding import Finding
from armrunner.commands.init.detect.folder import Folder


def detect(folder: Folder, agent: str | None = None) -> list[Finding]:
    """What the folder offers.

    The likeliest subject of a comparison comes first, and what may only serve the repository's developers last.
    """
    findings = (
        packages.pi_package(folder),
        *packages.claude_plugins(folder),
        *packages.codex_plugins(folder),
        packages.opencode_plugin(folder),
        packages.gemini_extension(folder),
        node.own_server(folder),
        python.own_server(folder),
        content.published_skills(folder),
        python.tool_files(folder),
        content.project_guidance(folder, agent),
        node.server_dependency(folder),
        python.server_dependency(folder),
        packages.project_pi_extensions(folder),
    )
    return sorted(filter(None, findings), key=lambda finding: finding.is_for_developers)
