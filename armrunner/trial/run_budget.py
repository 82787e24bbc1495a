"""How a trial asks its run whether there is money for another model call."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MaySpend = Callable[[float], Awaitable[bool]]
"""Takes what the try has paid so far."""
_asked: ContextVar[MaySpend | None] = ContextVar("asked", default=None)


@contextmanager
def keeping_budget(may_spend: MaySpend) -> Iterator[None]:
    """Have the trials that start within this context ask that function."""
    token = _asked.set(may_spend)
    try:
        yield
    finally:
        _asked.reset(token)


def budget_keeper() -> MaySpend | None:
    return _asked.get()
