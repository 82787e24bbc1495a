"""What graders are given, and what each gives back."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from armrunner.events.activity import Activity
from armrunner.events.public import Event
from armrunner.files.tree import Changes, Entry
from armrunner.grading.prose.blinding import Blinding
from armrunner.grading.prose.question import Question
from armrunner.sandbox.sandbox import Sandbox


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What one round left, with nothing masked."""

    start: Mapping[str, Entry]
    changes: Changes
    workspace: Path
    message: str
    activity: Activity = field(default_factory=Activity)
    """From the trace, in which secrets are masked. It is read only for `[[expect]]` entries and counters."""
    events: Callable[[], Iterable[Event]] = tuple
    """Reads the trace."""
    changes_by_turn: Mapping[int, Changes] = field(default_factory=dict)
    """The changes at the end of each turn before the last, with secrets masked."""
    lost_skills: Sequence[str] = ()
    """The skills that the arm was meant to have, and that its version lacks."""
    drifted: bool = False
    """The task's change behind the agent's back has landed."""
    mask: Callable[[str], str] = str
    """Hides secrets in whatever a grader quotes. Apply it before cutting, which could leave half a secret."""
    blinding: Blinding = field(default_factory=Blinding)


@dataclass(frozen=True)
class Context:
    """What graders may use besides the evidence."""

    sandbox: Sandbox
    reference_cannot_run: Callable[[], Awaitable[bool]] | None = None
    """Whether the check cannot run on the known solution either. Asked only where it matters, as it takes a run."""
    keep_workspace: bool = False
    """Another round or a counter's command may follow, which must meet no hidden file."""
    check_folder: Path | None = None
    """Where the task's `check_setup` has installed what the check needs."""
    judge_room: int | None = None
    """The most characters of evidence that the judge takes. None without a judge."""


class Finding(NamedTuple):
    """What one grader made of the evidence. Without a `fault`, it passed."""

    fault: str | None = None
    output: str | None = None
    """The output of the command that the grader ran."""
    error: str | None = None
    """The kind of error, where it could not do its job. `fault` then says why."""
    cannot_run: bool = False
    """The grader's command was not there to run, which may be the agent's doing or the task's."""
    proof: str = ""
    """A sentence of evidence, where it passed."""
    partial: float = 0
    """The share that it earns in spite of its fault."""
    times: int | None = None
    """How many calls, loads or files it found."""
    question: Question | None = None
    """What a judge must decide before there is a finding."""
