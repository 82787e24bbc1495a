"""Launching each arm against the scripted model, to read what a real one would be given before any is paid."""

import re
from collections.abc import Iterator
from pathlib import Path

import anyio
from msgspec.structs import replace

from armrunner.agents.registry import agent_of
from armrunner.agents.tool_naming import servers_of
from armrunner.arms.arm import Arm
from armrunner.arms.project_settings import project_code, project_notes
from armrunner.arms.skills import skills_of
from armrunner.errors import UsageError, suggest
from armrunner.events.tool_names import authors_name, is_served_by, plain
from armrunner.gateway.messages import Request
from armrunner.planning.dead_servers import advice_for, missing_env_paths
from armrunner.processes.watchdog import guarded_scratch, short_path
from armrunner.providers.names import SCRIPTED, is_scripted, same_model, split_model
from armrunner.sandbox.sandbox import FIXED_TRIAL, Sandbox
from armrunner.scripted.skills import ScriptSkills
from armrunner.settings.schema import PATH_KEYS, ArmConfig, Provider, Settings
from armrunner.store.failures import rules_for
from armrunner.store.folder import TrialFiles
from armrunner.tasks.task import edit_task
from armrunner.trial.site import FIXED_SNAPSHOT
from armrunner.trial.spec import TrialSpec
from armrunner.trial.trial import Trial

_TASK = edit_task("preflight", "Answer with one word: ready.", {}, {})
_SHORTEST_TIMEOUT = 120


