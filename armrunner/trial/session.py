"""The agent's side of a trial: its state, its environment and its process in each round."""

import json
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from itertools import chain
from pathlib import Path

from anyio import to_thread

from armrunner.agents.credentials.credential import Credential
from armrunner.agents.files import write_text
from armrunner.agents.http_servers import free_ports, with_servers_started
from armrunner.agents.invocations import INVOKED, invocation_in
from armrunner.agents.protocol import Context, Launch
from armrunner.agents.registry import agent_of
from armrunner.events import Event, Problem
from armrunner.files.disk import Stats, apply_changes, is_unchanged, scan
from armrunner.files.times import set_times
from armrunner.processes.environment import base_environment, make_home
from armrunner.processes.run import Exit, Job, run_job
from armrunner.processes.watchdog import short_path
from armrunner.providers.proxies import sparing_loopback
from armrunner.providers.secrets import looks_like_a_token, secrets_in, secrets_in_file
from armrunner.sandbox.harbor import harbor_sandbox
from armrunner.sandbox.loopback import Port
from armrunner.scripted.interface import ScriptTask
from armrunner.store.trace import EXIT, ROUND, Trace
from armrunner.tasks.workspace import Workspace
from armrunner.trial.agent_output import AgentOutput
from armrunner.trial.masking import Mask
from armrunner.trial.meter import Meter
from armrunner.trial.model_access import Connection, ModelAccess
from armrunner.trial.needed_files import needed_files
from armrunner.trial.site import Site
from armrunner.trial.spec import TrialSpec
from armrunner.trial.tally import Tally

_LAPSED = Problem("provider", "The login expired, or was renewed elsewhere, during this round.")


