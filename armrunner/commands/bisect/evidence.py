"""What the trials so far say about where each task broke."""

from collections import Counter
from collections.abc import Iterable
from math import exp, inf, lgamma, log
from typing import NamedTuple, Protocol

from armrunner.commands.bisect.history import History, Weights
from armrunner.store.result import Result

_DROP_TO_SEARCH = 0.4
_DROP_TO_GO_ON = 0.2
_SAME_CAUSE = 0.8
"""The prior chance that a broken task shares the others' commit."""
_ROUNDING = 1e-9


class Count(NamedTuple):
    passed: int
    failed: int

    @property
    def trials(self) -> int:
        return self.passed + self.failed

    @property
    def rate(self) -> float:
        return self.passed / self.trials


class Outcomes:
    """The scored trials by commit. Errors never get in, so none is read as good or bad."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[tuple[str, bool]]] = {}

    def add(self, commit: str, results: Iterable[Result]) -> None:
        if scored := [(result.task, result.passed) for result in results if result.is_scored]:
            self._counts.setdefault(commit, Counter()).update(scored)

    @property
    def commits(self) -> list[str]:
        return list(self._counts)

    def count(self, task: str, *commits: str) -> Count:
        tallies = [self._counts[commit] for commit in commits if commit in self._counts]
        return Count(*(sum(tally[task, passed] for tally in tallies) for passed in (True, False)))


class Evidence(Protocol):
    """A way to judge from the trials which commit broke each task."""

    def is_broken(self, good: Count, bad: Count, *, first_look: bool) -> bool:
        """Whether a task's outcomes at the two ends make it worth searching for."""

    def fails_at(self, commit: str, task: str) -> bool: ...

    def weigh(self, suspects: list[str], tested: list[str], tasks: list[str]) -> dict[str, Weights]:
        """For each task, the chance that each suspect broke it. The rest of 1 is the chance that none did."""


class Exact:
    """The evidence of scripted decisions, where one fail makes a commit bad."""

    def __init__(self, history: History, outcomes: Outcomes) -> None:
        self._history = history
        self._outcomes = outcomes

    def is_broken(self, good: Count, bad: Count, *, first_look: bool) -> bool:
        return bool(good.passed and not good.failed and bad.failed)

    def fails_at(self, commit: str, task: str) -> bool:
        return bool(self._outcomes.count(task, commit).failed)

    def weigh(self, suspects: list[str], tested: list[str], tasks: list[str]) -> dict[str, Weights]:
        holds = self._history.holds
        failing = [commit for commit in tested if any(self.fails_at(commit, task) for task in tasks)]
        bad = min(failing, key=self._history.commits.index)
        # A good commit that holds the bad one has had the bug fixed, and clears nothing.
        good = [commit for commit in tested if commit not in failing and not holds(commit, bad)]
        left = [each for each in suspects if holds(bad, each) and not any(holds(commit, each) for commit in good)]
        for commit in failing:  # a fail that shares no suspect with the rest comes from a second bug
            left = [each for each in left if holds(commit, each)] or left
        return {task: dict.fromkeys(left, 1 / len(left)) for task in tasks if self.fails_at(bad, task)}


class Bayesian:
    """For a real model: a task has one unknown pass rate in the commits that hold its bug, and one in the others.

    Both rates have uniform priors and are integrated out, so few trials at the ends make for little certainty.
    """

    def __init__(self, history: History, outcomes: Outcomes, tasks_checked: int) -> None:
        self._history = history
        self._outcomes = outcomes
        self._tasks_checked = tasks_checked

    def is_broken(self, good: Count, bad: Count, *, first_look: bool) -> bool:
        least = _DROP_TO_SEARCH if first_look else _DROP_TO_GO_ON
        return bool(good.trials and bad.trials) and good.rate - bad.rate >= least - _ROUNDING

    def fails_at(self, commit: str, task: str) -> bool:
        here, good, bad = (self._outcomes.count(task, at) for at in (commit, self._history.good, self._history.bad))
        return bool(here.trials) and here.rate < (good.rate + bad.rate) / 2

    def weigh(self, suspects: list[str], tested: list[str], tasks: list[str]) -> dict[str, Weights]:
        # The more tasks were checked, the likelier it is that a few dropped by luck.
        changed = len(tasks) / (self._tasks_checked + 1)
        sides = {each: tuple(self._history.holds(commit, each) for commit in tested) for each in suspects}
        shared, alone, total = {}, {}, {}
        for task in tasks:
            fits, unchanged = self._fits(task, tested, sides)
            shared[task] = {each: changed * _SAME_CAUSE * fit for each, fit in fits.items()}
            alone[task] = {each: changed * (1 - _SAME_CAUSE) * fit / len(suspects) for each, fit in fits.items()}
            otherwise = sum(alone[task].values()) + (1 - changed) * unchanged
            total[task] = {each: shared[task][each] + otherwise for each in suspects}
        common = _normalised({each: sum(log(total[task][each]) for task in tasks) for each in suspects})
        weights = {}
        for task in tasks:
            scale = {each: common[each] / total[task][each] for each in suspects}
            anywhere = sum(scale.values())
            weights[task] = {each: shared[task][each] * scale[each] + alone[task][each] * anywhere for each in suspects}
        return weights

    def _fits(self, task: str, tested: list[str], sides: dict[str, tuple[bool, ...]]) -> tuple[Weights, float]:
        """The relative likelihood of the task's trials if each suspect broke it, and if none did."""

        def fit(side: tuple[bool, ...]) -> float:
            after = [commit for commit, is_after in zip(tested, side, strict=True) if is_after]
            before = [self._history.good, *(commit for commit in tested if commit not in after)]
            return sum(_log_likelihood(self._outcomes.count(task, *commits)) for commits in (before, after))

        no_change = (False,) * len(tested)
        by_side = {side: fit(side) for side in {*sides.values(), no_change}}
        best = max(by_side.values())
        return {each: exp(by_side[side] - best) for each, side in sides.items()}, exp(by_side[no_change] - best)


def _log_likelihood(count: Count) -> float:
    return lgamma(count.passed + 1) + lgamma(count.failed + 1) - lgamma(count.trials + 2)


def _normalised(logs: Weights) -> Weights:
    best = max(logs.values(), default=-inf)
    weights = {commit: exp(value - best) for commit, value in logs.items()}
    total = sum(weights.values())
    return {commit: weight / total for commit, weight in weights.items()}