class Preflight:
    """Launches each arm, and keeps its first request.

    An agent under `[agents]` is not launched: nothing says that it would talk to the scripted model.
    """

    def __init__(self, arms: list[Arm], versions: dict[str, str], settings: Settings, sandbox: Sandbox) -> None:
        self.arms = [arm for arm in arms if not arm.command]
        self._versions = versions
        self._sandbox = sandbox
        self._settings = replace(
            settings, oracle_recoveries=0, trial_budget=None, timeout=max(settings.timeout, _SHORTEST_TIMEOUT)
        )
        self._seen: dict[str, Request | str] = {}
        self._launch([each for arm in self.arms for each in _variants(arm)])

    def request(self, arm: Arm) -> Request:
        """The arm's first request. Raises UsageError if the arm does not load."""
        seen = self._seen[_launch_identity(arm)]
        if isinstance(seen, str):
            raise UsageError(f"The arm '{arm.name}' does not load: {seen}{self._advice(arm, seen)}")
        return seen

    def own_tools(self, arm: Arm) -> list[str]:
        """The tools that the arm adds or replaces."""
        agent, offered, builtin = agent_of(arm), self.request(arm).tools, self.bare_request(arm).tools
        names = {tool.name for tool in builtin}
        if switched_on := {tool.name for tool in offered}.intersection(agent.switchable_tools) - names:
            # Only the agent's own definitions tell these from tools of the arm's that take their names.
            allowing = _configured(arm, ArmConfig(builtin_tools=sorted(names | switched_on)))
            self._launch([allowing])
            builtin = [*builtin, *self.request(allowing).tools]
        # Agents reword their tools around a skill or a server, neither of which can replace one.
        may_replace = arm.config.extensions or arm.config.plugins or project_code(arm)
        theirs = {*agent.tools_beside_servers, *(() if may_replace else names)}
        return [tool.name for tool in offered if tool not in builtin and tool.name not in theirs]

    def verify(self, arm: Arm) -> Iterator[str]:
        """Raises where the arm is not what it declares. Yields what is merely odd."""
        offered, asked_for = self._names(arm), self.request(arm).model
        if not is_scripted(arm.model) and not same_model(arm.model, asked_for):
            raise UsageError(f"Given {arm.model}, {arm.agent} asks for {asked_for} instead. Name that model instead.")
        allowed, denied = arm.config.builtin_tools or [], arm.config.disabled_tools
        for name in allowed:
            if offered.isdisjoint(_alternatives(arm, name, allowed)) and name not in denied:
                tools = (tool.name for tool in self.request(arm).tools)
                raise UsageError(
                    f"The arm '{arm.name}' allows the tool '{name}', which {arm.agent} does not offer to "
                    f"{arm.model}. Correct `builtin_tools`. {suggest(name, tools)}"
                )
        for name in denied:
            if plain(name) in offered:
                raise UsageError(
                    f"The arm '{arm.name}' denies the tool '{name}', but {arm.agent} still offers it. "
                    "Leave it out of the arm itself, or choose another agent."
                )
            if self._names(_without_denials(arm)).isdisjoint(_alternatives(arm, name, denied)):
                yield f"The arm '{arm.name}' denies '{name}', and has no such tool to deny. Check its spelling."
        self._verify_additions(arm)
        yield from missing_env_paths(arm)
        yield from project_notes(arm)
        yield from self._unlisted_project_skills(arm)

    def listed_skills(self, arm: Arm) -> list[str]:
        """The skills that the arm's model is told of, the CLI's own included."""
        agent = agent_of(arm)
        return list(ScriptSkills(arm, agent.skill_route, agent.shell_call).listed(self.request(arm)))

    def bare_request(self, arm: Arm) -> Request:
        """The first request of the arm's agent with nothing loaded."""
        return self.request(_bare(arm))

    def _advice(self, arm: Arm, cause: str) -> str:
        return advice_for(arm, cause, self._sandbox.with_network(arm.needs_network))

    def _proven_entries(self, arm: Arm) -> set[str]:
        """The declared paths whose skills are seen to load. Raises UsageError if only some of the skills do."""
        listed, skills = self.listed_skills(arm), skills_of(arm)
        shown = [skill for skill in skills if skill.name in listed]
        if shown and (lost := [skill for skill in skills if skill.name not in listed and not skill.may_go_unlisted]):
            file = str(lost[0].file).removeprefix(f"{arm.root}/")
            more = f", and {len(lost) - 1} more" if len(lost) > 1 else ""
            raise UsageError(
                f"In the arm '{arm.name}', {arm.agent} leaves out the skill in {file}{more}. Check that its front "
                "matter is valid YAML with a `description`, which needs quotes if it holds ': '. If the arm has more "
                "skills than the agent will list, name fewer."
            )
        return {skill.entry for skill in skills if skill in shown or skill.may_go_unlisted}

    def _unlisted_project_skills(self, arm: Arm) -> Iterator[str]:
        """No refusal, as the project's own settings may be what hides them."""
        listed = self.listed_skills(arm)
        for skill in skills_of(arm):
            if skill.entry not in arm.config.paths and skill.name not in listed and not skill.may_go_unlisted:
                yield f"In the arm '{arm.name}', {arm.agent} does not list the skill in {skill.entry}."

    def _verify_additions(self, arm: Arm) -> None:
        own = self.own_tools(arm)
        for server in arm.config.mcp:
            if not any(is_served_by(name, server) for name in own):
                raise UsageError(
                    f"The MCP server '{server}' of the arm '{arm.name}' adds no tool. "
                    f"Check `disabled_tools`.{self._advice(arm, '')}"
                )
        proven = self._proven_entries(arm)
        unproven = [(key, path, without) for key, path, without in _leaving_one_out(arm) if path not in proven]
        self._launch([without for *_, without in unproven])
        for key, path, without in unproven:
            if _content(self.request(without)) == _content(self.request(arm)):
                hint = (
                    " If it only has hooks or commands, set hooks_only = true."
                    if key in ("extensions", "plugins")
                    else ""
                )
                raise UsageError(
                    f"In the arm '{arm.name}', {key} = \"{path}\" adds nothing to what the model is given, so the "
                    f"run would compare the agent with itself. Check that it is built and well-formed.{hint}"
                )

    def _names(self, arm: Arm) -> set[str]:
        servers = servers_of(arm)
        tools = self.request(arm).tools
        return {plain(name) for tool in tools for name in (tool.name, authors_name(tool.name, servers))}

    def _launch(self, arms: list[Arm]) -> None:
        variants = {identity: arm for arm in arms if (identity := _launch_identity(arm)) not in self._seen}
        if variants:
            with guarded_scratch() as scratch:
                anyio.run(self._launch_all, variants, scratch)

    async def _launch_all(self, variants: dict[str, Arm], scratch: Path) -> None:
        slots = anyio.Semaphore(min(self._settings.concurrency or 2, 4))

        async def launch(identity: str, arm: Arm) -> None:
            version = self._versions[arm.cli]
            # With the network that its trials will have, as a server may need it to start.
            sandbox = self._sandbox.with_network(arm.needs_network)
            spec = TrialSpec(
                arm=with_scripted_model(arm),
                agent_version=version,
                task=_TASK,
                attempt=1,
                settings=self._settings,
                sandbox=sandbox,
            )
            trial = Trial(spec, TrialFiles(scratch, f"{identity}.jsonl", identity))
            async with slots:
                result = await trial.run(scratch)
            has_finished = result.passed or rules_for(result.failure).wrong_work
            if trial.player and trial.player.first_request and has_finished:
                self._seen[identity] = _comparable(trial.player.first_request, scratch, arm)
            else:
                cause = result.detail if result.failure else "The agent never asked the model."
                self._seen[identity] = f"{cause.rstrip('.')}."

        async with anyio.create_task_group() as launches:
            for identity, arm in variants.items():
                launches.start_soon(launch, identity, arm)


