"""A judge outside a run, for `regrade` and `tasks check`."""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import anyio

from armrunner.errors import Announce
from armrunner.planning.plan import LOCAL_CONCURRENCY
from armrunner.planning.readiness import require_judge_readiness
from armrunner.planning.sandbox import sandbox_for
from armrunner.processes.watchdog import guarded_scratch
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from armrunner.store.record import JudgeSetup
from armrunner.trial.judge import Judge
from armrunner.trial.judge_call import make_judge

_T = TypeVar("_T")


@contextmanager
def offline_judge(setup: JudgeSetup, settings: Settings, project: Project, announce: Announce) -> Iterator[Judge]:
    require_judge_readiness(setup, settings.timeout, announce)
    with guarded_scratch() as scratch:
        yield make_judge(setup, settings, sandbox_for(settings, project)[0], scratch)


def side_by_side(work: Callable[[_T], Awaitable[None]], items: Iterable[_T], settings: Settings) -> None:
    """Do the work for each item, on `--concurrency` of them at a time."""
    left = iter(items)

    async def worker() -> None:
        for item in left:
            await work(item)

    async def workers() -> None:
        async with anyio.create_task_group() as group:
            for _ in range(settings.concurrency or LOCAL_CONCURRENCY):
                group.start_soon(worker)

    anyio.run(workers)
