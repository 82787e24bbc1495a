"""Planning a new run. Everything that can be refused is refused here, before any trial."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from armrunner.errors import Announce
from armrunner.planning.arms import PreparedArms, prepare_arms
from armrunner.planning.context_size import check_local_contexts
from armrunner.planning.expectations import with_expectations_checked
from armrunner.planning.judge import judge_for
from armrunner.planning.notes import readable_fix_notes, unknown_command_notes, unrelated_suite_notes
from armrunner.planning.recording import recording_notes, with_recording_found
from armrunner.planning.replay import ReplaySource
from armrunner.planning.reuse import Reusable, find_reusable, is_extension
from armrunner.planning.sandbox import check_networks, sandbox_for, sandbox_for_trials
from armrunner.planning.tasks import DISAGREEMENTS, choose_tasks, default_sample, load_tasks
from armrunner.planning.validation import check_script, check_settings
from armrunner.providers.names import SCRIPTED, is_local
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.flags import Flags, check_trial_count, configured_settings, with_flags
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.result import Key
from armrunner.store.runs import find_run
from armrunner.tasks.task import Task
from armrunner.version import __version__

LOCAL_CONCURRENCY = 2


@dataclass(frozen=True)
class Plan:
    """Everything that is needed to execute a run, new or resumed."""

    project: Project
    record: RunRecord
    tasks: dict[str, Task]
    folder: RunFolder | None
    """None for a new run without `--out`."""
    sandbox: Sandbox
    replay: ReplaySource | None = None
    resumed: bool = False
    done: set[Key] = field(default_factory=set)
    unjudged: set[Key] = field(default_factory=set)
    """The trials that lack only their judge's rulings."""
    rerun: frozenset[str] = frozenset()
    """The fails to run again: by their kind, or singly by their trace."""
    reusable: list[Reusable] = field(default_factory=list)
    is_step: bool = False
    """The run is a step of a bisection: it is not listed among the project's runs, and CI is not shown its summary."""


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
    if replay := ReplaySource.of(settings, project):
        settings = replay.settings(settings, flags)
    settings = with_recording_found(settings, project)
    task_refs = choose_tasks(settings, project)
    check_trial_count(settings, len(task_refs))
    selected = load_tasks(task_refs, project, smallest_only=smoke)
    rerun_of_disagreements = any(selector.startswith(DISAGREEMENTS) for selector in settings.tasks)
    check_settings(settings, diagnostic=smoke or rerun_of_disagreements)
    sandbox, no_sandbox = sandbox_for_trials(settings, project, selected.tasks)
    judge = judge_for(selected.tasks.values(), settings, project, sandbox)
    prepared = prepare_arms(replace(settings, model=replay.model) if replay else settings, project, sandbox, announce)
    notes = [*prepared.notes, *([replay.note(settings.repeat)] if replay else [])]
    for arm in [] if replay else prepared.arms:
        check_script(arm, selected.tasks.values())
    check_networks(prepared.arms, settings, sandbox)
    notes += unknown_command_notes(prepared.arms, selected.tasks.values())
    notes += readable_fix_notes(prepared.arms, selected.tasks.values(), project.checkout)
    if "tasks" not in flags and settings.tasks == Settings().tasks and not smoke:
        notes += unrelated_suite_notes(prepared.arms, prepared.loadouts)
    if rerun_of_disagreements:
        notes.append("These tasks were picked for an earlier disagreement: a diagnostic, which supports no verdict.")
    record = RunRecord(
        armrunner_version=__version__,
        created_at=datetime.now(UTC).isoformat(timespec="seconds"),
        project=str(project.root),
        settings=replace(settings, reuse=str(earlier.path) if earlier else None),
        agent_versions=prepared.agent_versions,
        arms=prepared.arms,
        preflight=prepared.loadouts,
        judge=judge,
        suites=selected.suites,
        tasks=selected.infos,
        no_sandbox=no_sandbox,
        notes=notes,
        smoke=smoke,
        diagnostic=smoke or rerun_of_disagreements,
    )
    record = with_expectations_checked(record, selected.tasks.values())
    record = replace(record, notes=[*notes, *check_local_contexts(record, selected.tasks.values())])
    record = replace(record, notes=[*record.notes, *recording_notes(record, project)])
    reusable = find_reusable(record, earlier, announce) if earlier else []
    record = replace(record, extended=is_extension(record, reusable))
    done = {each.key for each in reusable}
    return Plan(project, record, selected.tasks, folder, sandbox, replay, done=done, reusable=reusable)


def check_arms(project: Project, flags: Flags, announce: Announce) -> PreparedArms:
    """Prepare the arms and run their preflight, without planning any trial."""
    settings = with_flags(configured_settings(project), flags)
    replay = ReplaySource.of(settings, project)
    settings = replace(
        settings,
        model=replay.model if replay else settings.model or SCRIPTED,
        fail_on=[],
        early_stop=False,
        budget=None,
    )
    check_settings(settings, diagnostic=False)
    return prepare_arms(settings, project, sandbox_for(settings, project)[0], announce, for_trials=False)


def concurrency_of(record: RunRecord) -> int | None:
    """How many trials run at once. None where that follows the size of a cluster."""
    if record.settings.concurrency:
        return record.settings.concurrency
    # A local model answers one request at a time, and the others' wait would count toward their timeouts.
    if any(is_local(arm.model) for arm in record.arms):
        return 1
    return None if record.settings.cluster else LOCAL_CONCURRENCY
