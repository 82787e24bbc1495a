"""A task: a prompt, a starting workspace and a way to grade the result."""

import hashlib
import re
from collections.abc import Mapping
from itertools import compress
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from armrunner.files.tree import Changes, Tree, changes_between, tree_of, with_changes
from armrunner.settings.expectations import Expectation
from armrunner.settings.schema import Call

TASK_ID = re.compile(r"\w[\w.-]*")
BUILT_IN_GRADERS = ("files", "answer", "check")
"""The names of the expectations that expected/, `[answer]` and `check` stand for."""
PLACEHOLDER = "FILL IN:"
"""Starts a text that `tasks new` has left for the user to write."""


class Check(Struct, frozen=True, omit_defaults=True):
    """A shell command that must exit 0 in the finished workspace."""

    command: str
    timeout: float = 60
    hidden: Tree = {}
    """Files that join the workspace only after the agent has ended."""
    setup: str | None = None
    """Installs what the command needs."""
    restore: list[str] = []
    """Patterns of the paths that are put back as they were at the start."""


class Answer(Struct, frozen=True, omit_defaults=True):
    """What the agent's final message must say. Every condition that is set must hold."""

    equals: str | None = None
    contains: list[str] = []
    matches: str | None = None


class Repository(Struct, frozen=True, omit_defaults=True):
    """A commit that the workspace starts from, without its history."""

    source: str
    commit: str
    setup: str | None = None


class Drift(Struct, frozen=True, omit_defaults=True):
    """A change made behind the agent's back, after its first read and before its edit."""

    changes: Changes
    reference: Changes
    """The solution that keeps that change, relative to the start."""
    may_refuse: bool = False
    """Leaving the files as the change left them passes too."""


class Harbor(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a Harbor task has besides a workspace and a check."""

    workdir: str
    """Where the sandbox shows the workspace."""
    outside: Tree = {}
    """The image's other files, by their path from the root."""
    env: dict[str, str] = {}
    tests: Tree
    tests_env: dict[str, str] = {}
    tests_offline: bool = False
    solution: Tree = {}
    solution_env: dict[str, str] = {}
    solve_first: bool = False
    """Run the solution before the tests, to prove that they can be passed."""


class Task(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    family: str
    prompt: str
    turns: list[str] = []
    """The prompts that follow the first, in the same conversation."""
    workspace: Tree = {}
    """The starting files; laid over the repository's, where there is one."""
    repository: Repository | None = None
    reference: Changes | None = None
    """A known solution. Empty for a no-op task, None where none is known."""
    detours: list[Changes] = []
    """States that the prompt asks for on the way to the reference, each relative to the start."""
    restated: dict[str, int] = {}
    """By path, a line that the prompt asks to set to what it already is."""
    drift: Drift | None = None
    uncommitted: Changes | None = None
    """If set, the workspace is committed to a new git repository, and these changes are then made."""
    calls: dict[str, list[Call]] | None = None
    """For a question: by arm, the calls with which the scripted model answers it."""
    compare: Literal["exact", "text", "off"] = "exact"
    """How the workspace must match the reference. `text` forgives trailing whitespace and line endings."""
    ignore: list[str] = []
    check: Check | None = None
    harbor: Harbor | None = None
    answer: Answer | None = None
    reference_answer: str | None = None
    expect: list[Expectation] = []
    stop_after: int | None = None
    """The trial is ended and graded once its expectations are settled, or at this many model calls."""
    timeout: float | None = None
    noop: bool = False
    """Leaving the workspace as it is passes, on purpose."""

    @property
    def prompts(self) -> list[str]:
        return [self.prompt, *self.turns]

    @property
    def known_answer(self) -> str | None:
        """A final message that passes the answer grader."""
        if self.reference_answer is not None or not self.answer:
            return self.reference_answer
        return self.answer.equals or "\n".join(self.answer.contains) or None

    @property
    def built_in_graders(self) -> list[str]:
        """Those of `BUILT_IN_GRADERS` that it uses."""
        return list(compress(BUILT_IN_GRADERS, (self.compare != "off", self.answer, self.check)))

    @property
    def can_be_graded(self) -> bool:
        return bool(self.built_in_graders or self.expect)

    @property
    def needs_no_tool(self) -> bool:
        """Whether a message alone could pass, with no file to look at first."""
        is_only_words = all(each.message or each.judge or each.max == 0 for each in self.expect)
        has_files = self.workspace or self.repository or self.reference or self.check or self.harbor
        return is_only_words and not has_files

    @property
    def expected(self) -> Tree:
        return with_changes(self.workspace, self.reference or {})

    def digest(self) -> str:
        # Defaults are omitted, so a field added later leaves existing digests as they are.
        # A commit is the same wherever its repository is kept.
        content = replace(self, repository=self.repository and replace(self.repository, source=""))
        return hashlib.sha256(msgspec.json.encode(content, order="sorted")).hexdigest()


class Suite(Struct, frozen=True):
    name: str
    size: int
    note: str | None = None
    """What a report should say about these tasks."""


def family_of(task_id: str) -> str:
    return re.split(r"-(?=\d)", task_id, maxsplit=1)[0]


def edit_task(
    task_id: str,
    prompt: str,
    before: Mapping[str, str | bytes],
    after: Mapping[str, str | bytes],
    family: str | None = None,
) -> Task:
    """A task that must turn one whole tree into another, byte for byte."""
    workspace = tree_of(before)
    return Task(
        id=task_id,
        family=family or family_of(task_id),
        prompt=prompt,
        workspace=workspace,
        reference=changes_between(workspace, tree_of(after)),
        noop=workspace == tree_of(after),
    )
