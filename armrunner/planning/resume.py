"""Planning the rest of an earlier run. What would make its trials incomparable is refused by name."""

from collections.abc import Container
from pathlib import Path

from msgspec.structs import replace

from armrunner.agents.registry import agent_of
from armrunner.analysis.early_stop import settled_without
from armrunner.analysis.results import RunResults
from armrunner.arms.arm import Arm
from armrunner.arms.credentials import with_credentials
from armrunner.arms.names import declare
from armrunner.arms.snapshots import Snapshots
from armrunner.errors import Announce, UsageError, suggest
from armrunner.planning.arms import snapshots_for
from armrunner.planning.block_conditions import (
    is_unaffected_by_limits,
    with_kept_limits,
    with_uneven,
    with_unrecorded_limits,
)
from armrunner.planning.context_size import check_local_contexts
from armrunner.planning.expectations import with_expectations_checked
from armrunner.planning.judge import judge_for
from armrunner.planning.plan import Plan, concurrency_of
from armrunner.planning.replay import ReplaySource
from armrunner.planning.sandbox import check_networks, sandbox_for_trials
from armrunner.planning.tasks import DISAGREEMENTS, choose_tasks, load_tasks, tasks_as_they_are_now
from armrunner.planning.validation import check_agent, check_model, check_settings
from armrunner.providers.names import REPLAY, aliases_for
from armrunner.report.formatting import plural
from armrunner.settings.flags import Flags, check_trial_count, configured_settings, flag_name, with_flags
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.failures import FAILS
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.result import Key, Result
from armrunner.store.runs import all_runs, find_run
from armrunner.store.trial_limits import TrialLimits
from armrunner.tasks.task import Task

_FIXED = (
    "arms",
    "agent",
    "model",
    "thinking",
    "provider_extension",
    "oracle_recoveries",
    "seed",
    "reuse",
    "replay_arm",
    "shard",
    "scope",
    "gateway",
    "couple",
    "recording",
    "judge",
    "judge_agent",
    "judge_thinking",
)
_NEW_RUN = "Start a new run for that."


def plan_resume(project: Project, flags: Flags, rerun: list[str], announce: Announce) -> Plan:
    for kind in rerun:
        if kind not in FAILS:
            raise UsageError(f"--rerun {kind}: that is no kind of fail. {suggest(kind, FAILS)}")
    folder = _run_to_resume(flags.get("out") or configured_settings(project).out, project)
    with folder.owned():
        before, frozen, lines = folder.read_record(), folder.read_tasks(), folder.read_results()
    if Path(before.project).is_dir():
        project = Project.find(Path(before.project))
    before = with_added_aliases(before, project)
    before = with_unrecorded_limits(RunResults(before, lines), frozen)
    settings = _resumed_settings(before.settings, flags, project)
    record, tasks = _with_added_tasks(replace(before, settings=settings), before, frozen, flags, project, folder)
    if record.shard and (record.tasks, settings.repeat) != (before.tasks, before.settings.repeat):
        raise UsageError("More tasks or repeats would move the shards' borders. Merge them, and add to that run.")
    check_trial_count(settings, len(record.tasks))
    check_settings(settings, diagnostic=record.diagnostic)
    _check_agent_versions(record)
    snapshots = snapshots_for(project, before.settings, announce)
    arms = [_restored(arm, record.declared_name(arm.name), snapshots, project, announce) for arm in record.arms]
    for arm in arms:
        check_model(arm, settings)
        check_agent(arm, record.agent_versions[arm.cli], settings)
    if record.tasks != before.tasks:
        record = with_expectations_checked(record, tasks.values())
    earlier = RunResults(before, lines)
    record, again = _with_reruns(record, earlier, rerun)
    done = {key for key, result in earlier.latest.items() if is_final(result, again)}
    asks_anew = RunResults(record, []).question != earlier.question
    extended = bool(lines) and (asks_anew or _grows(record, before) or _favours_an_arm(earlier, rerun))
    sandbox, no_sandbox = sandbox_for_trials(settings, project, tasks, folder.path)
    check_networks(arms, settings, sandbox)
    if settings.recording:
        find_run(settings.recording, project)
    record = replace(
        _with_changed_machine(record, earlier, no_sandbox),
        arms=arms,
        judge=judge_for(tasks.values(), settings, project, sandbox, before.judge),
        extended=before.extended or extended,
        no_sandbox=before.no_sandbox or no_sandbox,
        settled_without=[] if asks_anew else settled_without(earlier) or before.settled_without,
    )
    _announce_kept_limits(record, done, announce)
    _announce_consequences(record, before, announce)
    if record.pending_blocks(done):
        notes = check_local_contexts(record, tasks.values())
        record = replace(record, notes=list(dict.fromkeys([*record.notes, *notes])))
    if replay := ReplaySource.of(settings, project):
        replay.settings(settings, {"repeat": settings.repeat})
    unjudged = {key for key, result in earlier.latest.items() if result.awaits_judge}
    return Plan(
        project, record, tasks, folder, sandbox, replay, resumed=True, done=done, unjudged=unjudged, rerun=again
    )


