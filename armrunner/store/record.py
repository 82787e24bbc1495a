"""run.json: what a run was asked to do, and with what."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from armrunner.arms.arm import Arm
from armrunner.settings.models import name_on, name_without
from armrunner.settings.schema import Settings, Thinking
from armrunner.settings.shard import Shard
from armrunner.store.result import BlockKey, Key
from armrunner.store.schedule import Block, blocks
from armrunner.store.trial_limits import KeptLimits, TrialLimits
from armrunner.tasks.task import Suite, Task

SCHEMA = 1
_PROMPT_KEPT = 500

CANNOT_BE_KEPT = "The budget cannot be kept"


class TaskInfo(Struct, frozen=True):
    """What run.json says about a task. The task itself is in tasks.jsonl."""

    id: str
    family: str
    suite: str
    hash: str
    is_question: bool = False
    subjects: list[str | None] = []
    """For each of its expectations, the tool or the skill that it is about. Empty without `[[expect]]` entries."""
    stops_early: bool = False
    needs_no_tool: bool = False
    prompt: str | None = None
    """The start of the prompt, where an expectation is about a skill."""

    @classmethod
    def of(cls, task: Task, suite: str) -> "TaskInfo":
        built_in = [None] * len(task.built_in_graders)
        return cls(
            task.id,
            task.family,
            suite,
            task.digest(),
            is_question=task.calls is not None,
            subjects=[*built_in, *(expected.subject for expected in task.expect)] if task.expect else [],
            stops_early=task.stop_after is not None,
            needs_no_tool=task.needs_no_tool,
            prompt=task.prompt[:_PROMPT_KEPT] if any(expected.skill for expected in task.expect) else None,
        )


class Stop(Struct, frozen=True):
    """Why a run ended before its last trial."""

    reason: Literal["interrupted", "budget", "settled", "errors"]
    detail: str

    @property
    def needs_more_money(self) -> bool:
        """The budget ran out. A run also stops for its budget where costs cannot be tracked."""
        return self.reason == "budget" and not self.detail.startswith(CANNOT_BE_KEPT)


class Loadout(Struct, frozen=True):
    """The tools and the fixed text that an arm gave the model in the preflight. Tokens are estimates: bytes / 4."""

    tools: list[str]
    own_tools: list[str]
    fixed_tokens: int
    """The size of a request with next to no prompt."""
    tool_tokens: int
    differences: list[str]
    """The parts that differ from the baseline's."""
    skills: dict[str, str] = {}
    """Each skill that it offers, with the path in its declaration that brings it, if one does."""


class JudgeSetup(Struct, frozen=True, kw_only=True):
    """A judge, and the way in which it is asked."""

    arm: Arm
    """Its model and its agent, with no tools."""
    agent_version: str
    thinking: Thinking
    fixed_tokens: int
    """The size of what the agent adds to each question."""
    room: int
    """The most characters of evidence that it is shown."""

    @property
    def name(self) -> str:
        return f"{self.arm.model} through {self.arm.agent}, thinking {self.thinking}"

    def rules_like(self, other: "JudgeSetup") -> bool:
        """Whether the two are the same judge, and would be sent the same."""
        return (self.name, self.agent_version, self.room) == (other.name, other.agent_version, other.room)


