"""What Ray is handed. This file travels as code and imports nothing of ours, so that it also runs, and can say what
is wrong, on a node with another armrunner or none."""

import asyncio
import hashlib
import importlib
import socket
from collections import defaultdict
from pathlib import Path

import ray


class Mailbox:
    """An actor through which the driver and its blocks talk while the blocks run."""

    def __init__(self) -> None:
        self._boxes: dict[str, asyncio.Queue[bytes]] = defaultdict(asyncio.Queue)

    async def post(self, box: str, message: bytes) -> None:
        self._boxes[box].put_nowait(message)

    async def take(self, box: str) -> list[bytes]:
        """All that a box holds, once it holds anything. Each box has one reader."""
        queue = self._boxes[box]
        messages = [await queue.get(), *(queue.get_nowait() for _ in range(queue.qsize()))]
        del self._boxes[box]
        return messages

    async def count_cpus(self) -> int:
        """The cluster's CPUs. On the driver, this question would block for good once the head is gone."""
        return int((await asyncio.to_thread(ray.cluster_resources)).get("CPU", 0))


def on_worker(drivers_release: str, function: str, *arguments: object) -> str | None:
    """Calls a function of `worker`. Returns why this node is refused, if it is."""
    if (release := installed_release()) == drivers_release:
        refusal = getattr(importlib.import_module("armrunner.execution.cluster.worker"), function)(*arguments)
    else:
        refusal = f"It has {release}, and the driver has {drivers_release}. Install the same on both."
    return f"The node {node_name()} is refused. {refusal}" if refusal else None


def installed_release() -> str:
    """The installed version with a hash of its code, as a version number stays the same over many commits."""
    try:
        package = importlib.import_module("armrunner")
    except ImportError:
        return "no armrunner"
    if not package.__file__:
        return "no armrunner"
    root, digest = Path(package.__file__).parent, hashlib.sha256()
    for path in sorted((*root.rglob("*.py"), *root.glob("agents/**/*.*js"))):
        if not path.is_relative_to(root / "bundled"):
            digest.update(hashlib.sha256(path.read_bytes()).digest())
    return f"armrunner {package.__version__} ({digest.hexdigest()[:8]})"


def node_name() -> str:
    return f"{socket.gethostname()} ({ray.get_runtime_context().get_node_id()[:8]})"