class Session:
    def __init__(
        self, spec: TrialSpec, site: Site, workspace: Workspace, trace: Trace, mask: Mask, tally: Tally, meter: Meter
    ) -> None:
        self._spec = spec
        self._site = site
        self._moves = site.moves(spec.arm)
        self._workspace, self._seen_workspace = workspace.path, workspace.seen_path
        self._state = workspace.path.with_name("state")
        self._home, self._temp = self._state / "home", self._state / "tmp"
        self._trace = trace
        self._mask = mask
        self._tally = tally
        self._agent = agent_of(spec.arm)
        self._translator = self._agent.translator(spec.arm, spec.agent_version)
        self._workdir = spec.task.harbor.workdir if spec.task.harbor else None
        script_task = ScriptTask(spec.task, workspace.start, self._workdir or str(workspace.seen_path))
        self._meter = meter
        self._model = ModelAccess(spec, self._agent, script_task, spec.arm.seen_at(site.seen_snapshot).root, meter)
        self._rounds = 0
        self._links: dict[Path, Path] = {}
        self.player = self._model.player
        self.timeout = spec.task.timeout or spec.settings.timeout
        self.listeners: list[Callable[[Event], None]] = [self.player.observe] if self.player else []
        self.exit_listeners: list[Callable[[], None]] = []
        """Each is called when a round's process has ended, before the events that it left in its files are read."""

    @property
    def why_direct(self) -> str | None:
        return self._model.why_direct

    async def run_round(self, prompt: str, turn: int, is_settled: Callable[[], bool]) -> tuple[AgentOutput, Exit]:
        """Run one agent process. It is ended early once `is_settled` says that the rest cannot matter."""
        self._rounds += 1
        # The agent may have filled its HOME.
        agents_files = await to_thread.run_sync(self._take_state_back) if self._rounds > 1 else {}
        self._prepare_state()
        if self.player:
            self.player.begin_round(turn, prompt)
        output = AgentOutput(self._spec, self._translator, self._trace, self._mask, self._tally, self.listeners)
        async with self._model.for_round(self.timeout, output, is_settled) as connection:
            self._write_credential(connection.credential)
            context = Context(
                arm=self._spec.arm,
                version=self._spec.agent_version,
                thinking=self._spec.arm.thinking_under(self._spec.settings),
                workspace=self._workspace,
                state=self._state,
                endpoint=connection.endpoint,
                scripted=self.player is not None,
                resume=self._rounds > 1,
                workdir=self._workdir,
                credential=connection.credential,
                gateway=connection.gateway,
                invocation=invocation_in(prompt, self._spec.arm),
                ports=free_ports(self._spec.arm),
                seen_state=self._site.seen_folder / self._state.name,
            )
            launch = self._agent.launch(context)
            start = {"type": ROUND, "round": self._rounds, "workspace": str(self._seen_workspace), "prompt": prompt}
            start |= {"snapshot": str(self._site.seen_snapshot)} if self._site.seen_snapshot else {}
            start |= {"turn": turn} if turn > 1 else {}
            job = self._job(context, launch, connection, prompt)
            self._hand_state_over(agents_files)
            with self._confine(job, context, launch, connection.port) as job:
                self._trace.write(self._mask.value(start | ({"workdir": self._workdir} if self._workdir else {})))
                self._trace.flush()
                if context.invocation and context.invocation.skill:
                    output.take_records([{"type": INVOKED, "skill": context.invocation.skill}])
                should_stop = self._at_each_tick(output, context)
                ending = await run_job(job, output.on_line, should_stop, self._trace.flush, stop_at_once=is_settled)
        for listener in self.exit_listeners:
            listener()
        output.close(self._agent.records_in_files(context), ending.code)
        problem = output.tally.problem
        if problem and problem.kind == "provider" and self._model.has_lapsed(connection.credential):
            output.tally.problem = _LAPSED  # as a refused credential, it would stop the run
        self._trace.write({"type": EXIT, "code": ending.code, "timed_out": ending.timed_out, "seconds": ending.seconds})
        self._trace.flush()
        return output, ending

    def _at_each_tick(self, output: AgentOutput, context: Context) -> Callable[[], bool]:
        """Return the test of whether to stop. A trial that may end early cannot wait for what is only in files."""
        new_records = self._agent.follow_files(context) if self._spec.task.stop_after else None

        def should_stop() -> bool:
            if new_records:
                output.follow(new_records)
            self._meter.note_silences(output, self.timeout)
            return output.should_stop()

        return should_stop

    def _take_state_back(self) -> Stats:
        """Remove the agent's links out of the trial's folder, as the adapter writes here from outside the sandbox.

        Returns the files that are there.
        """
        found = scan(self._state, unlock=True)
        links = {name: status for name, status in found.items() if stat.S_ISLNK(status.st_mode)}
        self._moves.undone().rewrite(self._state, links)
        for link, target in self._links_out(links):
            if self._links.get(link) != target:
                link.unlink()
        return {name: status for name, status in found.items() if name not in links}

    def _hand_state_over(self, agents_files: Stats) -> None:
        """Have the links, and the files that were written for this round, name the paths that the agent sees."""
        found = scan(self._state, unlock=True)
        if self._rounds == 1:
            self._links = dict(self._links_out(found))
        written = {name: status for name, status in found.items() if not is_unchanged(agents_files.get(name), status)}
        self._moves.rewrite(self._state, written)
        if self._rounds == 1:
            set_times(self._site.folder, (f"{self._state.name}/{name}" for name in found))

    def _prepare_state(self) -> None:
        for folder in (self._state, self._temp):
            folder.mkdir(exist_ok=True)
        if not self._home.is_dir():
            make_home(self._home)
            apply_changes(self._home, self._spec.arm.home)

    def _write_credential(self, credential: Credential) -> None:
        for place, content in credential.files.items():
            write_text(self._state / place, content).chmod(0o600)
            self._mask.add(secrets_in_file(content))
        if credential.settings:
            self._mask.add(secrets_in_file(json.dumps(credential.settings)))

    def _job(self, context: Context, launch: Launch, connection: Connection, prompt: str) -> Job:
        own = {name: context.expand(value) for name, value in context.arm.config.env.items()}
        env = base_environment(self._home, short_path(self._temp)) | self._model.environment(connection)
        env = {name: connection.route.with_tokens(value) for name, value in (env | own | launch.env).items()}
        env = sparing_loopback(env) if connection.port else env
        self._mask.add([*connection.route.keys, *connection.route.keys.values()])
        for source in (env, *(server.env for server in context.arm.config.mcp.values())):
            self._mask.add(secrets_in(source))
        self._mask.add(filter(looks_like_a_token, (env.get(name, "") for name in context.arm.config.pass_env)))
        agent, invocation = self._agent, context.invocation
        stdin = (agent.invoking_stdin(prompt, invocation) if invocation else agent.stdin(prompt)).encode()
        command = with_servers_started(context, launch.command)
        return Job(command, self._workspace, env, self._site.folder, self.timeout, stdin).moved(self._moves.text)

    def _confine(self, job: Job, context: Context, launch: Launch, port: Port | None) -> AbstractContextManager[Job]:
        sandbox = self._site.with_snapshot(self._spec.sandbox, self._spec.arm)
        if harbor := self._spec.task.harbor:  # a task's variables must not displace the agent's own
            added = {name: value for name, value in harbor.env.items() if name not in job.env}
            sandbox = harbor_sandbox(sandbox, self._spec.task, self._workspace, added)
        readable = chain(self._links.values(), needed_files(context, launch, job.env["PATH"]))
        return sandbox.confine(job, writable=[self._workspace, self._state], readable=readable, port=port)

    def _links_out(self, found: Stats) -> Iterator[tuple[Path, Path]]:
        """Yield each link in the state folder that leads out of the trial's folder, with its target."""
        for path in (self._state / name for name, status in found.items() if stat.S_ISLNK(status.st_mode)):
            if not (target := Path(os.path.realpath(path))).is_relative_to(self._state.parent):
                yield path, target
