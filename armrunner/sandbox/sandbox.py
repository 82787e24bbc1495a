"""A sandbox: a policy, and the back end that applies it."""

import dataclasses
import tempfile
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from armrunner.files.moves import Moves
from armrunner.files.times import set_times
from armrunner.processes.run import Job
from armrunner.processes.strays import MARKER
from armrunner.processes.watchdog import short_path
from armrunner.sandbox.loopback import Port
from armrunner.sandbox.none import NoSandbox
from armrunner.sandbox.policy import Mount, Policy
from armrunner.sandbox.protocol import SandboxBackend
from armrunner.sandbox.runtime import snapshot_runtime

FIXED_ROOT = Path("/tmp/armrunner-sandbox")
"""Inside the sandbox, it holds every trial's folder and snapshot. Changing it makes all recordings useless."""
TRIAL_NAME = "trial"
FIXED_TRIAL = FIXED_ROOT / TRIAL_NAME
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

    def mounting(self, mount: Mount) -> "Sandbox":
        return replace(self, policy=replace(self.policy, mounts=(*self.policy.mounts, mount)))

    def shown_at(self, trial_folder: Path) -> Path:
        """Return the path at which a confined job finds its trial's folder."""
        return FIXED_TRIAL if self.backend.can_remap_paths else trial_folder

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
        if not self.isolates:  # finding the readable paths takes time, which is wasted where everything is visible
            return self.backend.apply(self.policy, job)
        policy = self._policy_for(job, writable, readable)
        return self.backend.apply(*_at_fixed_paths(policy, job) if self.backend.can_remap_paths else (policy, job))

    def _policy_for(self, job: Job, writable: Iterable[Path], readable: Iterable[Path]) -> Policy:
        """Add what one job needs, and hide the folders of the trials beside it."""
        policy, trial_folder = self.policy, job.trial_folder
        # A variable that names a file, such as a CA bundle or a toolchain's home, is of no use without it.
        named = (value for name, value in job.env.items() if value.startswith("/") and name not in _NOT_MOUNTED)
        wanted = (*policy.readable, *map(str, readable), *named)
        own = (f"{trial_folder}/", f"{short_path(trial_folder)}/", f"{FIXED_ROOT}/")
        return replace(
            policy,
            readable=tuple(path for path in wanted if not f"{path}/".startswith(own)),
            private=(*policy.private, str(trial_folder.parent)),
            writable=(*policy.writable, *map(str, writable)),
        )


def _at_fixed_paths(policy: Policy, job: Job) -> tuple[Policy, Job]:
    """Show the job's writable folders, which lie in its trial's, where every other trial has them too."""
    moves = Moves(dict.fromkeys([job.trial_folder, short_path(job.trial_folder)], FIXED_TRIAL))
    # The folder that the sandbox would make to hold them has the present time, which `ls -la` shows.
    holder = Path(tempfile.mkdtemp(dir=job.trial_folder))
    for path in policy.writable:
        (holder / Path(path).name).mkdir()
    set_times(holder, [])
    mounts = (Mount(str(holder), str(FIXED_TRIAL)), *(Mount(path, moves.text(path)) for path in policy.writable))
    policy = replace(
        policy,
        writable=(),
        mounts=(*mounts, *policy.mounts),
        # Strays are found by the marker of the process that makes the sandbox, and end with it.
        variables=policy.variables | {MARKER: str(FIXED_TRIAL)},
        workdir=policy.workdir or moves.text(str(job.cwd)),
    )
    return policy, job.moved(moves.text)
