"""Where trials run. The executor decides what to try and when; a site, this machine or a cluster, tries it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from armrunner.models import is_local, is_scripted
from armrunner.run.plan import Plan
from armrunner.sandbox.bubblewrap import Sandbox
from armrunner.schedule import Block
from armrunner.scripted.replay import Recording
from armrunner.store.record import RunRecord
from armrunner.tasks.task import Task
from armrunner.trial.result import Key, Result
from armrunner.trial.spec import TrialSpec

LOCAL_CONCURRENCY = 2
Keep = Callable[[Result], object]


class SiteError(Exception):
    """The site can run no more trials. The message names the cause and the fix."""


class Try(NamedTuple):
    result: Result
    hopeless: bool = False
    """Another try would end the same way."""
    lost: bool = False
    """Its machine went away, which uses up none of `--retries`."""


class Lane(Protocol):
    """Runs trials one after another, and so takes one slot."""

    async def run(self, key: Key, keep: Keep) -> Try:
        """If this is cancelled or raises SiteError, `keep` is first given what the try may have cost."""


class Site(Protocol):
    @property
    def slots(self) -> int:
        """How many lanes may be open at once."""

    def opened(self) -> AbstractAsyncContextManager[object]: ...

    def split(self, block: Block) -> list[list[Key]]:
        """The block's trials, by lane."""

    def lane(self, keys: list[Key]) -> AbstractAsyncContextManager[Lane]:
        """Entering waits until the first trial could start."""


def concurrency_of(record: RunRecord) -> int | None:
    """None where it follows the size of a cluster."""
    if record.settings.concurrency:
        return record.settings.concurrency
    # A local model answers one request at a time, and the others' wait would count toward their timeouts.
    if any(is_local(arm.model) for arm in record.arms):
        return 1
    return None if record.settings.cluster else LOCAL_CONCURRENCY


def spec_of(plan: Plan, key: Key, start: Path | None = None) -> TrialSpec:
    _, task, attempt = key
    recording = plan.replay.recording(task, attempt) if plan.replay else None
    return trial_spec(plan.record, key, plan.tasks[task], plan.sandbox, recording, start)


def trial_spec(
    record: RunRecord, key: Key, task: Task, sandbox: Sandbox, recording: Recording | None, start: Path | None
) -> TrialSpec:
    name, _, attempt = key
    arm = record.arm(name)
    return TrialSpec(
        arm=arm,
        agent_version=record.agent_versions[arm.agent],
        task=task,
        attempt=attempt,
        settings=record.settings_of(key[1:]),
        sandbox=replace(sandbox.for_start(start), offline=is_scripted(arm.model)),
        recording=recording,
        start=str(start) if start else None,
    )
