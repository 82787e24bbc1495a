"""Where trials run. The executor decides what to try and when; a backend, this machine or a cluster, tries it."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from armrunner.store.result import Key, Result
from armrunner.store.schedule import Block

RecordResult = Callable[[Result], object]


class BackendError(Exception):
    """The backend can run no more trials. The message names the cause and the fix."""


class Try(NamedTuple):
    """The result of one try, and whether another may follow."""

    result: Result
    retryable: bool = True
    """False where another try would end the same way."""
    lost: bool = False
    """The try's machine went away, which uses up none of `--retries`."""


class Slot(Protocol):
    """Runs trials one after another."""

    async def run(self, key: Key, record_result: RecordResult) -> Try:
        """Run one try. If this is cancelled or raises BackendError, it first records what the try may have cost."""

    async def judge(self, waiting: Result, record_result: RecordResult) -> Try:
        """Finish a try that awaits its judge, without the agent. If this is cancelled, it records what was spent."""


class Backend(Protocol):
    """A place that runs trials."""

    @property
    def slots(self) -> int:
        """How many trials may run at once."""

    def opened(self) -> AbstractAsyncContextManager[object]: ...

    def split(self, block: Block) -> list[list[Key]]:
        """The block's trials in groups, one for each slot."""

    def slot(self, keys: list[Key]) -> AbstractAsyncContextManager[Slot]:
        """A slot for these trials. Entering it waits until the first could start."""
