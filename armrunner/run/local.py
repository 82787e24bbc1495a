"""Running trials on this machine."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path

import anyio
from msgspec.structs import replace

from armrunner.analysis.ledger import Ledger
from armrunner.cache import Announce, SetupError
from armrunner.processes.watchdog import guarded_scratch
from armrunner.run.plan import Plan
from armrunner.run.site import LOCAL_CONCURRENCY, Keep, Lane, Try, concurrency_of, spec_of
from armrunner.run.unfinished import is_worth_a_line
from armrunner.schedule import Block
from armrunner.store.folder import RunFolder
from armrunner.tasks.repository import prepare_start
from armrunner.trial.probe import CheckProbe
from armrunner.trial.result import Key
from armrunner.trial.trial import Trial


class LocalSite:
    """Each trial is a lane of its own, so the arms of a block run side by side where slots allow."""

    _scratch: Path

    def __init__(self, plan: Plan, folder: RunFolder, ledger: Ledger, pending: list[Block], announce: Announce) -> None:
        self._plan = plan
        self._folder = folder
        self._ledger = ledger
        self._announce = announce
        self._probes: dict[str, CheckProbe] = {}
        self._starts = _prepare_starts(plan, pending, announce)
        self.slots = concurrency_of(plan.record) or LOCAL_CONCURRENCY

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        with guarded_scratch() as self._scratch:
            yield

    def split(self, block: Block) -> list[list[Key]]:
        return [[key] for key in block.trials]

    def lane(self, keys: list[Key]) -> AbstractAsyncContextManager[Lane]:
        return nullcontext(self)

    async def run(self, key: Key, keep: Keep) -> Try:
        start = self._starts.get(key[1])
        spec = spec_of(self._plan, key, start if isinstance(start, Path) else None)
        trial = Trial(spec, self._folder.next_try(key))
        if isinstance(start, SetupError):
            return Try(trial.never_started(str(start)), hopeless=True)
        if key[1] not in self._probes:
            self._probes[key[1]] = CheckProbe(spec.task, spec.start, self._scratch, spec.sandbox, self._warn)
        probe = self._probes[key[1]]
        try:
            result = await trial.run(self._scratch, probe)
            return Try(result, hopeless=probe.is_broken)
        except anyio.get_cancelled_exc_class():
            if is_worth_a_line(interrupted := trial.interrupted(), self._plan.record):
                keep(interrupted)
            raise

    def _warn(self, warning: str) -> None:
        self._announce(f"Warning: {warning}")
        record = self._ledger.record
        self._ledger.record = replace(record, notes=list(dict.fromkeys([*record.notes, warning])))


def _prepare_starts(plan: Plan, pending: list[Block], announce: Announce) -> dict[str, Path | SetupError]:
    starts: dict[str, Path | SetupError] = {}
    for task in (plan.tasks[name] for name in dict.fromkeys(block.task for block in pending)):
        if task.repository:
            try:
                starts[task.id] = prepare_start(task, task.repository, plan.project.snapshots, announce)
            except SetupError as error:
                starts[task.id] = error
    return starts
