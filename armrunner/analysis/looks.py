"""The blocks that an early stop may look at, and when."""

from collections import deque
from collections.abc import Iterator

from armrunner.analysis.metrics import Metric
from armrunner.analysis.results import RunResults
from armrunner.stats.samples import Amounts
from armrunner.store.result import BlockKey


class Looks:
    """Follows one arm's blocks in scheduled order: the order of finishing would favour whichever outcome is quicker.

    Where the task is the unit, a look takes in one first attempt. Where the block is, it takes in the next scored
    block of every task, so that no task counts more often than another.
    """

    def __init__(self, run_results: RunResults, arm: str, metric: Metric) -> None:
        self._run_results, self._arm, self._metric = run_results, arm, metric
        self._sides = (arm, run_results.baselines[arm])
        compared = {task.id for task in run_results.compared_tasks(self._sides) if metric.applies_to(task)}
        tasks = [task for task in run_results.scheduled_tasks if task in compared]
        attempts = run_results.attempts if metric.method.by_block else [1]
        settled_without = {key[1:] for key in run_results.record.settled_without if key[0] in self._sides}
        blocks = [(task, attempt) for attempt in attempts for task in tasks]
        self._to_come = deque(block for block in blocks if block not in settled_without)
        self._late = [block for block in blocks if block in settled_without]
        self._waiting: dict[str, deque[Amounts]] = {task: deque() for task in tasks}
        self._lacking = set(tasks)

    def new(self) -> Iterator[list[Amounts]]:
        """The looks that have become due, up to the first block that has not ended."""
        while self._to_come and self._has_ended(self._to_come[0]):
            yield from self._take(self._to_come.popleft())

    def all(self) -> list[list[Amounts]]:
        """Those, and last the blocks that were errors when the early stop settled, so that they cannot undo it."""
        return [*self.new(), *(look for block in self._late for look in self._take(block))]

    def _has_ended(self, block: BlockKey) -> bool:
        keys = [(name, *block) for name in self._sides]
        return all(key in self._run_results.latest and key not in self._run_results.under_way for key in keys)

    def _take(self, block: BlockKey) -> Iterator[list[Amounts]]:
        match = self._run_results.match(self._arm, *block)
        if not (match and (amounts := self._metric.amounts([match]))):
            return
        if not self._metric.method.by_block:
            yield amounts
            return
        self._waiting[block[0]].extend(amounts)
        self._lacking.discard(block[0])
        if not self._lacking:
            look = [waiting.popleft() for waiting in self._waiting.values()]
            self._lacking = {task for task, waiting in self._waiting.items() if not waiting}
            yield look
