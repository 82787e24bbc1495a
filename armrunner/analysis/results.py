"""A run's results, indexed by trial, and the measures that can be taken of them."""

from collections.abc import Callable, Iterable
from functools import cached_property

from msgspec.structs import replace

from armrunner.analysis.left_out import Subjects, has_nothing_left, subjects_left_out, without
from armrunner.arms.arm import Arm
from armrunner.providers.names import is_scripted, same_model
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord, TaskInfo
from armrunner.store.result import Key, Result
from armrunner.store.schedule import shuffled

Measure = Callable[[Result], float | None]
Match = tuple[Result, Result]
"""An arm's trial and the baseline's, from one block, graded on the expectations that the two are compared on."""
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
        self.baselines: dict[str, str] = {}
        """By arm, the baseline on its model. That of a baseline is itself."""
        self.candidates: list[str] = []
        """Those of every model, as they share one risk of a false verdict."""
        for part in record.by_model():
            baseline = baseline_of(part.arms, part.settings.baseline)
            self.baselines |= {arm.name: baseline for arm in part.arms}
            self.candidates += candidates_of(part.arms, baseline)
        self.baseline = record.declared_name(self.baselines[self.arms[0]])
        """The baseline as `--baseline` names it. With several models, that is no arm's whole name."""
        self.attempts = range(1, record.settings.repeat + 1)

    @classmethod
    def read(cls, folder: RunFolder, record: RunRecord | None = None) -> "RunResults":
        """The results in a run folder, counted by its own run.json unless another `record` is given."""
        return cls(record or folder.read_record(), folder.read_results())

    def by_model(self) -> list["RunResults"]:
        """The results so far as one run for each model, to describe. A test must see every model's candidates."""
        if not self.record.listed_models:
            return [self]
        return [
            RunResults(part, [line for line in self.lines if line.arm in part.settings.arms])
            for part in self.record.by_model()
        ]

    def within_each_model(self, narrow: Callable[["RunResults"], "RunResults"]) -> "RunResults":
        """The run with the trials that `narrow` leaves of each model's."""
        parts = [narrow(part) for part in self.by_model()]
        return RunResults(self.record, [line for part in parts for line in part.lines]) if parts[1:] else parts[0]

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
    def question(self) -> tuple[str, str, str, bool]:
        """What the verdict answers, and how. Changing that after results were seen voids the p-value."""
        settings = self.record.settings
        return self.baseline, settings.metric, settings.scope, settings.early_stop

    def as_counted(self, result: Result) -> Result:
        """A trial's next try as it is counted, given its earlier tries and the model aliases known by now."""
        if result.failure == "model-mismatch" and _failed_only_for_an_alias(result, self.record.arm(result.arm)):
            result = replace(result, status="error", failure="runner", detail=_ALIAS_ADDED)
        if result.is_scored == (result.score is None):  # an error has no score, and earlier releases wrote none
            result = replace(result, score=float(result.passed) if result.is_scored else None)
        if not self.record.settings.oracle_recoveries:
            return result
        before = self.latest.get(result.key)
        follows_one = before and not before.is_scored and before.recovery_cut_off
        if result.recovery_cut_off or follows_one or (not result.is_scored and len(result.graded_rounds) > 1):
            return replace(result, recovery_cut_off=True, first_pass=False)
        return result

    def add(self, result: Result) -> None:
        result = self.as_counted(result)
        self.lines.append(result)
        self.latest[result.key] = result

    def amend(self, result: Result) -> None:
        """Put a result in the place of its trial's last try."""
        self.lines[self.lines.index(self.latest[result.key])] = result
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

    def match(self, arm: str, task: str, attempt: int, other: str | None = None) -> Match | None:
        """The arm's trial and the other's, by default the baseline's. None unless the two can be compared."""
        sides = (arm, other or self.baselines[arm])
        ours, theirs = (self.latest.get((name, task, attempt)) for name in sides)
        if not (ours and theirs and ours.is_scored and theirs.is_scored):
            return None
        if not (subjects := subjects_left_out(self.record, sides)):
            return ours, theirs
        if has_nothing_left(self._tasks[task], subjects):
            return None
        return without(ours, subjects), without(theirs, subjects)

    def compared_tasks(self, arms: Iterable[str]) -> list[TaskInfo]:
        """The tasks that have an expectation on which all these arms can be compared."""
        subjects = subjects_left_out(self.record, arms)
        return [task for task in self.record.tasks if not has_nothing_left(task, subjects)]

    def leaving_out(self, subjects: dict[str, Subjects]) -> "RunResults":
        """Each trial's last try, graded without its arm's `subjects`. Tasks with nothing left have no trials."""
        lines = [
            without(result, subjects[result.arm])
            for result in self.latest.values()
            if not has_nothing_left(self._tasks[result.task], subjects[result.arm])
        ]
        return RunResults(self.record, lines)

    def as_compared(self) -> "RunResults":
        """The run with each arm graded on what any comparison with the baseline holds it to."""
        if self.record.listed_models:
            return self.within_each_model(RunResults.as_compared)
        others = [arm for arm in self.arms if arm != self.baseline]
        if not (others and any(self.record.declared_without.values())):
            return self
        subjects = {arm: subjects_left_out(self.record, (arm, self.baseline)) for arm in others}
        return self.leaving_out(subjects | {self.baseline: frozenset.intersection(*subjects.values())})

    @cached_property
    def _tasks(self) -> dict[str, TaskInfo]:
        return {task.id: task for task in self.record.tasks}
