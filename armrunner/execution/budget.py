"""Keeping a run within `--budget`."""

from collections import Counter
from collections.abc import Iterable

from armrunner.execution.judge_limits import JudgeAccount
from armrunner.settings.schema import Settings
from armrunner.store.record import CANNOT_BE_KEPT, Stop
from armrunner.store.result import Key, Result

_ROUNDING = 1e-9


class Budget:
    def __init__(self, settings: Settings, arms: Iterable[str], *, has_judge: bool = False) -> None:
        self.judge = JudgeAccount()
        self._has_judge = has_judge
        self._limit = settings.budget
        self._trial_limit = settings.trial_budget
        self._unpriced_arms = set(arms)
        self._reported = 0.0
        self._highest_cost = 0.0
        self._unreported: Counter[float] = Counter()
        """How many trials ended with an unknown cost, by the part of it that they did report."""
        self._shared = 0.0
        """What those trials did not pay of that."""
        self._under_way: dict[Key, float] = {}
        """What each running trial has paid so far, where the gateway tells."""
        self._result_without_cost: Result | None = None
        self.has_refused_a_call = False

    @property
    def allowance(self) -> float:
        """What a trial and its judge are taken to cost until they have said."""
        return self._agents_allowance + self.judge.allowance

    @property
    def _agents_allowance(self) -> float:
        return self._trial_limit or self._highest_cost

    @property
    def spent(self) -> float:
        unreported = sum(count * max(part, self._agents_allowance) for part, count in self._unreported.items())
        return self._reported + unreported - self._shared + self.judge.spent

    def allow_for(self, pending: Iterable[Settings]) -> None:
        """Raise the allowance to the highest `--trial-budget` that a pending block has kept from before a resume."""
        if self._trial_limit:
            self._trial_limit = max([self._trial_limit, *(settings.trial_budget or 0 for settings in pending)])

    def charge(self, result: Result) -> None:
        self.judge.charge(result)
        self._under_way.pop(result.key, None)
        if result.cost is not None:
            self._highest_cost = max(self._highest_cost, result.cost)
            self._reported += result.known_billed
            if result.is_scored:
                self._unpriced_arms.discard(result.arm)
        elif not result.never_reached_the_model and not result.reused_from:
            self._unreported[result.partial_cost] += 1
            self._shared += result.shared_cost
            self._highest_cost = max(self._highest_cost, result.partial_cost)
            if result.is_scored and result.arm in self._unpriced_arms:
                self._result_without_cost = result

    def affords(self, trials: int, running: int) -> bool:
        """Whether that many more trials can be paid for, beside those that are under way."""
        if self._limit is None:
            return True
        if self._unpriced_arms and not self._trial_limit and running:
            return False  # until each arm has shown a cost, one block at a time
        if self._has_judge and not self.judge.has_shown_a_cost and running:
            return False
        if self._cannot_track_cost or self.judge.reports_no_cost:
            return False
        return self.spent + (trials + running) * self.allowance <= self._limit + _ROUNDING

    async def affords_call(self, key: Key, paid: float) -> bool:
        """Whether a running trial, which has paid so much, may make another model call."""
        self._under_way[key] = paid
        affords = self._limit is None or self.spent + sum(self._under_way.values()) < self._limit - _ROUNDING
        self.has_refused_a_call |= not affords
        return affords

    def affords_retry(self, running: int) -> bool:
        """Whether another try can be paid for. `running` includes the trial that asks."""
        return self._limit is None or self.spent + running * self.allowance <= self._limit + _ROUNDING

    def stop(self) -> Stop:
        if self.judge.reports_no_cost:
            return Stop(
                "budget",
                f"{CANNOT_BE_KEPT}, as the judge reports neither tokens nor a cost. Start a new run with "
                "another --judge or --judge-agent, or without --budget.",
            )
        if self._cannot_track_cost and self._result_without_cost:
            arm = self._result_without_cost.arm
            return Stop(
                "budget",
                f"{CANNOT_BE_KEPT}, as '{arm}' reported no cost and its model has no known "
                "price. Give --trial-budget, or set the price in armrunner.toml and start a new run.",
            )
        return Stop(
            "budget",
            f"The budget of ${self._limit:g} ran out: ${self.spent:.4g} is spent, and a trial may cost "
            f"${self.allowance:.4g}. Give a larger --budget.",
        )

    @property
    def _cannot_track_cost(self) -> bool:
        """Whether trials end without a cost, and there is no amount to charge in its place."""
        return self._result_without_cost is not None and not self._agents_allowance
