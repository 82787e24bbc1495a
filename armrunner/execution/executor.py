"""Deciding which trials to start, to retry and to leave, wherever they run."""

import random
from functools import partial
from typing import Protocol

import anyio
from anyio.abc import TaskGroup

from armrunner.analysis.early_stop import EarlyStop
from armrunner.analysis.results import RunResults
from armrunner.execution.backend import Backend, BackendError, Slot, Try
from armrunner.execution.budget import Budget
from armrunner.execution.error_streaks import CrashStreak, ErrorStreaks, is_misconfigured
from armrunner.execution.interrupted import with_cut_off_recovery
from armrunner.execution.judge_limits import JudgeStreak
from armrunner.execution.model_aliases import ModelRenameWatch
from armrunner.execution.rate_limits import Pace, RateLimitWaits
from armrunner.providers.names import split_model
from armrunner.store.failures import rules_for
from armrunner.store.folder import RunFolder
from armrunner.store.judging import JudgeFiles
from armrunner.store.record import Stop
from armrunner.store.result import Key, Result
from armrunner.store.schedule import Block
from armrunner.trial.provider_waits import back_off, is_rate_limit, listening_for_waits
from armrunner.trial.run_budget import keeping_budget


class Progress(Protocol):
    """What shows a run's progress to the user."""

    def announce(self, message: str) -> None: ...

    def started(self, run_results: RunResults, trials: int) -> None:
        """That many trials are about to run."""

    def charged(self, spent: float) -> None:
        """So many dollars count against the budget by now."""

    def recorded(self, result: Result, *, final: bool) -> None:
        """A try is on disk. Unless it is final, another follows."""


