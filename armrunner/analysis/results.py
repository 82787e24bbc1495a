"""A run's results, indexed by trial, and the measures that can be taken of them."""

from collections.abc import Callable
from functools import cached_property
from itertools import takewhile

from msgspec.structs import replace

from armrunner.arms.arm import Arm
from armrunner.providers.names import is_scripted, same_model
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord
from armrunner.store.result import Key, Result
from armrunner.store.schedule import shuffled

Measure = Callable[[Result], float | None]
Match = tuple[Result, Result]
"""An arm's trial and the baseline's, from one block."""
_ALIAS_ADDED = (
    "The model answered under a name that is now an alias. The trial went unchecked, so it must be run again."
)


def _cache_tokens(result: Result) -> int | None:
    read, written = result.tokens.cache_read, result.tokens.cache_write
    return None if read is None and written is None else (read or 0) + (written or 0)


def _counted(result: Result, counts: dict[str, int]) -> int | None:
    return sum(counts.values()) if result.reported_events else None


MEASURES: dict[str, Measure] = {
    "cost": lambda result: result.cost,
    "tokens": lambda result: result.tokens.total,
    "input-tokens": lambda result: result.tokens.input,
    "output-tokens": lambda result: result.tokens.output,
    "cache-tokens": _cache_tokens,
    "time": lambda result: result.seconds,
    "model-calls": lambda result: result.model_calls or None,  # none reported is not none made
    "tool-calls": lambda result: _counted(result, result.tool_calls),
    "tool-errors": lambda result: _counted(result, result.tool_errors),
}


def baseline_of(arms: list[Arm], named: str | None) -> str:
    """The arm that was named as the baseline, else the first at a git ref, else the first."""
    at_refs = (arm.name for arm in arms if arm.snapshot and arm.snapshot.source.startswith("ref:"))
    return named or next(at_refs, arms[0].name)


def candidates_of(arms: list[Arm], baseline: str) -> list[str]:
    """The arms that the verdict is about: those from the working tree, or else all but the baseline."""
    others = [arm for arm in arms if arm.name != baseline]
    working = [arm for arm in others if arm.snapshot and arm.snapshot.source == "working"]
    return [arm.name for arm in working or others]


def _failed_only_for_an_alias(result: Result, arm: Arm) -> bool:
    """Whether it failed only for a name that has since been declared an alias."""
    aliases = arm.provider.aliases
    return bool(aliases) and all(same_model(arm.model, name, aliases) for name in result.models)


class RunResults:
    """A run's record with every try in `lines`, and each trial's last try in `latest`."""

    def __init__(self, record: RunRecord, lines: list[Result]) -> None:
        self.record = record
        self.lines: list[Result] = []
        self.latest: dict[Key, Result] = {}
        for line in lines:
            self.add(line)
        self.under_way: set[Key] = set()
        """Trials that this process has yet to finish, whatever lines they have from earlier tries."""
        self.arms = [arm.name for arm in record.arms]
        self.baseline = baseline_of(record.arms, record.settings.baseline)
        self.candidates = candidates_of(record.arms, self.baseline)
        self.attempts = range(1, record.settings.repeat + 1)

    @classmethod
    def read(cls, folder: RunFolder, record: RunRecord | None = None) -> "RunResults":
        """The results in a run folder, counted by its own run.json unless another `record` is given."""
        return cls(record or folder.read_record(), folder.read_results())

    @property
    def scripted(self) -> bool:
        return any(is_scripted(arm.model) for arm in self.record.arms)

    @property
    def gives_verdict(self) -> bool:
        return not (self.scripted or self.record.diagnostic or self.record.shard)

    @cached_property
    def scheduled_tasks(self) -> list[str]:
        return shuffled((task.id for task in self.record.tasks), self.record.settings.seed)

    @property
    def question(self) -> tuple[str, str, bool]:
        """The baseline, the metric and the early stop. Changing them after results were seen voids the p-value."""
        return self.baseline, self.record.settings.metric, self.record.settings.early_stop

    def as_counted(self, result: Result) -> Result:
        """A trial's next try as it is counted, given its earlier tries and the model aliases known by now."""
        if result.failure == "model-mismatch" and _failed_only_for_an_alias(result, self.record.arm(result.arm)):
            result = replace(result, status="error", failure="runner", detail=_ALIAS_ADDED)
        if not self.record.settings.oracle_recoveries:
            return result
        before = self.latest.get(result.key)
        follows_one = before and not before.is_scored and before.recovery_cut_off
        if result.recovery_cut_off or follows_one or (not result.is_scored and len(result.round_details) > 1):
            return replace(result, recovery_cut_off=True, first_pass=False)
        return result

    def add(self, result: Result) -> None:
        result = self.as_counted(result)
        self.lines.append(result)
        self.latest[result.key] = result

    def trials(self, arm: str, task: str) -> list[Result]:
        return [result for attempt in self.attempts if (result := self.latest.get((arm, task, attempt)))]

    def scored(self, arm: str, task: str) -> list[Result]:
        return [result for result in self.trials(arm, task) if result.is_scored]

    def matches(self, arm: str) -> dict[str, list[Match]]:
        """The blocks in which both the arm and the baseline were scored, by task in scheduled order."""
        by_task = {
            task: [match for attempt in self.attempts if (match := self.match(arm, task, attempt))]
            for task in self.scheduled_tasks
        }
        return {task: matches for task, matches in by_task.items() if matches}

    def match(self, arm: str, task: str, attempt: int) -> Match | None:
        ours, theirs = (self.latest.get((name, task, attempt)) for name in (arm, self.baseline))
        return (ours, theirs) if ours and theirs and ours.is_scored and theirs.is_scored else None

    def has_ended(self, arm: str, task: str) -> bool:
        """Whether the task's first attempt is over for both the arm and the baseline."""
        keys = [(name, task, 1) for name in (arm, self.baseline)]
        return all(key in self.latest and key not in self.under_way for key in keys)

    def was_settled_without(self, arm: str, task: str) -> bool:
        """Whether the early stop settled without the task's first attempt."""
        return any((name, task, 1) in self._settled_without for name in (arm, self.baseline))

    @cached_property
    def _settled_without(self) -> set[Key]:
        return set(self.record.settled_without)

    def early_stop_matches(self, arm: str) -> list[Match]:
        """The blocks that an early stop may look at: first attempts, up to the first that has not ended.

        Going by the order of finishing would favour whichever outcome is quicker.
        """
        on_time = (task for task in self.scheduled_tasks if not self.was_settled_without(arm, task))
        late = (task for task in self.scheduled_tasks if self.was_settled_without(arm, task))
        tasks = [*takewhile(lambda task: self.has_ended(arm, task), on_time), *late]
        return [match for task in tasks if (match := self.match(arm, task, 1))]


def totals(matches: list[Match], measure: str) -> tuple[float, float] | None:
    """Each side's total over the blocks in which both reported the measure."""
    values = [(MEASURES[measure](ours), MEASURES[measure](theirs)) for ours, theirs in matches]
    known = [(ours, theirs) for ours, theirs in values if ours is not None and theirs is not None]
    return (sum(ours for ours, _ in known), sum(theirs for _, theirs in known)) if known else None
