"""What a sandbox back end must do."""

from contextlib import AbstractContextManager
from typing import ClassVar, Protocol

from armrunner.processes.run import Job
from armrunner.sandbox.loopback import Port
from armrunner.sandbox.policy import Policy


class UnavailableError(Exception):
    """A back end does not work on this machine. The message is a clause that gives the cause and the fix."""


class SandboxBackend(Protocol):
    """A way to apply a policy. Each is a tagged struct, so that it can be sent to another process."""

    isolates: ClassVar[bool]
    """Whether it enforces a policy at all."""
    can_remap_paths: ClassVar[bool]
    """Whether it can show a folder at another path."""

    def describe(self) -> str:
        """Return what `armrunner doctor` calls it."""

    def apply(self, policy: Policy, job: Job) -> AbstractContextManager[Job]:
        """Give the job to run in place of `job`. Leaving the context removes whatever the back end set up for it."""

    def open_port(self, policy: Policy) -> AbstractContextManager[Port]:
        """Open a port on which a job under this policy can reach a server of ours, even without the network."""
