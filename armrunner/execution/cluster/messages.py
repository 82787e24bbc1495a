"""What the driver and a block's Ray task tell each other.

Ray runs a task again if its node is lost. Each such run is a *visit*: it reports for duty, and then does only what
it is ordered to. So the driver alone decides what is paid for, and a finished trial is never run again.
"""

import pickle
from typing import Any, NamedTuple

from ray import ObjectRef

from armrunner.files.tree import Tree
from armrunner.sandbox.policy import Policy
from armrunner.scripted.replay import RecordedTrial
from armrunner.store.judging import Answer
from armrunner.store.record import RunRecord
from armrunner.store.responses import BlockResponses
from armrunner.store.result import Key, Result
from armrunner.tasks.task import Task

DRIVER = "driver"
"""The name of the mailbox that visits write to. Each reads from a box of its own name."""

ObjectRefs = dict[str, "ObjectRef[bytes]"]
"""References to bytes in Ray's object store, which a node fetches only if it lacks them.

The keys are CONFIG, TASK, START and each snapshot's likeness.
"""
CONFIG, TASK, START = "brief", "task", "start"


class WorkerConfig(NamedTuple):
    """What every node must know of the run. It holds no credential."""

    invocation: str
    record: RunRecord
    policy: Policy
    """The driver's paths, for a node that can see them."""
    outside: dict[str, str | None]
    """The absolute paths that the arms name, with a hash where the content must match too."""
    harbor_tasks: list[Task]
    """The Harbor tasks, without their files."""


class Order(NamedTuple):
    """Tells a visit to run one try, or to finish one that awaits its judge."""

    key: Key
    to_replay: RecordedTrial | None
    trace: str
    changes: str
    answers: list[Answer]
    """What the judge has answered within the block."""
    waiting: tuple[Result, Tree] | None = None
    """The try to finish, and its folder under judge/."""
    responses: BlockResponses = BlockResponses({}, {})


class Allowed(NamedTuple):
    """The answer to `Spending`."""

    number: int
    may_go_on: bool


class Leave(NamedTuple):
    """Ends the visit, and the try under way if there is one."""


class Arrived(NamedTuple):
    """A visit has started, and is ready for orders."""

    node: str
    no_sandbox: str | None
    """Why the node has none."""


class Traced(NamedTuple):
    """More lines of the running try's trace."""

    lines: bytes


class Waiting(NamedTuple):
    """The try's provider has named a wait."""

    seconds: float


class Spending(NamedTuple):
    """The try has paid so much, and asks whether the run's budget allows another model call."""

    number: int
    paid: float


class Finished(NamedTuple):
    """A try has ended."""

    result: Result
    files: Tree
    """All that the try wrote but its trace, for the run folder."""
    retryable: bool
    wrote_into_snapshot: bool


class Failed(NamedTuple):
    """No visit is to come: the node was refused, or Ray has given up."""

    cause: str


class WorkerMessage(NamedTuple):
    """An event from a visit to the driver, with its sender."""

    slot: str
    visit: str
    event: Arrived | Traced | Waiting | Spending | Finished | Failed


def encode(message: object) -> bytes:
    """A message as bytes. This is not left to Ray, which would decode it before a node's version has been checked."""
    return pickle.dumps(message)


def decode(data: bytes) -> Any:
    return pickle.loads(data)
