"""From the arms' names to arms that are frozen, and shown to load."""

from dataclasses import dataclass
from itertools import cycle
from pathlib import Path

from msgspec.structs import replace

from armrunner import bundled
from armrunner.agents.protocol import Agent
from armrunner.agents.registry import ADAPTERS, agent_of
from armrunner.analysis.loadouts import Differences, ModelInput, differences_from, loadout_of
from armrunner.analysis.results import baseline_of
from armrunner.arms.arm import Arm
from armrunner.arms.freeze import check_frozen, freeze, unfrozen_arm
from armrunner.arms.names import Declaration, declare
from armrunner.arms.skills import skill_bodies, skill_names
from armrunner.arms.snapshots import Snapshots
from armrunner.errors import Announce, UsageError, suggest
from armrunner.gateway.messages import Request
from armrunner.planning.namesakes import with_namesakes
from armrunner.planning.notes import idle_arm_notes
from armrunner.planning.preflight import Preflight, with_scripted_model
from armrunner.planning.validation import check_agent, check_model
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.models import name_on
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.record import Loadout
from armrunner.tasks.catalog import task_files_in

_DEFAULT_TOOLS = "@default"


@dataclass(frozen=True)
class PreparedArms:
    """The frozen arms, and what the preflight learnt about them."""

    arms: list[Arm]
    baselines: dict[str, str]
    """By arm, the baseline on its model."""
    agent_versions: dict[str, str]
    requests: dict[str, Request]
    """The first request that each arm's model would be sent."""
    loadouts: dict[str, Loadout]
    differences: dict[str, Differences]
    """How each arm's request differs from the baseline's."""
    notes: list[str]


def snapshots_for(project: Project, settings: Settings, announce: Announce) -> Snapshots:
    dumps = [Path(path) for path in (*settings.tasks, settings.bench_dir) if path and Path(path).is_absolute()]
    lists = [file for path in (*dumps, project.root / "tasks") for file in task_files_in(path)]
    return Snapshots(project, announce, task_paths=[*filter(Path.is_file, dumps), *lists, bundled.ROOT / "tasks"])


def prepare_arms(
    settings: Settings, project: Project, sandbox: Sandbox, announce: Announce, *, for_trials: bool = True
) -> PreparedArms:
    """Check, freeze and launch each arm.

    Quick refusals come before slow set-ups. Unless it is `for_trials`, no key and no script is needed.
    """
    snapshots = snapshots_for(project, settings, announce)
    declared = [declare(name, project, [*ADAPTERS, *project.config.agents]) for name in settings.arms]
    for declaration in declared:
        snapshots.check(declaration.source)
    outlines = unfrozen_arms(declared, settings, project, with_script=for_trials and not settings.replay_arm)
    agents = {arm.cli: agent_of(arm, project.config.agents) for arm in outlines}
    outlines = [_with_roles_resolved(arm, agents[arm.cli]) for arm in outlines]
    for arm in outlines if for_trials else []:
        check_model(arm, settings)
    versions = {name: agent.version() for name, agent in agents.items()}
    arms = [freeze(arm, each.source, snapshots) for arm, each in zip(outlines, cycle(declared))]
    for arm in arms:
        check_frozen(arm, project.checkout)
        check_agent(arm if for_trials else with_scripted_model(arm), versions[arm.cli], settings)
    arms = [replace(arm, bundled_servers=agents[arm.cli].bundled_servers(arm)) for arm in arms]
    notes = [*dict.fromkeys(snapshots.warnings), *idle_arm_notes(arms)]

    if launched := dict.fromkeys(arm.agent for arm in arms if not arm.command):
        announce(f"Starting {' and '.join(launched)} with each arm, to check that it loads. This costs nothing.")
    preflight = Preflight(arms, versions, settings, sandbox)
    notes += [note for arm in preflight.arms for note in preflight.verify(arm)]
    arms = with_namesakes(arms, preflight)
    baselines = _baselines(arms, settings)
    requests = {arm.name: preflight.request(arm) for arm in preflight.arms}
    given = {arm.name: ModelInput(requests[arm.name], skill_bodies(arm)) for arm in preflight.arms}
    others = [name for name in given if name != baselines[name] and baselines[name] in given]
    differences = {name: differences_from(given[baselines[name]], given[name]) for name in others}
    loadouts = {
        arm.name: replace(
            loadout_of(requests[arm.name], preflight.own_tools(arm), differences.get(arm.name, {})),
            skills=dict.fromkeys(preflight.listed_skills(arm), "") | skill_names(arm),
        )
        for arm in arms
        if arm.name in requests
    }
    return PreparedArms(arms, baselines, versions, requests, loadouts, differences, notes)


def unfrozen_arms(declared: list[Declaration], settings: Settings, project: Project, *, with_script: bool) -> list[Arm]:
    """Each arm; or with a list of models, each on the first model, then each on the second, and so on."""
    if len(settings.models) < 2:
        return [unfrozen_arm(each, settings, project, with_script=with_script) for each in declared]
    if own := next((each for each in declared if each.model), None):
        raise UsageError(
            f"The arm '{own.name}' has a model of its own, {own.model}, so it cannot run on each of a list. "
            "Take `model` out of its file, or give one --model."
        )
    return [
        replace(
            unfrozen_arm(each, replace(settings, model=model), project, with_script=with_script),
            name=name_on(model, each.name),
        )
        for model in settings.models
        for each in declared
    ]


def _baselines(arms: list[Arm], settings: Settings) -> dict[str, str]:
    if len(settings.models) < 2:
        return dict.fromkeys((arm.name for arm in arms), baseline_of(arms, settings.baseline))
    return {
        arm.name: baseline_of(
            [each for each in arms if each.model == arm.model],
            settings.baseline and name_on(arm.model, settings.baseline),
        )
        for arm in arms
    }


def _with_roles_resolved(arm: Arm, agent: Agent) -> Arm:
    """The arm with `@read` and the like replaced by this agent's tools."""
    roles = agent.roles.by_name()

    def resolved(names: list[str]) -> list[str]:
        if unknown := next((name for name in names if name.startswith("@") and name not in roles), None):
            raise UsageError(f"The arm '{arm.name}' names the unknown role '{unknown}'. {suggest(unknown, roles)}")
        return list(dict.fromkeys(tool for name in names for tool in roles.get(name, [name])))

    allowed = arm.config.builtin_tools
    config = replace(
        arm.config,
        builtin_tools=None if allowed is None or allowed == [_DEFAULT_TOOLS] else resolved(allowed),
        disabled_tools=resolved(arm.config.disabled_tools),
    )
    return replace(arm, config=config)