def with_scripted_model(arm: Arm) -> Arm:
    """The arm with the scripted model under its real model's id, by which agents choose their tools and prompts."""
    return replace(arm, model=f"{SCRIPTED}/{split_model(arm.model)[1]}", provider=Provider(), script=None, price=None)


def _launch_identity(arm: Arm) -> str:
    """Equal for arms that one launch serves, such as all that load nothing, set no variable and have the same tools."""
    sets_variables = arm.config.env or arm.config.pass_env
    return with_scripted_model(arm if sets_variables else _configured(arm, arm.config)).identity()


def _alternatives(arm: Arm, name: str, listed: list[str]) -> set[str]:
    """The tool, and those listed with it for the same role: which of them is offered may depend on the model."""
    peers = (tool for role in agent_of(arm).roles if name in role for tool in role if tool in listed)
    return {plain(tool) for tool in (name, *peers)}


def _variants(arm: Arm) -> list[Arm]:
    """The arm, and the reduced versions of it that show what each of its parts adds."""
    with_skills = {skill.entry for skill in skills_of(arm)}  # the first request may prove these by itself
    reduced = (without for _, path, without in _leaving_one_out(arm) if path not in with_skills)
    return [arm, _bare(arm), _without_denials(arm), *reduced]


def _configured(arm: Arm, config: ArmConfig) -> Arm:
    """The arm with another configuration. If that loads nothing, it drops its snapshot and can share a launch."""
    if config.loads_anything:
        return replace(arm, config=config)
    lists = ArmConfig(builtin_tools=config.builtin_tools, disabled_tools=config.disabled_tools)
    return replace(arm, config=lists, snapshot=None)


def _bare(arm: Arm) -> Arm:
    return _configured(arm, replace(arm.config, mcp={}, project=False, **{key: [] for key in PATH_KEYS}))


def _without_denials(arm: Arm) -> Arm:
    return replace(arm, config=replace(arm.config, disabled_tools=[]))


def _leaving_one_out(arm: Arm) -> Iterator[tuple[str, str, Arm]]:
    for key in ("skills", "instructions") if arm.config.hooks_only else PATH_KEYS:
        paths = getattr(arm.config, key)
        for path in paths:
            if not path.endswith(".py"):  # a Python file without tools does not load at all
                yield key, path, _configured(arm, replace(arm.config, **{key: [p for p in paths if p != path]}))


def _comparable(request: Request, scratch: Path, arm: Arm) -> Request:
    """The request without what differs from one launch to the next: folders, ids and the time."""
    real, short, fixed = (
        re.sub(r"\\?[^A-Za-z0-9\\]", ".", re.escape(str(each)))
        for each in (scratch, short_path(scratch / "_").parent, FIXED_TRIAL)
    )
    trial_folder = re.compile(f"({real}|{short}).[a-z0-9_-]{{8}}|{fixed}")

    def steady(text: str) -> str:
        text = agent_of(arm).comparable_prompt(trial_folder.sub("{trial}", text))
        for root in filter(None, (arm.root, arm.seen_at(FIXED_SNAPSHOT).root)):
            text = text.replace(str(root), "{arm}")
        return text

    tools = [replace(tool, description=steady(tool.description)) for tool in request.tools]
    return replace(request, system=steady(request.system), user=steady(request.user), tools=tools)


def _content(request: Request) -> object:
    return request.system.split(), request.user.split(), sorted(request.tools, key=lambda tool: tool.name)
