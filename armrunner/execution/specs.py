"""From a run's record to all that one of its trials depends on."""

from armrunner.planning.plan import Plan
from armrunner.sandbox.sandbox import Sandbox
from armrunner.scripted.replay import RecordedTrial
from armrunner.store.record import RunRecord
from armrunner.store.result import Key
from armrunner.tasks.preparation import UNPREPARED, Prepared
from armrunner.tasks.task import Task
from armrunner.trial.spec import TrialSpec


def spec_of(plan: Plan, key: Key, prepared: Prepared = UNPREPARED) -> TrialSpec:
    _, task, attempt = key
    to_replay = plan.replay.recorded_trial(task, attempt) if plan.replay else None
    return trial_spec(plan.record, key, plan.tasks[task], plan.sandbox, to_replay, prepared)


def trial_spec(
    record: RunRecord, key: Key, task: Task, sandbox: Sandbox, to_replay: RecordedTrial | None, prepared: Prepared
) -> TrialSpec:
    start, check_folder = prepared
    name, _, attempt = key
    arm = record.arm(name)
    return TrialSpec(
        arm=arm,
        agent_version=record.agent_versions[arm.cli],
        task=task,
        attempt=attempt,
        settings=record.settings_of(key[1:]),
        sandbox=sandbox.for_start(start).with_network(arm.needs_network),
        judge=record.judge,
        to_replay=to_replay,
        start=str(start) if start else None,
        declared_without=record.declared_without.get(name, []),
        lost_skills=record.lost_skills.get(name, []),
        uncounted=record.uncounted.get(name, []),
        check_folder=str(check_folder) if check_folder else None,
    )
