"""Running one commit at a time, within one budget, and picking up the steps that are already on disk."""

import dataclasses
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from msgspec.structs import replace

from armrunner.agents.registry import agent_of
from armrunner.analysis.results import RunResults
from armrunner.commands.bisect.folder import SearchFolder
from armrunner.commands.bisect.history import short
from armrunner.commands.bisect.options import BisectOptions
from armrunner.errors import Announce, UsageError
from armrunner.execution.budget import Budget
from armrunner.execution.executor import Progress
from armrunner.execution.run import execute_plan
from armrunner.planning.block_conditions import is_unaffected_by_limits
from armrunner.planning.plan import Plan, plan_run
from armrunner.planning.resume import plan_resume
from armrunner.store.failures import rules_for
from armrunner.store.folder import RunFolder
from armrunner.store.record import RunRecord, Stop
from armrunner.store.result import Result
from armrunner.store.trial_limits import TrialLimits

Display = Callable[[], AbstractContextManager[Progress]]
"""Shows one run's progress."""


class StoppedError(Exception):
    """The search cannot go on now, and can be continued."""

    def __init__(self, stop: Stop) -> None:
        self.stop = stop


class UnloadableError(Exception):
    """The commit does not load, though the good end does with the same settings."""


@dataclass(frozen=True)
class Step:
    """The run at one commit."""

    folder: RunFolder
    run_results: RunResults

    @classmethod
    def read(cls, folder: RunFolder) -> "Step":
        return cls(folder, RunResults.read(folder))

    @property
    def commit(self) -> str:
        return _commit_of(self.run_results.record)

    @property
    def results(self) -> list[Result]:
        return list(self.run_results.latest.values())

    @property
    def errors(self) -> list[Result]:
        return [result for result in self.results if not result.is_scored]

    @property
    def is_finished(self) -> bool:
        stop = self.run_results.record.stop
        ended = len(self.results) == self.run_results.record.planned_trials
        gave_up = bool(self.errors and stop and stop.reason == "errors")
        return (ended or gave_up) and all(rules_for(error.failure).untestable for error in self.errors)


class Steps:
    def __init__(self, options: BisectOptions, folder: SearchFolder, announce: Announce, display: Display) -> None:
        self._options = options
        self._folder = folder
        self._announce = announce
        self._display = display
        self.all = [Step.read(run) for run in folder.runs()]
        """The steps so far. The first is at the good end, and the second at the bad one."""
        self._check_limits()

    def plan_end(self, flag: str, commit: str) -> Plan:
        try:
            return self._plan(commit)
        except UsageError as error:
            if short(commit) not in str(error):  # an unknown task or a missing key is no fault of the commit
                raise
            raise UsageError(f"Both ends must load, and {flag} does not. {error}") from error

    def plan(self, commit: str) -> Plan:
        try:
            plan = self._plan(commit)
        except UsageError as error:
            self._plan(self._options.history.good)  # if this is refused too, the commit is not to blame
            raise UnloadableError(str(error)) from error
        if (
            self.all[0].run_results.record.arms[0].config.loads_anything
            and not plan.record.arms[0].config.loads_anything
        ):
            raise UnloadableError("It has nothing to load.")
        return plan

    def run(self, plan: Plan, tasks: list[str] | None = None) -> Step:
        """Run a new step, on only `tasks` if given. Every step uses the first one's copy of the tasks."""
        record = replace(plan.record, settings=replace(plan.record.settings, budget=self._budget_left(None)))
        if self.all:
            first = self.all[0]
            versions = first.run_results.record.agent_versions
            if not all(agent_of(arm).can_run_as(versions.get(arm.cli, "")) for arm in record.arms):
                used = ", ".join(f"{name} {version}" for name, version in versions.items())
                raise UsageError(f"This search began with {used}. Install that again, or choose another --out.")
            frozen = {name: task for name, task in first.folder.read_tasks().items() if not tasks or name in tasks}
            record = replace(
                record,
                agent_versions=versions,
                tasks=[info for info in first.run_results.record.tasks if info.id in frozen],
            )
            plan = dataclasses.replace(plan, tasks=frozen)
        folder = self._folder.next_run(_commit_of(record))
        record = replace(record, settings=replace(record.settings, out=str(folder.path)))
        self.all.append(self._execute(dataclasses.replace(plan, record=record, folder=folder)))
        return self._checked(self.all[-1])

    def finish(self, step: Step) -> Step:
        """The step, resumed if it is unfinished."""
        if step.is_finished:
            return step
        settings = self._options.settings
        flags = {key: getattr(settings, key) for key in ("concurrency", "retries", *TrialLimits.__struct_fields__)}
        flags |= {"out": str(step.folder.path), "budget": self._budget_left(step)}
        index = self.all.index(step)
        self.all[index] = self._execute(plan_resume(self._options.project, flags, [], self._announce))
        return self._checked(self.all[index])

    def _check_limits(self) -> None:
        """Refuse a changed limit that could have changed a trial, as steps are compared with each other."""
        now = TrialLimits.of(self._options.settings)
        for step in self.all:
            for result in step.results:
                was = step.run_results.record.limits_of(result.block)
                if result.is_scored and not is_unaffected_by_limits(result, was, now):
                    old = was.as_flags(was.differing_from(now))
                    raise UsageError(
                        f"This search ran under {old}, and its trials might have ended "
                        "otherwise under the new limits. Keep the old ones, or choose another --out."
                    )

    def _plan(self, commit: str) -> Plan:
        flags = {**self._options.flags, "arms": [self._options.arm_at(commit)], "out": None}
        if self.all:
            flags["model"] = self.all[0].run_results.record.settings.model
        return plan_run(self._options.project, flags, self._announce)

    def _execute(self, plan: Plan) -> Step:
        sandbox = plan.sandbox.hiding(self._folder.path)
        with self._display() as progress:
            report = execute_plan(dataclasses.replace(plan, sandbox=sandbox, is_step=True), progress)
        return Step(report.folder, report.run_results)

    def _charged(self, steps: list[Step]) -> Budget:
        budget = Budget(self._options.settings, self._options.settings.arms)
        for line in (line for step in steps for line in step.run_results.lines):
            budget.charge(line)
        return budget

    def _budget_left(self, step: Step | None) -> float | None:
        """What the other steps leave for this one."""
        limit, whole = self._options.settings.budget, self._charged(self.all)
        if not whole.affords(1, 0):
            raise StoppedError(whole.stop())
        return limit and limit - self._charged([other for other in self.all if other is not step]).spent

    def _checked(self, step: Step) -> Step:
        """The step if it is finished. Otherwise raises StoppedError."""
        stop = step.run_results.record.stop
        if stop and stop.reason == "interrupted":
            raise StoppedError(stop)
        if step.is_finished:
            return step
        if stop and stop.reason == "budget" and not (whole := self._charged(self.all)).affords(1, 0):
            raise StoppedError(whole.stop())  # in the terms of the search, not of the step
        if not stop:
            error = next(error for error in step.errors if not rules_for(error.failure).untestable)
            where = f"{short(step.commit)} is neither good nor bad, as {error.task} had a {error.failure} error"
            stop = Stop("errors", f"{where}: {error.detail}")
        raise StoppedError(stop)


def _commit_of(record: RunRecord) -> str:
    snapshot = record.arms[0].snapshot
    if not (snapshot and snapshot.commit):
        raise UsageError(f"{record.settings.out} is no step of a search. Move it out of the search's folder.")
    return snapshot.commit
