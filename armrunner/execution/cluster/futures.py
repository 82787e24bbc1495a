"""Waiting for Ray from the driver's event loop."""

import asyncio
from contextlib import suppress
from typing import Any

from ray.exceptions import RayError

CLUSTER_FAULTS = (RayError, ConnectionError)


async def value_of(reference: Any) -> Any:
    """Like `await reference`, but safe to cancel: Ray's client breaks on a future that was cancelled under it."""
    loop, done, future = asyncio.get_running_loop(), asyncio.Event(), reference.future()

    def wake(_: object) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(done.set)

    future.add_done_callback(wake)
    await done.wait()
    return future.result()
