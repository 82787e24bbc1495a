"""A block on the cluster, as the driver sees it."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from msgspec.structs import replace

from armrunner.execution.backend import BackendError, RecordResult, Try
from armrunner.execution.cluster.connection import last_line
from armrunner.execution.cluster.futures import CLUSTER_FAULTS, value_of
from armrunner.execution.cluster.messages import (
    Allowed,
    Arrived,
    Failed,
    Finished,
    Leave,
    Order,
    Spending,
    Traced,
    Waiting,
    WorkerMessage,
    encode,
)
from armrunner.execution.interrupted import may_have_cost, with_unknown_cost
from armrunner.execution.specs import spec_of
from armrunner.files.disk import read_tree, write_tree
from armrunner.planning.plan import Plan
from armrunner.store.folder import RunFolder, TrialFiles
from armrunner.store.judging import Answer, JudgeFiles, answers_in
from armrunner.store.responses import ResponseStore
from armrunner.store.result import Key, Result
from armrunner.trial.provider_waits import report_wait
from armrunner.trial.run_budget import budget_keeper
from armrunner.trial.trial import Trial

SECONDS_TO_STOP = 10
_LOST_TOUCH = "The driver lost touch with the node {} during this trial."


class ClusterSlot:
    def __init__(
        self,
        plan: Plan,
        folder: RunFolder,
        store: ResponseStore,
        mailbox: Any,
        note: Callable[[Arrived | Finished], None],
    ) -> None:
        self._plan = plan
        self._store = store
        self._folder = folder
        self._mailbox = mailbox
        self._note = note
        self._deliveries, self._messages = anyio.create_memory_object_stream[WorkerMessage](math.inf)
        self._node = ""
        self.visit: str | None = None

    def deliver(self, message: WorkerMessage) -> None:
        self._deliveries.send_nowait(message)

    async def wait_for_worker(self) -> None:
        """Wait until a visit has arrived. This also takes in a move to another node between two tries."""
        while not self.visit or self._messages.statistics().current_buffer_used:
            await self._next_event()

    def close(self) -> None:
        self._deliveries.close()
        with self._messages, suppress(anyio.EndOfStream, *CLUSTER_FAULTS):
            self._dismiss(self.visit)
            while True:
                if isinstance((message := self._messages.receive_nowait()).event, Arrived):
                    self._dismiss(message.visit)

    async def run(self, key: Key, record_result: RecordResult) -> Try:
        await self.wait_for_worker()
        spec, files, node = spec_of(self._plan, key), self._folder.next_try(key), self._node
        trial = Trial(spec, files)

        def lost() -> Result:
            return replace(with_unknown_cost(trial.abandoned(), spec.arm), detail=_LOST_TOUCH.format(node))

        _append_to_trace(files, b"")  # first, so that a killed driver leaves a sign of the try
        try:
            order = Order(key, spec.to_replay, files.trace, files.changes, self._answers(key))
            await self._order(order._replace(responses=self._store.of(key[1:])))
            return await self._follow(files) or Try(lost(), lost=True)
        except BackendError:
            record_result(lost())
            raise
        except anyio.get_cancelled_exc_class():
            if not (stopped := await self._stop(files)):
                record_result(lost())
            elif stopped.result.is_scored or may_have_cost(stopped.result, self._plan.record):
                record_result(stopped.result)
            raise

    async def judge(self, waiting: Result, record_result: RecordResult) -> Try:
        await self.wait_for_worker()
        files = TrialFiles(self._folder.path, waiting.trace, waiting.changes or "")
        kept = JudgeFiles.of(files.folder, files.trace).path
        errand = (waiting, read_tree(kept) if kept.is_dir() else {})
        try:
            await self._order(Order(waiting.key, None, files.trace, files.changes, self._answers(waiting.key), errand))
            return await self._follow(files) or Try(waiting)
        except anyio.get_cancelled_exc_class():
            if stopped := await self._stop(files):
                record_result(stopped.result)
            raise

    def _answers(self, key: Key) -> list[Answer]:
        return answers_in(key[1:], self._folder, self._plan.record) if self._plan.record.judge else []

    async def _order(self, order: Order | Allowed) -> None:
        try:
            await value_of(self._mailbox.post.remote(self.visit, encode(order)))
        except CLUSTER_FAULTS as error:
            raise BackendError(cluster_gone(error)) from error

    async def _follow(self, files: TrialFiles) -> Try | None:
        """Take in the try's events until it ends. None where Ray has moved the block to another node."""
        while not isinstance(event := await self._next_event(), Arrived):
            if isinstance(event, Traced):
                _append_to_trace(files, event.lines)
                continue
            if isinstance(event, Waiting):
                report_wait(event.seconds)
                continue
            if isinstance(event, Spending):
                may_spend = budget_keeper()
                await self._order(Allowed(event.number, not may_spend or await may_spend(event.paid)))
                continue
            try:
                write_tree(files.folder, event.files)
            except OSError as error:
                raise _cannot_write(files, error) from error
            self._note(event)
            return Try(event.result, retryable=event.retryable)
        return None

    async def _stop(self, files: TrialFiles) -> Try | None:
        with anyio.move_on_after(SECONDS_TO_STOP, shield=True), suppress(BackendError, *CLUSTER_FAULTS):
            self._dismiss(self.visit)
            return await self._follow(files)
        return None

    async def _next_event(self) -> Arrived | Traced | Waiting | Spending | Finished:
        while True:
            _, visit, event = await self._messages.receive()
            if isinstance(event, Failed):
                raise BackendError(event.cause)
            if isinstance(event, Arrived):
                self.visit, self._node = visit, event.node
                self._note(event)
            if visit == self.visit:  # a node that Ray has given up on may yet speak
                return event

    def _dismiss(self, visit: str | None) -> None:
        if visit:
            self._mailbox.post.remote(visit, encode(Leave()))


def cluster_gone(error: BaseException) -> str:
    return f"The connection to the cluster broke: {last_line(error)}. Resume once it is back, or with --ray off."


def _append_to_trace(files: TrialFiles, lines: bytes) -> None:
    path = files.folder / files.trace
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(lines)
    except OSError as error:
        raise _cannot_write(files, error) from error


def _cannot_write(files: TrialFiles, error: OSError) -> BackendError:
    return BackendError(f"Cannot write to {files.folder}: {error.strerror}. Make room.")
