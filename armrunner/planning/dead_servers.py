"""Finding out why an arm does not load. Most agents keep a server's own complaint to themselves."""

import os
import re
import shlex
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import anyio

from armrunner.agents.http_servers import free_ports
from armrunner.agents.mcp_servers import declared_servers
from armrunner.agents.protocol import Context, Launch
from armrunner.arms.arm import Arm
from armrunner.files.disk import apply_changes
from armrunner.processes.environment import base_environment, make_home
from armrunner.processes.run import Job, run_job
from armrunner.processes.watchdog import guarded_scratch, short_path
from armrunner.providers.secrets import MASK, secrets_in
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.schema import McpServer
from armrunner.trial.needed_files import needed_files

_SECONDS = 10
_ANY_PORT = "8000"
_LINES_SHOWN = 8
_LONGEST_LINE = 300
_STACK_FRAME = re.compile(r"\s+at |Traceback \(most recent")
_MISSING_MODULE = re.compile(r"Cannot find (module|package)|MODULE_NOT_FOUND|No module named")


def advice_for(arm: Arm, cause: str, sandbox: Sandbox) -> str:
    """The lines to add to `cause`, each after a line break."""
    lines = [*_last_words(arm, sandbox)]
    if _MISSING_MODULE.search(" ".join([cause, *lines])):
        fix = "Have `setup` under [arm]" if arm.config.setup else "Give a `setup` under [arm] to"
        lines.append(f"A snapshot holds only what git does. {fix} install or build what is missing.")
    lines += missing_env_paths(arm)
    lines += [
        f"To see why, run it by hand; a sound server {'listens' if server.url else 'waits for input'}: "
        + _as_typed(server, arm)
        for server in arm.without_credentials().config.mcp.values()
        if server.command
    ]
    if sandbox.isolates:
        lines.append(
            "If it loads with --sandbox off, it needs a path under `readable` in armrunner.toml, "
            "or it writes into its snapshot, or it needs the network in a scripted run."
        )
    return "".join(f"\n{line}" for line in lines)


def missing_env_paths(arm: Arm) -> Iterator[str]:
    """A sentence for each variable that names a path which the arm's snapshot lacks."""
    for env in (arm.config.env, *(server.env for server in arm.config.mcp.values())):
        for name, value in env.items():
            for path in (part.removeprefix("{arm}/") for part in value.split(os.pathsep) if part.startswith("{arm}/")):
                if "{" not in path and not os.path.lexists(arm.locate(path)):
                    yield f"The arm '{arm.name}' has no {path}, which its variable {name} names."


def _last_words(arm: Arm, sandbox: Sandbox) -> Iterator[str]:
    """Start each server with no input, on which a sound one ends quietly or waits."""
    for name in (name for name, server in arm.config.mcp.items() if server.command):
        with guarded_scratch() as scratch:
            if said := anyio.run(_complaint, arm, name, sandbox, scratch / "server"):
                yield "\n  ".join([f"Started by itself, the server '{name}' says:", *said])


async def _complaint(arm: Arm, name: str, sandbox: Sandbox, folder: Path) -> list[str]:
    places = (folder / "workspace", folder / "state")
    context = Context(arm, "", "off", *places, None, scripted=True, resume=False, ports=free_ports(arm))
    context.workspace.mkdir(parents=True)
    make_home(context.state)
    apply_changes(context.state, arm.home)
    server = declared_servers(context)[name]
    passed = {each: os.environ[each] for each in arm.config.pass_env if each in os.environ}
    env = base_environment(context.state, short_path(context.state)) | passed | server.env
    hidden = sorted({*secrets_in(env), *filter(None, passed.values())}, key=len, reverse=True)
    lines: deque[str] = deque(maxlen=_LINES_SHOWN)

    def keep(stream: str, line: bytes) -> None:
        text = line.decode(errors="replace").rstrip()
        for secret in hidden:
            text = text.replace(secret, MASK)
        if stream == "stderr" and text and not _STACK_FRAME.match(text):
            lines.append(text[:_LONGEST_LINE])

    job = Job(server.command, context.workspace, env, folder, _SECONDS)
    readable = needed_files(context, Launch(server.command), env["PATH"])
    try:
        with sandbox.confine(job, writable=[context.workspace, context.state], readable=readable) as job:
            ending = await run_job(job, keep)
    except OSError as error:
        return [f"{server.command[0]}: {error.strerror}"]
    return list(lines) if ending.code else []


def _as_typed(server: McpServer, arm: Arm) -> str:
    def quoted(word: str) -> str:
        return shlex.quote(
            word.replace("{arm}", str(arm.root)).replace("{workspace}", ".").replace("{port}", _ANY_PORT)
        )

    return " ".join([*(f"{name}={quoted(value)}" for name, value in server.env.items()), *map(quoted, server.command)])