def _with_reruns(record: RunRecord, earlier: RunResults, kinds: list[str]) -> tuple[RunRecord, frozenset[str]]:
    """The record, and the kinds and traces of the fails to run again.

    A block with such a fail takes the new limits, so whatever in it they could change is run again too.
    """
    again = {*kinds, *record.crashed_alike}
    scored = [result for result in earlier.latest.values() if result.is_scored]
    blocks = {result.block for result in scored if not is_final(result, again)}
    now = TrialLimits.of(record.settings)
    again |= {
        result.trace
        for result in scored
        if (block := result.block) in blocks
        and not is_unaffected_by_limits(result, earlier.record.limits_of(block), now)
    }
    return with_kept_limits(record, earlier, blocks), frozenset(again)


def _with_changed_machine(record: RunRecord, earlier: RunResults, no_sandbox: str | None) -> RunRecord:
    """The record with half-done blocks marked as uneven, if the sandbox or the load has changed.

    Neither can be kept for single blocks.
    """
    before = earlier.record
    scored = {key for key, result in earlier.latest.items() if result.is_scored}
    begun = {key[1:] for key in scored if not earlier.latest[key].reused_from}
    half_done = {block for block in begun if any((arm, *block) not in scored for arm in earlier.arms)}
    if (concurrency_of(before), before.settings.cluster) != (concurrency_of(record), record.settings.cluster):
        record = replace(record, uneven_load=sorted({*record.uneven_load, *half_done}))
    switched = (before.settings.sandbox == "off") != (record.settings.sandbox == "off")
    # Only its nodes know whether a cluster has a sandbox.
    if switched or (not record.settings.cluster and bool(before.no_sandbox) != bool(no_sandbox)):
        record = with_uneven(record, half_done)
    return record


def _grows(record: RunRecord, before: RunRecord) -> bool:
    """Whether the resume adds trials, or money after the budget ran out."""
    # Paying for more after seeing a budget's verdict is peeking, unless the early stop allows for it.
    ran_out = before.stop is not None and before.stop.reason == "budget" and not record.settings.early_stop
    return record.planned_trials > before.planned_trials or (ran_out and _budgets(record) != _budgets(before))


def _favours_an_arm(earlier: RunResults, kinds: list[str]) -> bool:
    """Whether `--rerun` gives some fail a second chance.

    The crashes that stopped a run do not count, as they are run again in every arm alike.
    """
    alike = set(earlier.record.crashed_alike)
    return any(result.failure in kinds and result.trace not in alike for result in earlier.latest.values())


def _announce_consequences(record: RunRecord, before: RunRecord, announce: Announce) -> None:
    """Say before any money is spent what the summary would only say afterwards."""
    planned = RunResults(record, [])
    if record.extended and not before.extended and planned.gives_verdict and planned.candidates:
        announce(
            "Warning: this changes the run after its results could be seen, so its p-value will be void. "
            "For a verdict that you can rely on, start a new run."
        )
    if before.stop and before.stop.needs_more_money and _budgets(record) == _budgets(before):
        announce("Warning: this run's budget ran out, and it has been given no more. Add a larger --budget.")


def _budgets(record: RunRecord) -> tuple[float | None, float | None]:
    return record.settings.budget, record.settings.trial_budget


def _announce_kept_limits(record: RunRecord, done: set[Key], announce: Announce) -> None:
    now = TrialLimits.of(record.settings)
    for kept in record.kept_limits:
        if trials := sum((arm.name, *block) not in done for block in kept.blocks for arm in record.arms):
            old = kept.limits.as_flags(kept.limits.differing_from(now))
            announce(
                f"The other arms were scored under {old}, which therefore "
                f"still holds for {plural(trials, 'trial')}. --rerun gives a fail's whole block the new limits."
            )


def _run_to_resume(named: str | None, project: Project) -> RunFolder:
    """The named run, or else the latest that was not a smoke test."""
    proper = (run for run in ([] if named else all_runs(project)) if not run.read_record().smoke)
    return next(proper, None) or find_run(named, project)


def is_final(result: Result, rerun: Container[str]) -> bool:
    """Whether a resume leaves the trial as it is."""
    return result.is_scored and result.failure not in rerun and result.trace not in rerun