class Executor:
    def __init__(
        self, backend: Backend, folder: RunFolder, run_results: RunResults, progress: Progress, *, is_step: bool
    ) -> None:
        self._backend = backend
        self._folder = folder
        self._run_results = run_results
        self._progress = progress
        self._retries = run_results.record.settings.retries
        self._budget = Budget(
            run_results.record.settings, run_results.arms, has_judge=run_results.record.judge is not None
        )
        self._early_stop = EarlyStop(run_results)
        self._model_renames = ModelRenameWatch(run_results)
        self._streaks = ErrorStreaks()
        self._judge_failures = JudgeStreak(folder.argument)
        parts = run_results.by_model()
        # To a search, a commit that crashes is a finding.
        self._crashes = [] if is_step else [CrashStreak(part, name_the_model=len(parts) > 1) for part in parts]
        self._rate_limits = RateLimitWaits(progress.announce)
        self._pace = Pace()
        self._open_slots = 0
        self._running = 0
        """The open slots' trials that have yet to end. The budget holds money back for each."""
        self._change = anyio.Event()
        self.stop: Stop | None = None
        for line in run_results.lines:
            self._budget.charge(line)
        progress.charged(self._budget.spent)

    @property
    def crashed_alike(self) -> list[str]:
        return [trace for streak in self._crashes for trace in streak.traces]

    async def run(self, blocks: list[Block]) -> None:
        """Run the blocks until they end or the run stops.

        A block that has begun is finished, so the arms stay paired.
        """
        self._run_results.under_way = {key for block in blocks for key in block.trials}
        self._budget.allow_for(self._run_results.record.settings_of((task, attempt)) for task, attempt, _ in blocks)
        try:
            async with anyio.create_task_group() as slots:
                for block in blocks:
                    await self._wait_for_free_slot()
                    if await self._admit(block):
                        await self._start(block, slots)
                    elif self.stop and self.stop.reason != "settled":
                        break
            self.stop = self.stop or self._model_renames.stop()  # no later block has asked about the last trials
        finally:
            self._run_results.under_way = set()

    async def _admit(self, block: Block) -> bool:
        """Wait until the budget allows the block. False if it is not to run."""
        while not self._should_skip(block):
            if self._budget.affords(len(block.arms), self._running):
                return True
            if not self._running:
                self.stop = self._budget.stop()
                return False
            await self._change.wait()
        return False

    def _should_skip(self, block: Block) -> bool:
        if any(key in self._run_results.latest and not self._run_results.latest[key].is_scored for key in block.trials):
            return self.stop is not None and self.stop.reason != "settled"  # an early stop leaves no error behind
        self.stop = self.stop or self._model_renames.stop() or self._early_stop.stop()
        return self.stop is not None

    async def _start(self, block: Block, slots: TaskGroup) -> None:
        for keys in self._backend.split(block):
            await self._wait_for_free_slot()
            self._open_slots += 1
            self._running += len(keys)
            slots.start_soon(self._run_in_slot, block, keys)

    async def _wait_for_free_slot(self) -> None:
        while self._open_slots >= min(self._backend.slots, self._pace.most_at_once):
            await self._change.wait()

    async def _run_in_slot(self, block: Block, keys: list[Key]) -> None:
        left = list(keys)
        try:
            async with self._backend.slot(keys) as slot:
                # A whole block may have waited for a machine while the run came to a stop.
                if len(keys) == len(block.arms) and self._should_skip(block):
                    return
                while left:
                    await self._run_with_retries(left[0], slot)
                    self._release([left.pop(0)])
        except BackendError as error:
            self.stop = self.stop or Stop("errors", str(error))
        finally:
            self._open_slots -= 1
            self._release(left)

    def _release(self, keys: list[Key]) -> None:
        self._run_results.under_way.difference_update(keys)
        self._running -= len(keys)
        self._change.set()
        self._change = anyio.Event()

    async def _run_with_retries(self, key: Key, slot: Slot) -> None:
        arm = self._run_results.record.arm(key[0])
        provider, retry = split_model(arm.model)[0], 0
        waits: list[float] = []

        def on_wait(seconds: float) -> None:
            waits.append(seconds)
            self._pace.slow_down(self._open_slots)
            if seconds and (stop := self._rate_limits.hold_as_asked(provider, seconds)):
                self.stop = self.stop if self.stop and self.stop.reason == "errors" else stop

        if (waiting := self._run_results.latest.get(key)) and waiting.awaits_judge:
            tried = await slot.judge(waiting, self._record)
            self._record(tried.result)
            self._conclude(tried.result)
            return
        while await self._rate_limits.wait_out(provider):
            waits.clear()
            with listening_for_waits(on_wait), keeping_budget(partial(self._budget.affords_call, key)):
                tried = await slot.run(key, self._record)
            if not waits:
                self._pace.speed_up()
            again = self._record(tried.result) and (tried.lost or retry < self._retries) and self._may_retry(tried)
            if not again:
                self._conclude(tried.result)
                return
            self._progress.recorded(tried.result, final=False)
            if tried.result.failure == "provider":
                # An adapter's CLI may have hidden the wait. One under [agents] has a way to name it.
                if not (any(waits) or (arm.command and not waits)) and is_rate_limit(tried.result.detail):
                    self._rate_limits.hold_for_guessed_wait(provider, back_off(retry, rate_limited=True))
                await anyio.sleep(back_off(retry) * random.uniform(0.75, 1.25))
            retry += not tried.lost

    def _conclude(self, result: Result) -> None:
        """Take in a trial's last try."""
        self._progress.recorded(result, final=True)
        if result.failure == "budget" and self._budget.has_refused_a_call:
            self.stop = self.stop or self._budget.stop()
        crashed = next(filter(None, (streak.stop_after(result) for streak in self._crashes)), None)
        self.stop = self.stop or self._judge_failures.stop_after(result) or self._streaks.stop_after(result) or crashed

    def _record(self, result: Result) -> bool:
        """Append a try's result, and charge it to the budget. False if it could not be written."""
        earlier = self._run_results.latest.get(result.key)
        is_amendment = bool(earlier and earlier.awaits_judge and earlier.trace == result.trace)
        result = self._run_results.as_counted(with_cut_off_recovery(result, self._folder, self._run_results.record))
        try:
            (self._folder.amend if is_amendment else self._folder.append)(result)
        except OSError as error:
            self.stop = Stop("errors", f"Cannot write to {self._folder.path}: {error.strerror}. Make room.")
            return False
        if is_amendment:
            self._run_results.amend(result)
            self._budget.judge.charge(result)
        else:
            self._run_results.add(result)
            self._budget.charge(result)
        self._progress.charged(self._budget.spent)
        if not result.awaits_judge and self._run_results.record.judge:
            JudgeFiles.of(self._folder.path, result.trace).write_unjudged(None)
        return True

    def _may_retry(self, tried: Try) -> bool:
        result = tried.result
        retryable = tried.retryable and rules_for(result.failure).retried and not is_misconfigured(result)
        stopping = self.stop is not None and self.stop.reason == "errors"
        return retryable and not stopping and self._budget.affords_retry(self._running)
