"""Planning a new run. Everything that can be refused is refused here, before any trial."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from armrunner import __version__
from armrunner.cache import Announce
from armrunner.models import SCRIPTED
from armrunner.run.checks import check_script, check_settings
from armrunner.run.choice import DISAGREEMENTS, choose_tasks, default_sample, load_tasks
from armrunner.run.lineup import Lineup, line_up
from armrunner.run.local_context import check_local_contexts
from armrunner.run.replaying import Source
from armrunner.run.reuse import Reusable, find_reusable, is_extension
from armrunner.run.walls import sandbox_for, sandbox_for_trials
from armrunner.sandbox.bubblewrap import Sandbox
from armrunner.settings.flags import Flags, check_trial_count, configured_settings, with_flags
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.runs import find_run
from armrunner.tasks.task import Task
from armrunner.trial.result import Key


@dataclass(frozen=True)
class Plan:
    project: Project
    record: RunRecord
    tasks: dict[str, Task]
    folder: RunFolder | None
    """None for a new run without `--out`."""
    sandbox: Sandbox
    replay: Source | None = None
    resumed: bool = False
    done: set[Key] = field(default_factory=set)
    rerun: frozenset[str] = frozenset()
    """The fails to run again: by their kind, or singly by their trace."""
    reusable: list[Reusable] = field(default_factory=list)
    is_step: bool = False
    """Part of a search: it is not listed among the project's runs, and CI is not shown its summary."""


def new_settings(project: Project, flags: Flags) -> Settings:
    settings = with_flags(configured_settings(project), flags)
    return settings if "tasks" in flags else default_sample(settings)


def plan_run(project: Project, flags: Flags, announce: Announce, *, smoke: bool = False) -> Plan:
    settings = new_settings(project, flags)
    if smoke:
        gates = settings.fail_on if "fail_on" in flags else []
        settings = replace(settings, repeat=1, fail_on=gates, early_stop=False, reuse=None, shard=None)
    folder = RunFolder(Path(settings.out)) if settings.out else None
    if folder:
        folder.check_unused()
    earlier = find_run(settings.reuse, project) if settings.reuse else None
    if replay := Source.of(settings, project):
        settings = replay.settings(settings, flags)
    offers = choose_tasks(settings, project)
    check_trial_count(settings, len(offers))
    choice = load_tasks(offers, project, smallest_only=smoke)
    rerun_of_disagreements = any(selector.startswith(DISAGREEMENTS) for selector in settings.tasks)
    check_settings(settings, diagnostic=smoke or rerun_of_disagreements)
    sandbox, no_sandbox = sandbox_for_trials(settings, project, choice.tasks)
    lineup = line_up(replace(settings, model=replay.model) if replay else settings, project, sandbox, announce)
    notes = [*lineup.notes, *([replay.note(settings.repeat)] if replay else [])]
    for arm in [] if replay else lineup.arms:
        check_script(arm, choice.tasks.values())
    if rerun_of_disagreements:
        notes.append("These tasks were picked for an earlier disagreement: a diagnostic, which supports no verdict.")
    record = RunRecord(
        armrunner_version=__version__,
        created_at=datetime.now(UTC).isoformat(timespec="seconds"),
        project=str(project.root),
        settings=replace(settings, reuse=str(earlier.path) if earlier else None),
        agent_versions=lineup.agent_versions,
        arms=lineup.arms,
        preflight=lineup.loadouts,
        suites=choice.suites,
        tasks=choice.infos,
        no_sandbox=no_sandbox,
        notes=notes,
        smoke=smoke,
        diagnostic=smoke or rerun_of_disagreements,
    )
    record = replace(record, notes=[*notes, *check_local_contexts(record, choice.tasks.values())])
    reusable = find_reusable(record, earlier, announce) if earlier else []
    record = replace(record, extended=is_extension(record, reusable))
    done = {each.key for each in reusable}
    return Plan(project, record, choice.tasks, folder, sandbox, replay, done=done, reusable=reusable)


def check_arms(project: Project, flags: Flags, announce: Announce) -> Lineup:
    """The preflight alone."""
    settings = with_flags(configured_settings(project), flags)
    replay = Source.of(settings, project)
    settings = replace(
        settings,
        model=replay.model if replay else settings.model or SCRIPTED,
        fail_on=[],
        early_stop=False,
        budget=None,
    )
    check_settings(settings, diagnostic=False)
    return line_up(settings, project, sandbox_for(settings, project)[0], announce, for_trials=False)
