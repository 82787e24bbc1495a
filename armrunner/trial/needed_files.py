"""The files that a sandbox must show an agent."""

import os
from collections.abc import Iterator
from pathlib import Path

from armrunner.agents.mcp_servers import declared_servers
from armrunner.agents.protocol import Context, Launch
from armrunner.sandbox.runtime import own_runtime, package_around, program_runtime, snapshot_runtime


def needed_files(context: Context, launch: Launch, search_path: str) -> Iterator[Path]:
    """Yield the paths that the agent must be able to read: its program, its arm, and what those run on."""
    arm = context.arm
    if context.scripted or not arm.command:  # each mount adds to every start
        yield from own_runtime()
    if arm.snapshot and arm.root and arm.reads_snapshot:  # it may hold a repository task's later fix
        yield from (arm.snapshot.folder, *snapshot_runtime(arm.snapshot.folder, arm.root))
    for command in (
        launch.command,
        *(server.command for server in declared_servers(context).values() if server.command),
    ):
        yield from program_runtime(command[0], search_path)
        yield from (Path(part) for part in command[1:] if part.startswith("/"))
    for path in (*arm.provider.extension, *filter(os.path.isabs, arm.config.paths)):
        yield from (Path(path), *(package_around(Path(path)) or [Path(path).parent]))
    if arm.command:  # a script of the user's may import the files beside it
        yield from (Path(part).parent for part in launch.command if part.startswith("/") and Path(part).is_file())
