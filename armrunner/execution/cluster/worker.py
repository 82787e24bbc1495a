"""A block's Ray task, on the worker: it runs the tries that the driver orders, and sends back what they write."""

import asyncio
import json
import secrets
from pathlib import Path
from typing import Any

import anyio
import ray

from armrunner.arms.copies import SnapshotCopies
from armrunner.arms.tampering import was_written_to
from armrunner.errors import UsageError
from armrunner.execution.cluster.messages import (
    DRIVER,
    TASK,
    Allowed,
    Arrived,
    Finished,
    Leave,
    ObjectRefs,
    Order,
    Spending,
    Traced,
    Waiting,
    WorkerMessage,
    decode,
    encode,
)
from armrunner.execution.cluster.node import Node
from armrunner.execution.cluster.remote import node_name
from armrunner.execution.specs import trial_spec
from armrunner.files.disk import read_tree, write_tree
from armrunner.files.operations import remove
from armrunner.grading.reference import ReferenceCheck
from armrunner.processes.setup_command import SetupError
from armrunner.processes.watchdog import guarded_scratch
from armrunner.store.folder import TrialFiles
from armrunner.store.judging import JudgeFiles
from armrunner.store.result import Result
from armrunner.tasks.preparation import UNPREPARED
from armrunner.tasks.task import Task
from armrunner.trial.coupling import Coupling
from armrunner.trial.judge_call import make_judge
from armrunner.trial.judged_result import judge_again
from armrunner.trial.provider_waits import listening_for_waits
from armrunner.trial.run_budget import keeping_budget
from armrunner.trial.shared_path import SharedPath, shared_path
from armrunner.trial.spec import TrialSpec
from armrunner.trial.trial import Trial

_SECONDS_BETWEEN_SENDS = 0.25
_BYTES_A_SEND = 1 << 22


def prepare(refs: ObjectRefs) -> str | None:
    """Check this node. Returns why it is unfit, if it is."""
    try:
        Node(refs)
    except UsageError as error:
        return str(error)
    return None


def serve(refs: ObjectRefs, mailbox: Any, slot: str) -> str | None:
    """Run the driver's orders until it has no more. Returns why this node is unfit, if it is."""
    try:
        node = Node(refs)
        with guarded_scratch() as scratch:
            anyio.run(_Visit(node, decode(ray.get(refs[TASK])), mailbox, slot, scratch).serve)
    except UsageError as error:
        return str(error)
    return None