def _resumed_settings(recorded: Settings, flags: Flags, project: Project) -> Settings:
    asked = with_flags(recorded, flags)
    if "reuse" in flags:
        asked = replace(asked, reuse=str(find_run(asked.reuse, project).path))
    if "recording" in flags:
        asked = replace(asked, recording=str(find_run(asked.recording, project).path.resolve()))
    if replay := ReplaySource.of(asked, project):
        asked = replace(asked, model=f"{REPLAY}{replay.folder.path}")
    if sorted(asked.models) == sorted(recorded.models):
        asked = replace(asked, model=recorded.model)
    for key in _FIXED:
        was, now = getattr(recorded, key), getattr(asked, key)
        if (sorted(was) != sorted(now)) if key == "arms" else (was != now):
            if key == "couple":
                flag = "--couple" if was else "--no-couple"
                raise UsageError(f"This run was started with {flag}, and must resume with it. {_NEW_RUN}")
            was, now = (",".join(value) if isinstance(value, list) else value for value in (was, now))
            started = f"with {flag_name(key)} {was}" if was not in (None, "") else f"without {flag_name(key)}"
            raise UsageError(f"This run was started {started}, and cannot resume with {now}. {_NEW_RUN}")
    if asked.repeat < recorded.repeat:
        raise UsageError(f"This run has --repeat {recorded.repeat}. Repeats can be added, but not taken away.")
    return replace(asked, arms=recorded.arms, out=recorded.out)


def _with_added_tasks(
    record: RunRecord, before: RunRecord, frozen: dict[str, Task], flags: Flags, project: Project, folder: RunFolder
) -> tuple[RunRecord, dict[str, Task]]:
    adding = flags.keys() & {"tasks", "sample", "all"}
    added = load_tasks(choose_tasks(record.settings, project) if adding else [], project)
    settings = replace(record.settings, tasks=list(dict.fromkeys([*before.settings.tasks, *record.settings.tasks])))
    current = tasks_as_they_are_now(settings, set(frozen), project)
    for info in before.tasks:
        if info.id not in frozen:
            raise UsageError(f"The run folder has lost its copy of the task '{info.id}'. {_NEW_RUN}")
        if any(tasks[info.id].digest() != info.hash for tasks in (current, added.tasks) if info.id in tasks):
            raise UsageError(
                f"The content of the task '{info.id}' has changed since this run began. Restore it, "
                f"`armrunner regrade {folder.argument}` if only its grading changed, or start a new run."
            )
    known, suites = ({info.id for info in before.tasks}, {suite.name: suite for suite in before.suites + added.suites})
    record = replace(
        record,
        settings=settings,
        tasks=before.tasks + [info for info in added.infos if info.id not in known],
        suites=list(suites.values()),
        diagnostic=before.diagnostic or any(selector.startswith(DISAGREEMENTS) for selector in settings.tasks),
    )
    return record, frozen | added.tasks


def _check_agent_versions(record: RunRecord) -> None:
    for name, agent in {arm.cli: agent_of(arm) for arm in record.arms}.items():
        version, recorded = agent.version(), record.agent_versions[name]
        if not agent.can_run_as(recorded):
            raise UsageError(
                f"This run used {name} {recorded}, and the agent version is now {version}. "
                f"Install {recorded} again, or start a new run."
            )


def _restored(arm: Arm, declared_name: str, snapshots: Snapshots, project: Project, announce: Announce) -> Arm:
    # A price is no part of what is compared, and may have been set to let a budget be kept.
    arm = replace(arm, price=arm.price or project.config.prices.get(arm.model))
    arm = replace(arm, config=with_credentials(arm.config, lambda: declare(declared_name, project, []).config))
    if not arm.snapshot:
        return arm
    snapshot = snapshots.restore(arm.snapshot, arm.config.setup)
    if not snapshot:
        raise UsageError(
            f"The snapshot of '{arm.name}' is gone from {project.snapshots}, and its source has changed since. "
            "Bring the files back to what they were, or start a new run."
        )
    if snapshots.has_moved(arm.snapshot):
        announce(f"'{arm.name}' has changed since this run began. The run keeps its frozen version, {arm.version}.")
    return replace(arm, snapshot=replace(arm.snapshot, root=snapshot.root, key=snapshot.key))


def with_added_aliases(record: RunRecord, project: Project) -> RunRecord:
    """The record with the model aliases that the project has gained.

    None is taken away, as trials may have passed by it.
    """

    def extended(arm: Arm) -> Arm:
        recorded = arm.provider.aliases
        added = {
            model_id: list(dict.fromkeys([*recorded.get(model_id, []), *names]))
            for model_id, names in aliases_for(arm.model, project).items()
        }
        return replace(arm, provider=replace(arm.provider, aliases=recorded | added))

    return replace(record, arms=[extended(arm) for arm in record.arms])
