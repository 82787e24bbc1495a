"""Running trials on this machine."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import anyio
from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.arms.copies import SnapshotCopies
from armrunner.arms.tampering import tampering_note
from armrunner.errors import Announce
from armrunner.execution.backend import RecordResult, Slot, Try
from armrunner.execution.interrupted import may_have_cost
from armrunner.execution.specs import spec_of
from armrunner.grading.reference import ReferenceCheck
from armrunner.planning.plan import LOCAL_CONCURRENCY, Plan, concurrency_of
from armrunner.processes.setup_command import SetupError
from armrunner.processes.watchdog import guarded_scratch
from armrunner.store.folder import RunFolder
from armrunner.store.judging import JudgeFiles, answers_in
from armrunner.store.responses import ResponseStore
from armrunner.store.result import BlockKey, Key, Result
from armrunner.store.schedule import Block
from armrunner.tasks.preparation import Prepared, prepare_task
from armrunner.trial.coupling import Coupling
from armrunner.trial.judge import Judge
from armrunner.trial.judge_call import make_judge
from armrunner.trial.judged_result import judge_again
from armrunner.trial.shared_path import SharedPath, shared_path, takes_turns
from armrunner.trial.trial import Trial


class LocalBackend:
    """Gives each trial a slot of its own, so the arms of a block run side by side where slots allow.

    Arms that must take turns at one path share a slot.
    """

    _scratch: Path
    _copies: SnapshotCopies
    _judge: Judge | None = None

    def __init__(
        self, plan: Plan, folder: RunFolder, run_results: RunResults, pending: list[Block], announce: Announce
    ) -> None:
        self._plan = plan
        self._folder = folder
        self._run_results = run_results
        self._announce = announce
        self._references: dict[str, ReferenceCheck] = {}
        self._shared_paths: dict[BlockKey, SharedPath | None] = {}
        self._store = ResponseStore(folder, plan.record, plan.rerun)
        self._couplings: WeakValueDictionary[BlockKey, Coupling] = WeakValueDictionary()
        self._prepared = _prepare_tasks(plan, pending, announce)
        self.slots = concurrency_of(plan.record) or LOCAL_CONCURRENCY

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        with guarded_scratch() as self._scratch:
            if setup := self._plan.record.judge:
                self._judge = make_judge(setup, self._plan.record.settings, self._plan.sandbox, self._scratch)
            self._copies = SnapshotCopies(self._scratch)
            yield
            for arm in self._plan.record.arms:
                if arm.snapshot and self._copies.were_written_to(arm.snapshot):
                    self._note(tampering_note(arm.name))

    def split(self, block: Block) -> list[list[Key]]:
        return [block.trials] if takes_turns(self._plan.record, self._plan.sandbox) else [[key] for key in block.trials]

    @asynccontextmanager
    async def slot(self, keys: list[Key]) -> AsyncIterator[Slot]:
        with shared_path(self._plan.record, self._plan.sandbox, self._scratch, self._copies) as shared:
            self._shared_paths[keys[0][1:]] = shared
            yield self

    async def run(self, key: Key, record_result: RecordResult) -> Try:
        prepared = self._prepared[key[1]]
        if isinstance(prepared, SetupError):
            trial = Trial(spec_of(self._plan, key), self._folder.next_try(key))
            return Try(trial.never_started(str(prepared)), retryable=False)
        spec = spec_of(self._plan, key, prepared)
        coupling = await self._coupling_for(key, prepared)
        trial = Trial(spec, self._folder.next_try(key), self._judge_of(key), coupling.responses)
        if key[1] not in self._references:
            self._references[key[1]] = ReferenceCheck(
                spec.task, prepared, self._scratch, self._plan.sandbox, self._warn
            )
        reference = self._references[key[1]]
        try:
            result = await trial.run(self._scratch, reference, self._shared_paths[key[1:]])
            return Try(result, retryable=not reference.is_broken)
        except anyio.get_cancelled_exc_class():
            if may_have_cost(interrupted := trial.interrupted(), self._plan.record):
                record_result(interrupted)
            raise

    async def judge(self, waiting: Result, record_result: RecordResult) -> Try:
        judge, files = self._judge_of(waiting.key), JudgeFiles.of(self._folder.path, waiting.trace)
        assert judge
        return Try(await judge_again(waiting, judge, files, self._plan.record.settings, record_result))

    async def _coupling_for(self, key: Key, prepared: Prepared) -> Coupling:
        """The block's, which lasts while one of its trials runs. A later one finds the responses on disk."""
        block = key[1:]
        fresh = Coupling(self._plan.record, lambda arm: spec_of(self._plan, (arm, *block), prepared), self._scratch)
        coupling = self._couplings.setdefault(block, fresh)
        await coupling.prepare(key[0], self._store.of(block), self._shared_paths[block])
        return coupling

    def _judge_of(self, key: Key) -> Judge | None:
        """The judge, told what has been answered in the trial's block."""
        if self._judge:
            self._judge.remember(key[1:], answers_in(key[1:], self._folder, self._plan.record))
        return self._judge

    def _warn(self, warning: str) -> None:
        self._announce(f"Warning: {warning}")
        self._note(warning)

    def _note(self, note: str) -> None:
        record = self._run_results.record
        self._run_results.record = replace(record, notes=list(dict.fromkeys([*record.notes, note])))


def _prepare_tasks(plan: Plan, pending: list[Block], announce: Announce) -> dict[str, Prepared | SetupError]:
    prepared: dict[str, Prepared | SetupError] = {}
    for name in dict.fromkeys(block.task for block in pending):
        try:
            prepared[name] = prepare_task(plan.tasks[name], plan.project.snapshots, announce)
        except SetupError as error:
            prepared[name] = error
    return prepared
