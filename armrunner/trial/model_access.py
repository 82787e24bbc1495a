"""A trial's way to its model: a provider with the user's keys, or a scripted model of its own."""

import os
import secrets
import socket
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import anyio

from armrunner.agents.credentials.borrowing import borrowed
from armrunner.agents.credentials.credential import Credential, CredentialError
from armrunner.agents.mcp_servers import server_names
from armrunner.agents.protocol import Agent
from armrunner.providers.keys import is_provider_key, provider_environment
from armrunner.providers.names import Endpoint, endpoint_for, is_scripted, split_model
from armrunner.sandbox.loopback import Port
from armrunner.scripted.interface import NO_OWN_STEPS, OwnSteps, ScriptAgent, ScriptFunction, ScriptTask
from armrunner.scripted.loading import load_script
from armrunner.scripted.player import Player
from armrunner.scripted.questions import calls_for, make_calls
from armrunner.scripted.replay import replay
from armrunner.scripted.skills import ScriptSkills
from armrunner.trial.spec import TrialSpec


class Connection(NamedTuple):
    endpoint: Endpoint | None
    credential: Credential
    port: Port | None = None
    """The port that the endpoint is served on, if we serve it."""


class ModelAccess:
    def __init__(self, spec: TrialSpec, agent: Agent, task: ScriptTask, seen_root: Path | None) -> None:
        self._arm = arm = spec.arm
        self._sandbox = spec.sandbox
        self._find_credential = partial(agent.credential, arm)
        self.player = None
        if is_scripted(arm.model):
            servers = [*server_names(arm), *agent.bundled_servers(arm)]
            skills = ScriptSkills(arm, agent.skill_route, agent.shell_call)
            self.player = Player(
                *_script(spec, agent, seen_root), task, arm.name, servers, agent.script or _no_script, skills
            )

    def environment(self) -> dict[str, str]:
        """Return the user's variables that pass to the agent."""
        passed = {name: os.environ[name] for name in self._arm.config.pass_env if name in os.environ}
        if self.player:
            return {name: value for name, value in passed.items() if not is_provider_key(name)}
        return provider_environment(split_model(self._arm.model)[0]) | passed

    @asynccontextmanager
    async def for_round(self, seconds: float) -> AsyncIterator[Connection]:
        if not self.player:
            async with borrowed(self._find_credential, seconds) as credential:
                yield Connection(endpoint_for(self._arm.model, self._arm.provider), credential)
            return
        key = f"scripted-{secrets.token_hex(12)}"
        try:
            with self._sandbox.open_port() as port:
                async with anyio.create_task_group() as group:
                    group.start_soon(self._serve, self.player, port, key)
                    yield Connection(Endpoint(f"http://127.0.0.1:{port.number}/v1", key), Credential(), port)
                    group.cancel_scope.cancel()
        finally:
            self.player.end_round()

    def has_lapsed(self, lent: Credential) -> bool:
        """Whether the login that a round was lent has expired since, or been renewed by the user's own session."""
        if not lent.login:
            return False
        with suppress(CredentialError):
            return lent.login.expires < time.time() or self._find_credential().login != lent.login
        return False

    async def _serve(self, player: Player, port: Port, key: str) -> None:
        from armrunner.gateway.server import Gateway  # slow, and of no use to a paid run

        with await port.listener() as listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            async with Gateway(player.answer, key).serving(listener):
                await anyio.sleep_forever()


def _script(spec: TrialSpec, agent: Agent, seen_root: Path | None) -> tuple[ScriptFunction, str | None]:
    """Return the trial's script, and the path of its file if the user wrote it."""
    arm = spec.arm
    if spec.recording:
        return replay(spec.recording, str(seen_root or "")), None
    if calls := calls_for(spec.task, arm):
        return make_calls(calls, agent.shell_call), None
    if arm.script:
        return load_script(arm.script), arm.script.path
    return agent.script or _no_script, None


def _no_script(task: ScriptTask, agent: ScriptAgent, own: OwnSteps = NO_OWN_STEPS) -> str:
    raise LookupError("this agent has no script of its own; set `script` under [arm]")
