"""Ending a trial whose task has a `stop_after`, as soon as its grade is known."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from armrunner.arms.arm import Arm
from armrunner.events import Event
from armrunner.grading.expectations import is_settled
from armrunner.store.saved_trace import blank_activity
from armrunner.tasks.task import Task


class EarlyEnd:
    """Follows a trial's events. Only its last turn may be cut short, as the others lead up to it."""

    def __init__(self, task: Task, arm: Arm) -> None:
        self._task = task
        self._activity = blank_activity(arm, task)
        self._news = anyio.Event()
        self._settled = False

    @property
    def is_due(self) -> bool:
        return self._settled or self._activity.is_at_limit

    def observe(self, event: Event) -> None:
        self._activity.add(event)
        self._news.set()

    @asynccontextmanager
    async def watching(self, turn: int) -> AsyncIterator[None]:
        self._activity.begin_round(turn)
        async with anyio.create_task_group() as group:
            group.start_soon(self._watch)  # beside the stream, as a regular expression is searched in a process
            yield
            group.cancel_scope.cancel()
        await self._look()  # so that a crash just after the deciding call counts alike, however the two raced

    async def _watch(self) -> None:
        while not self.is_due:
            await self._news.wait()
            self._news = anyio.Event()
            await self._look()

    async def _look(self) -> None:
        if self._activity.turn == len(self._task.prompts) and not self._activity.is_unknown:
            self._settled = self._settled or await is_settled(self._task, self._activity)
