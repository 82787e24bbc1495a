"""A trial's way to its model: a provider, through the gateway or directly, or a scripted model of its own."""

import os
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import anyio

from armrunner.agents.credentials.borrowing import borrowed
from armrunner.agents.credentials.credential import Credential, CredentialError
from armrunner.agents.credentials.routing import Route, route_for
from armrunner.agents.protocol import Agent
from armrunner.agents.tool_naming import servers_of
from armrunner.providers.keys import holds_a_key, is_provider_key, provider_environment
from armrunner.providers.names import Endpoint, endpoint_for, is_scripted, split_model
from armrunner.sandbox.loopback import Port
from armrunner.scripted.interface import NO_OWN_STEPS, OwnSteps, ScriptAgent, ScriptFunction, ScriptTask
from armrunner.scripted.loading import load_child_script, load_script
from armrunner.scripted.parent import Parent
from armrunner.scripted.player import Player, Stage
from armrunner.scripted.questions import calls_for, make_calls
from armrunner.scripted.replay import replay
from armrunner.scripted.skills import ScriptSkills
from armrunner.trial.agent_output import AgentOutput
from armrunner.trial.meter import Meter
from armrunner.trial.spec import TrialSpec

if TYPE_CHECKING:
    from starlette.types import ASGIApp


class Connection(NamedTuple):
    endpoint: Endpoint | None
    credential: Credential
    port: Port | None = None
    """The port that the gateway is served on, if there is one."""
    route: Route = Route()

    @property
    def gateway(self) -> str | None:
        return self.route.through(self.port.number) if self.port and self.route.address else None


class ModelAccess:
    def __init__(self, spec: TrialSpec, agent: Agent, task: ScriptTask, seen_root: Path | None, meter: Meter) -> None:
        self._arm = arm = spec.arm
        self._settings = spec.settings
        self._sandbox = spec.sandbox
        self._find_credential = partial(agent.credential, arm)
        self._meter = meter
        self.why_direct: str | None = None
        self.player = None
        if is_scripted(arm.model):
            skills = ScriptSkills(arm, agent.skill_route, agent.shell_call)
            script, path = _script(spec, agent, seen_root)
            child = load_child_script(arm.script) if arm.script and path else None
            stage = Stage(arm.name, path, servers_of(arm), agent.script or _no_script, skills)
            self.player = Parent(script, child, task, stage)

    def environment(self, connection: Connection) -> dict[str, str]:
        """Return the user's variables that pass to the agent, and those of its credential."""
        passed = {name: os.environ[name] for name in self._arm.config.pass_env if name in os.environ}
        if self.player:
            return {name: value for name, value in passed.items() if not is_provider_key(name)}
        env, own_keys = provider_environment(split_model(self._arm.model)[0]), connection.credential.keys or ()
        env |= passed | connection.credential.env
        withheld = () if self._arm.passes_keys else filter(holds_a_key, env.keys() - passed.keys())
        others = {name for name in withheld if env[name] not in own_keys and name != connection.credential.source}
        return {name: value for name, value in env.items() if name not in others}

    @asynccontextmanager
    async def for_round(
        self, seconds: float, output: AgentOutput, is_settled: Callable[[], bool]
    ) -> AsyncIterator[Connection]:
        if self.player:
            async with self._scripted(self.player) as connection:
                yield connection
            return
        async with borrowed(self._find_credential, seconds) as credential:
            route = route_for(self._arm, credential, self._settings)
            endpoint, self.why_direct = endpoint_for(self._arm.model, self._arm.provider), route.why_direct
            if route.why_direct:
                yield Connection(endpoint, credential)
                return
            async with self._relayed(route, output, is_settled) as port:
                endpoint = endpoint and endpoint._replace(base_url=route.through(port.number))
                yield Connection(endpoint, route.lend(credential), port, route)

    def has_lapsed(self, lent: Credential) -> bool:
        """Whether the login that a round was lent has expired since, or been renewed by the user's own session."""
        if not lent.login:
            return False
        with suppress(CredentialError):
            return lent.login.expires < time.time() or self._find_credential().login != lent.login
        return False

    @asynccontextmanager
    async def _scripted(self, player: Player) -> AsyncIterator[Connection]:
        from armrunner.gateway.scripted_server import ScriptedServer  # slow, and of no use to a paid run

        key = f"scripted-{secrets.token_hex(12)}"
        try:
            async with self._served(ScriptedServer(player.answer, key)) as port:
                yield Connection(Endpoint(f"http://127.0.0.1:{port.number}/v1", key), Credential(), port)
        finally:
            player.end_round()

    @asynccontextmanager
    async def _relayed(self, route: Route, output: AgentOutput, is_settled: Callable[[], bool]) -> AsyncIterator[Port]:
        from armrunner.gateway.provider import Provider  # slow, and of no use to a scripted run
        from armrunner.gateway.relay import Relay

        relay = Relay(self._meter.answer, route.keys)
        async with Provider(route.address, route.env) as provider, relay.opened(), self._served(relay) as port:
            self._meter.begin_round(output, provider, is_settled)
            yield port

    @asynccontextmanager
    async def _served(self, application: "ASGIApp") -> AsyncIterator[Port]:
        from armrunner.gateway.serving import serving  # slow, and of no use to a direct run

        async def serve(port: Port) -> None:
            with await port.listener() as listener:
                async with serving(application, listener):
                    await anyio.sleep_forever()

        with self._sandbox.open_port() as port:
            async with anyio.create_task_group() as group:
                group.start_soon(serve, port)
                yield port
                group.cancel_scope.cancel()


def _script(spec: TrialSpec, agent: Agent, seen_root: Path | None) -> tuple[ScriptFunction, str | None]:
    """Return the trial's script, and the path of its file if the user wrote it."""
    arm = spec.arm
    if spec.to_replay:
        return replay(spec.to_replay, str(seen_root or "")), None
    if calls := calls_for(spec.task, arm):
        return make_calls(calls, agent.shell_call), None
    if arm.script:
        return load_script(arm.script), arm.script.path
    return agent.script or _no_script, None


def _no_script(task: ScriptTask, agent: ScriptAgent, own: OwnSteps = NO_OWN_STEPS) -> str:
    raise LookupError("this agent has no script of its own; set `script` under [arm]")
