"""Where trials run. The executor decides what to try and when; a backend, this machine or a cluster, tries it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from armrunner.planning.plan import Plan
from armrunner.sandbox.sandbox import Sandbox
from armrunner.scripted.replay import RecordedTrial
from armrunner.store.record import RunRecord
from armrunner.store.result import Key, Result
from armrunner.store.schedule import Block
from armrunner.tasks.preparation import UNPREPARED, Prepared
from armrunner.tasks.task import Task
from armrunner.trial.spec import TrialSpec

RecordResult = Callable[[Result], object]


class BackendError(Exception):
    """The backend can run no more trials. The message names the cause and the fix."""


class Try(NamedTuple):
    """The result of one try, and whether another may follow."""

    result: Result
    retryable: bool = True
    """False where another try would end the same way."""
    lost: bool = False
    """The try's machine went away, which uses up none of `--retries`."""


class Slot(Protocol):
    """Runs trials one after another."""

    async def run(self, key: Key, record_result: RecordResult) -> Try:
        """Run one try. If this is cancelled or raises BackendError, it first records what the try may have cost."""

    async def judge(self, waiting: Result, record_result: RecordResult) -> Try:
        """Finish a try that awaits its judge, without the agent. If this is cancelled, it records what was spent."""


class Backend(Protocol):
    """A place that runs trials."""

    @property
    def slots(self) -> int:
        """How many trials may run at once."""

    def opened(self) -> AbstractAsyncContextManager[object]: ...

    def split(self, block: Block) -> list[list[Key]]:
        """The block's trials in groups, one for each slot."""

    def slot(self, keys: list[Key]) -> AbstractAsyncContextManager[Slot]:
        """A slot for these trials. Entering it waits until the first could start."""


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
