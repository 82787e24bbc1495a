"""Running trials on a cluster: a block is a Ray task that takes one CPU and runs its arms in turn."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any

import anyio
import ray
from anyio import to_thread
from anyio.abc import TaskGroup
from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.arms.tampering import tampering_note
from armrunner.errors import Announce, UsageError
from armrunner.execution.backend import BackendError, Slot
from armrunner.execution.cluster.connection import last_line
from armrunner.execution.cluster.driver import Driver
from armrunner.execution.cluster.futures import CLUSTER_FAULTS, value_of
from armrunner.execution.cluster.messages import DRIVER, Arrived, Failed, Finished, Leave, WorkerMessage, decode, encode
from armrunner.execution.cluster.slot import SECONDS_TO_STOP, ClusterSlot, cluster_gone
from armrunner.planning.plan import Plan, concurrency_of
from armrunner.planning.sandbox import no_sandbox_note
from armrunner.report.formatting import plural
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.responses import ResponseStore
from armrunner.store.result import Key
from armrunner.store.schedule import Block

_BLOCKS_A_CPU = 2
"""Blocks to submit for each CPU: more than can run, as it is waiting tasks that make Ray add nodes."""
_SECONDS_BETWEEN_COUNTS = 2


class ClusterBackend:
    _watchers: TaskGroup

    def __init__(
        self, driver: Driver, plan: Plan, folder: RunFolder, run_results: RunResults, announce: Announce
    ) -> None:
        self._driver = driver
        self._plan = plan
        self._folder = folder
        self._run_results = run_results
        self._announce = announce
        self._open_slots: dict[str, ClusterSlot] = {}
        self._store = ResponseStore(folder, plan.record, plan.rerun)
        self._numbers = count()
        self._packing = anyio.Lock()
        self._broken: str | None = None
        self._cpus: int | None = None

    @property
    def slots(self) -> int:
        return concurrency_of(self._plan.record) or max(1, _BLOCKS_A_CPU * (self._cpus or 0))

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        await self._count_cpus()
        async with anyio.create_task_group() as services:
            services.start_soon(self._route_messages)
            services.start_soon(self._watch_cpu_count)
            async with anyio.create_task_group() as self._watchers:
                yield
                # Leaving the cluster kills its tasks, so give them time to clear up.
                self._watchers.cancel_scope.deadline = anyio.current_time() + SECONDS_TO_STOP
            services.cancel_scope.cancel()

    def split(self, block: Block) -> list[list[Key]]:
        return [block.trials]

    @asynccontextmanager
    async def slot(self, keys: list[Key]) -> AsyncIterator[Slot]:
        name = str(next(self._numbers))
        slot = ClusterSlot(self._plan, self._folder, self._store, self._driver.mailbox, self._note)
        self._open_slots[name], task = slot, None
        try:
            task = await self._submit(name, keys[0][1])
            await slot.wait_for_worker()
            yield slot
        finally:
            del self._open_slots[name]
            slot.close()
            if task and not slot.visit:
                with suppress(*CLUSTER_FAULTS):
                    ray.cancel(task)

    async def _submit(self, slot: str, task_id: str) -> Any:
        try:
            async with self._packing:  # which also keeps the blocks in their order
                refs = await to_thread.run_sync(self._driver.uploads.for_task, task_id)
                if self._broken:
                    raise BackendError(self._broken)
                task = self._driver.submit(slot, refs)
        except (UsageError, OSError, *CLUSTER_FAULTS) as error:
            raise BackendError(f"Cannot send the task '{task_id}' to the cluster: {last_line(error)}.") from error
        self._watchers.start_soon(self._watch, slot, task)
        return task

    async def _watch(self, slot: str, task: Any) -> None:
        try:
            cause = await value_of(task)
        except CLUSTER_FAULTS as error:
            cause = f"Ray gave up on a block: {last_line(error)}. Look into the workers' logs."
        if cause and slot in self._open_slots:
            self._open_slots[slot].deliver(WorkerMessage(slot, "", Failed(cause)))

    async def _route_messages(self) -> None:
        mailbox = self._driver.mailbox
        try:
            while True:
                for message in map(decode, await value_of(mailbox.take.remote(DRIVER))):
                    if message.slot in self._open_slots:
                        self._open_slots[message.slot].deliver(message)
                    elif isinstance(message.event, Arrived):
                        mailbox.post.remote(message.visit, encode(Leave()))
        except CLUSTER_FAULTS as error:
            self._broken = cluster_gone(error)
            for name, slot in self._open_slots.items():
                slot.deliver(WorkerMessage(name, "", Failed(self._broken)))

    async def _watch_cpu_count(self) -> None:
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_COUNTS)
            await self._count_cpus()

    async def _count_cpus(self) -> None:
        try:
            cpus = await value_of(self._driver.mailbox.count_cpus.remote())
        except CLUSTER_FAULTS:
            return  # the slots hear of it with the news
        if cpus != self._cpus:
            self._announce(f"The cluster has {plural(cpus, 'CPU')}.{'' if cpus else ' Waiting for a node to join.'}")
        self._cpus = cpus

    def _note(self, event: Arrived | Finished) -> None:
        """Puts into run.json what only a worker can know."""
        record = self._run_results.record
        if isinstance(event, Finished):
            if event.wrote_into_snapshot and (note := tampering_note(event.result.arm)) not in record.notes:
                self._save(replace(record, notes=[*record.notes, note]))
        elif event.no_sandbox and not record.no_sandbox:
            note = no_sandbox_note(event.no_sandbox, f" on the node {event.node}")
            if any(line.reused_from for line in self._run_results.lines):
                raise BackendError(f"{note} The reused trials had one. Install Bubblewrap there.")
            self._announce(f"Warning: {note}")
            self._save(replace(record, no_sandbox=note))

    def _save(self, record: RunRecord) -> None:
        self._run_results.record = record
        with suppress(OSError):  # a full disk stops the run at its next result
            self._folder.write_record(record)