class _Visit:
    def __init__(self, node: Node, task: Task, mailbox: Any, slot: str, scratch: Path) -> None:
        self._node = node
        self._task = task
        self._mailbox = mailbox
        self._slot = slot
        self._name = secrets.token_hex(8)
        self._scratch = scratch
        self._copies = SnapshotCopies(scratch)
        self._shared_path: SharedPath | None = None
        self._coupling: Coupling | None = None
        self._allowances: list[asyncio.Future[bool]] = []
        self._prepared = UNPREPARED
        self._setup_error: SetupError | None = None
        try:
            self._prepared = node.prepare(task)
        except SetupError as error:
            self._setup_error = error
        self._reference = ReferenceCheck(task, self._prepared, scratch, node.sandbox)
        setup = node.record.judge
        self._judge = make_judge(setup, node.record.settings, node.sandbox, scratch) if setup else None

    async def serve(self) -> None:
        with shared_path(self._node.record, self._node.sandbox, self._scratch, self._copies) as self._shared_path:
            await self._take_orders()

    async def _take_orders(self) -> None:
        await self._send(Arrived(node_name(), self._node.no_sandbox))
        async with anyio.create_task_group() as tries:
            while True:
                for message in map(decode, await self._mailbox.take.remote(self._name)):
                    if isinstance(message, Leave):
                        tries.cancel_scope.cancel()
                        return
                    if isinstance(message, Allowed):
                        self._allowances[message.number].set_result(message.may_go_on)
                        continue
                    if self._judge:
                        self._judge.remember(message.key[1:], message.answers)
                    tries.start_soon(self._finish if message.waiting else self._try, message)

    async def _finish(self, order: Order) -> None:
        """Ask the judge of a try that has been waiting for it."""
        assert order.waiting and self._judge
        (waiting, kept), files = order.waiting, TrialFiles(self._scratch / "run", order.trace, order.changes)
        judge_files, results = JudgeFiles.of(files.folder, files.trace), [waiting]
        write_tree(judge_files.path, kept)
        try:
            settings = self._node.record.settings
            results.append(await judge_again(waiting, self._judge, judge_files, settings, results.append))
        finally:
            await self._hand_over(results[-1], files, wrote_into_snapshot=False)

    async def _try(self, order: Order) -> None:
        node, files = self._node, TrialFiles(self._scratch / "run", order.trace, order.changes)

        def spec_of(arm: str) -> TrialSpec:
            key = (arm, *order.key[1:])
            return trial_spec(node.record, key, self._task, node.sandbox, order.to_replay, self._prepared)

        spec, result = spec_of(order.key[0]), None
        coupling = self._coupling = self._coupling or Coupling(node.record, spec_of, self._scratch)
        trial = Trial(spec, files, self._judge, coupling.responses)
        tail = _Tail(files.folder / files.trace, node.snapshot_move(spec.arm.name))
        try:
            async with anyio.create_task_group() as sending:
                sending.start_soon(self._follow, tail)
                if not self._setup_error:
                    await coupling.prepare(spec.arm.name, order.responses, self._shared_path)
                result = await self._run(trial)
                sending.cancel_scope.cancel()
        finally:
            await self._send_trace(tail)
            snapshot = None if node.sandbox.isolates else spec.arm.snapshot
            wrote = snapshot and (was_written_to(snapshot.folder) or self._copies.were_written_to(snapshot))
            await self._hand_over(result or trial.interrupted(), files, bool(wrote))

    async def _run(self, trial: Trial) -> Result:
        if self._setup_error:
            return trial.never_started(f"On the node {node_name()}: {self._setup_error}")
        posted = []
        with (
            listening_for_waits(lambda seconds: posted.append(self._post(Waiting(seconds)))),
            keeping_budget(self._may_spend),
        ):
            result = await trial.run(self._scratch, self._reference, self._shared_path)
        with anyio.CancelScope(shield=True):
            for message in posted:  # the result must not overtake them
                await message
        return result

    async def _may_spend(self, paid: float) -> bool:
        self._allowances.append(answer := asyncio.get_running_loop().create_future())
        await self._send(Spending(len(self._allowances) - 1, paid))
        return bool(await asyncio.shield(answer))

    async def _follow(self, tail: "_Tail") -> None:
        """Send the trace as it grows. If this node is lost, the driver's copy is all that is known of the try."""
        while True:
            await anyio.sleep(_SECONDS_BETWEEN_SENDS)
            await self._send_trace(tail)

    async def _send_trace(self, tail: "_Tail") -> None:
        while lines := tail.read():
            await self._send(Traced(lines))

    async def _hand_over(self, result: Result, files: TrialFiles, wrote_into_snapshot: bool) -> None:
        remove(files.folder / files.trace)
        written = read_tree(files.folder)
        remove(files.folder)  # the next arm must not find this one's solution
        retryable = not (self._setup_error or self._reference.is_broken)
        await self._send(Finished(result, written, retryable, wrote_into_snapshot))

    async def _send(self, event: Arrived | Traced | Spending | Finished) -> None:
        with anyio.CancelScope(shield=True):
            await self._post(event)

    def _post(self, event: Arrived | Traced | Waiting | Spending | Finished) -> Any:
        return self._mailbox.post.remote(DRIVER, encode(WorkerMessage(self._slot, self._name, event)))


class _Tail:
    """A growing trace's whole lines. They name the driver's snapshot in place of ours, as run.json does."""

    def __init__(self, path: Path, moves: dict[Path, Path]) -> None:
        self._path = path
        self._moves = {_in_json(ours): _in_json(drivers) for ours, drivers in moves.items()}
        self._offset = 0

    def read(self) -> bytes:
        if not self._path.exists():
            return b""
        with self._path.open("rb") as file:
            file.seek(self._offset)
            lines = b"".join(line for line in file.readlines(_BYTES_A_SEND) if line.endswith(b"\n"))
        self._offset += len(lines)
        for ours, drivers in self._moves.items():
            lines = lines.replace(ours, drivers)
        return lines


def _in_json(path: Path) -> bytes:
    return json.dumps(str(path))[1:-1].encode()
