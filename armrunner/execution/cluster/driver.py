"""Handing work to Ray: checking the nodes before a run, and submitting its blocks."""

import sys
from contextlib import suppress
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from armrunner.errors import Announce, UsageError
from armrunner.execution.cluster import remote
from armrunner.execution.cluster.connection import last_line
from armrunner.execution.cluster.messages import ObjectRefs
from armrunner.execution.cluster.uploads import Uploads
from armrunner.planning.plan import Plan
from armrunner.report.formatting import plural

_MOST_RERUNS = 3
"""How often Ray may run a block's task again."""
_HEAD = {"node:__internal_head__": 0.001}
"""Places an actor on the head, the one node that a cluster cannot outlive."""
_MOST_READERS = 100_000


class Driver:
    """Submits blocks to Ray. Making one raises UsageError if any node that could be given a block is unfit."""

    def __init__(self, plan: Plan, announce: Announce) -> None:
        ray.cloudpickle.register_pickle_by_value(sys.modules[remote.__name__])
        self._on_worker: Any = ray.remote(remote.on_worker)
        self._release = remote.installed_release()
        self.uploads = Uploads(plan, announce)
        mailbox: Any = ray.remote(remote.Mailbox)
        self.mailbox = mailbox.options(num_cpus=0, resources=_HEAD, max_concurrency=_MOST_READERS).remote()
        self._prepare_nodes(announce)

    def submit(self, slot: str, refs: ObjectRefs) -> Any:
        """Submit a block's task. The reference resolves to the reason if the node is refused, else to None."""
        task = self._on_worker.options(name="armrunner block", num_cpus=1, max_retries=_MOST_RERUNS)
        return task.remote(self._release, "serve", refs, self.mailbox, slot)

    def _prepare_nodes(self, announce: Announce) -> None:
        """Check every node that has a CPU. Nodes that join later are checked by their first block."""
        nodes = [node["NodeID"] for node in ray.nodes() if node["Alive"] and node["Resources"].get("CPU", 0) >= 1]
        if nodes:
            announce(f"Preparing {plural(len(nodes), 'node')}.")
        pending = [
            self._on_worker.options(
                num_cpus=0, max_retries=0, scheduling_strategy=NodeAffinitySchedulingStrategy(node, soft=False)
            ).remote(self._release, "prepare", self.uploads.common)
            for node in nodes
        ]
        while pending:
            (done,), pending = ray.wait(pending)
            with suppress(RayError):  # a node that has left meanwhile is no obstacle
                try:
                    refusal = ray.get(done)
                except RayTaskError as error:
                    refusal = f"A node could not be prepared: {last_line(error)}. Mend it, or take it off the cluster."
                if refusal:
                    raise UsageError(refusal)
