"""The back end for having no sandbox: commands run as the user, and the policy is not enforced."""

from contextlib import AbstractContextManager, nullcontext
from typing import ClassVar

from msgspec import Struct

from armrunner.processes.run import Job
from armrunner.sandbox.loopback import Port, port_on_host
from armrunner.sandbox.policy import Policy


class NoSandbox(Struct, frozen=True, tag=True):
    isolates: ClassVar[bool] = False
    can_remap_paths: ClassVar[bool] = False

    def describe(self) -> str:
        return "none"

    def apply(self, policy: Policy, job: Job) -> AbstractContextManager[Job]:
        return nullcontext(job)

    def open_port(self, policy: Policy) -> AbstractContextManager[Port]:
        return port_on_host()
