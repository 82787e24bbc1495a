"""A sandbox: a policy, and the back end that applies it."""

import dataclasses
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from armrunner.processes.run import Job
from armrunner.processes.watchdog import short_path
from armrunner.sandbox.loopback import Port
from armrunner.sandbox.none import NoSandbox
from armrunner.sandbox.policy import Policy
from armrunner.sandbox.protocol import SandboxBackend
from armrunner.sandbox.runtime import snapshot_runtime

_NOT_MOUNTED = ("PATH", "PYTHONUSERBASE")
"""Variables whose folders are needed only in part: ~/.local holds logins too."""


class Sandbox(Struct, frozen=True):
    backend: SandboxBackend = NoSandbox()
    policy: Policy = Policy()

    @property
    def isolates(self) -> bool:
        """Whether the policy is enforced."""
        return self.backend.isolates

    def with_network(self, network: bool) -> "Sandbox":
        return replace(self, policy=replace(self.policy, network=network))

    def hiding(self, *paths: str | Path) -> "Sandbox":
        """Return this sandbox with further private paths."""
        return replace(self, policy=replace(self.policy, private=(*self.policy.private, *map(str, paths))))

    def showing(self, *paths: str | Path) -> "Sandbox":
        """Return this sandbox with further readable paths."""
        return replace(self, policy=replace(self.policy, readable=(*self.policy.readable, *map(str, paths))))

    def for_start(self, start: Path | None) -> "Sandbox":
        """Return this sandbox, showing also the Python behind a virtual environment that a task's `setup` made."""
        return self.showing(*snapshot_runtime(start, start)) if start and self.isolates else self

    def open_port(self) -> AbstractContextManager[Port]:
        """Open a port on which a job in this sandbox can reach a server of ours. Pass it to `confine`."""
        return self.backend.open_port(self.policy)

    def confine(
        self, job: Job, *, writable: Iterable[Path], readable: Iterable[Path] = (), port: Port | None = None
    ) -> AbstractContextManager[Job]:
        """Give the job that runs `job` in the sandbox, with these paths shown besides the policy's."""
        if port and port.launcher:
            descriptors = [*job.descriptors, *port.descriptors]
            job = dataclasses.replace(job, command=[*port.launcher, *job.command], descriptors=descriptors)
        # Finding the readable paths takes time, which is wasted where everything is visible.
        return self.backend.apply(self._policy_for(job, writable, readable) if self.isolates else self.policy, job)

    def _policy_for(self, job: Job, writable: Iterable[Path], readable: Iterable[Path]) -> Policy:
        """Add what one job needs, and hide the folders of the trials beside it."""
        policy, trial_folder = self.policy, job.cwd.parent
        # A variable that names a file, such as a CA bundle or a toolchain's home, is of no use without it.
        named = (value for name, value in job.env.items() if value.startswith("/") and name not in _NOT_MOUNTED)
        # A short TMPDIR needs only its link. All trials share that, so a back end can reuse its list of mounts.
        short = short_path(trial_folder)
        if short != trial_folder:
            named = (str(short.parent) if path.startswith(f"{short}/") else path for path in named)
        wanted, own = (*policy.readable, *map(str, readable), *named), f"{trial_folder}/"
        return replace(
            policy,
            readable=tuple(path for path in wanted if not f"{path}/".startswith(own)),
            private=(*policy.private, str(trial_folder.parent)),
            writable=(*policy.writable, *map(str, writable)),
        )