class RunRecord(Struct, frozen=True, kw_only=True, dict=True):
    schema: int = SCHEMA
    armrunner_version: str
    created_at: str
    project: str
    settings: Settings
    agent_versions: dict[str, str]
    arms: list[Arm]
    suites: list[Suite]
    tasks: list[TaskInfo]
    preflight: dict[str, Loadout] = {}
    judge: JudgeSetup | None = None
    """None unless a task has a `judge` expectation."""
    declared_without: dict[str, list[str]] = {}
    """By arm, the expectations' subjects that it was never meant to have. Its comparisons leave those out."""
    lost_skills: dict[str, list[str]] = {}
    """By arm, the expectations' skills that it was meant to have, and that its version lacks."""
    uncounted: dict[str, list[str]] = {}
    """By arm, the counters about such a tool or skill. Their zero would decide a comparison by construction."""
    no_sandbox: str | None = None
    """Why a trial ran without a sandbox, if any did."""
    notes: list[str] = []
    diagnostic: bool = False
    """The tasks were picked for their earlier outcomes, so they support no verdict."""
    smoke: bool = False
    extended: bool = False
    """Trials were added, fails run again or the question changed, after results could be seen."""
    kept_limits: list[KeptLimits] = []
    uneven: list[BlockKey] = []
    """Blocks whose trials differ in their sandbox or their limits."""
    uneven_load: list[BlockKey] = []
    """Blocks whose trials differ in concurrency or cluster, which matters only to a timeout."""
    settled_without: list[Key] = []
    """Trials that were errors when the early stop settled. Their retries cannot undo that."""
    crashed_alike: list[str] = []
    """The traces of the crashes that stopped the run. A resume runs those trials again."""
    stop: Stop | None = None

    def limits_of(self, block: BlockKey) -> TrialLimits:
        """The limits that a block runs under: those it began with, or else the run's current ones."""
        return self._kept_limits.get(block) or TrialLimits.of(self.settings)

    def settings_of(self, block: BlockKey) -> Settings:
        return kept.applied_to(self.settings) if (kept := self._kept_limits.get(block)) else self.settings

    def arm(self, name: str) -> Arm:
        return next(arm for arm in self.arms if arm.name == name)

    @property
    def listed_models(self) -> list[str]:
        """The models that every arm runs on. Empty with one, which in a run of release 0.1.0 may hold a comma."""
        return self.settings.models if len(self.arms) > len(self.settings.arms) else []

    def declared_name(self, name: str) -> str:
        """The arm's name as `--arms` has it."""
        return name_without(self.arm(name).model, name) if self.listed_models else name

    def by_model(self) -> list["RunRecord"]:
        """The run as one run for each listed model. Arms are compared only within one of these."""
        return [self._on(model) for model in self.listed_models] or [self]

    def _on(self, model: str) -> "RunRecord":
        names = [name_on(model, name) for name in self.settings.arms]
        baseline = self.settings.baseline and name_on(model, self.settings.baseline)
        return replace(
            self,
            settings=replace(self.settings, model=model, arms=names, baseline=baseline),
            arms=[self.arm(name) for name in names],
            declared_without={arm: each for arm, each in self.declared_without.items() if arm in names},
        )

    def identical_arms(self) -> list[list[str]]:
        """The groups of two or more arms that differ only in name."""
        groups: dict[str, list[str]] = {}
        for arm in self.arms:
            groups.setdefault(arm.identity(), []).append(arm.name)
        return [names for names in groups.values() if len(names) > 1]

    @property
    def shard(self) -> Shard | None:
        return Shard.parse(self.settings.shard) if self.settings.shard else None

    @property
    def trials_per_arm(self) -> int:
        return len(self._span)

    @property
    def planned_trials(self) -> int:
        return len(self.arms) * self.trials_per_arm

    def planned_blocks(self) -> Iterator[Block]:
        settings = self.settings
        schedule = blocks((task.id for task in self.tasks), settings.arms, settings.repeat, settings.seed)
        planned, models = islice(schedule, self._span.start, self._span.stop), self.listed_models
        return (block.on_each(models) for block in planned) if models else planned

    def pending_blocks(self, done: set[Key]) -> list[Block]:
        """The planned blocks, each with only the arms whose trials are not `done`."""
        return [
            block._replace(arms=arms)
            for block in self.planned_blocks()
            if (arms := tuple(arm for arm in block.arms if (arm, block.task, block.attempt) not in done))
        ]

    @cached_property
    def _kept_limits(self) -> dict[BlockKey, TrialLimits]:
        return {block: kept.limits for kept in self.kept_limits for block in kept.blocks}

    @property
    def _span(self) -> range:
        """The positions in the schedule that this run, or this shard of it, covers."""
        return (self.shard or Shard(1, 1)).span(len(self.tasks) * self.settings.repeat)
