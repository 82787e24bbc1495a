"""Choosing the next commit to try, and knowing when to stop."""

from typing import NamedTuple

from armrunner.commands.bisect.evidence import Bayesian, Evidence, Exact, Outcomes
from armrunner.commands.bisect.history import History, Weights

_NEGLIGIBLE = 1e-9
_IN_PLAY = 0.02


class BestGuess(NamedTuple):
    """The best answer so far."""

    commits: list[str]
    """The likeliest first bad commit, or several where skipped commits keep them from being told apart."""
    chance: float
    task: str
    by_task: dict[str, Weights]

    @property
    def weights(self) -> Weights:
        return self.by_task[self.task]

    @property
    def chance_of_no_change(self) -> float:
        return max(0.0, 1 - sum(self.weights.values()))


class Search:
    """Chooses commits, starting from the outcomes at the two ends. The caller adds to `outcomes` and `skipped`."""

    def __init__(
        self, history: History, outcomes: Outcomes, checked: list[str], *, exact: bool, confidence: float
    ) -> None:
        self.history = history
        self.outcomes = outcomes
        self.exact = exact
        self.evidence: Evidence = Exact(history, outcomes) if exact else Bayesian(history, outcomes, len(checked))
        self.skipped: dict[str, str] = {}
        """By commit: why it cannot be tested."""
        self.checked = checked
        self._confidence = 1 - _NEGLIGIBLE if exact else confidence
        self._narrowed = self._broken(checked, first_look=True)
        self._branches: dict[str, set[str]] = {}

    @property
    def tasks(self) -> list[str]:
        """The tasks that pass at the good end and fail at the bad one."""
        return self._broken(self._narrowed, first_look=False)

    def old_failures(self) -> dict[str, set[str]]:
        """The commits of each branch that forked before the good end, where a task still failed.

        Their fails say nothing.
        """
        known = {self.history.good, *self.history.commits}
        forks = [commit for commit in self.outcomes.commits if commit not in known]
        failing = [fork for fork in forks if any(self.evidence.fails_at(fork, task) for task in self.tasks)]
        for fork in failing:
            if fork not in self._branches:
                self._branches[fork] = self.history.grown_from(fork)
        return {fork: self._branches[fork] for fork in failing}

    def lead(self) -> BestGuess | None:
        if not (tasks := self.tasks):
            return None
        suspects = self._suspects()
        tested = [commit for commit in suspects if commit in self.outcomes.commits and commit not in self.skipped]
        by_task = self.evidence.weigh(suspects, tested, tasks)
        groups = self.history.indistinguishable_groups(
            suspects, {*self.skipped, *set(self.history.commits).difference(suspects)}
        )
        leads = (
            BestGuess([commit for commit in group if commit in weights], chance, task, by_task)
            for task, weights in by_task.items()
            for group in groups
            if (chance := sum(weights.get(commit, 0) for commit in group))
        )
        return max(leads, key=lambda lead: lead.chance)

    def next_commit(self) -> str | None:
        """The commit to try next. None once the search is over."""
        if not (lead := self.lead()):
            return None
        if lead.chance >= self._confidence:
            return self._confirmation(lead)
        if not self.exact and lead.chance_of_no_change > 1 - lead.chance_of_no_change - lead.chance:
            ends = (self.history.good, self.history.bad)
            return min(ends, key=lambda end: self.outcomes.count(lead.task, end).trials)
        return self._best_split(lead.weights)

    def _broken(self, tasks: list[str], *, first_look: bool) -> list[str]:
        count, good, bad = self.outcomes.count, self.history.good, self.history.bad
        return [
            task
            for task in tasks
            if self.evidence.is_broken(count(task, good), count(task, bad), first_look=first_look)
        ]

    def _suspects(self) -> list[str]:
        ruled_out = set().union(*self.old_failures().values())
        return [commit for commit in self.history.commits if commit not in ruled_out]

    def _best_split(self, weights: Weights) -> str | None:
        """The commit whose outcome would best halve the suspects' weight."""
        total = sum(weights.values())
        shares = {commit: share / total for commit, share in self.history.shares(weights, self._suspects()).items()}
        skips = [
            share for commit, share in shares.items() if commit in self.skipped and _IN_PLAY < share < 1 - _IN_PLAY
        ]

        def worth(commit: str) -> float:
            balance = min(shares[commit], 1 - shares[commit])
            if len(skips) < 2:
                return balance
            # Commits that do not load come in stretches: look away from them.
            return min(balance, *(abs(shares[commit] - skip) for skip in skips)) + balance / 4

        spent = {*self.skipped, *(self.outcomes.commits if self.exact else ())}
        informative = [
            each for each, share in shares.items() if each not in spent and _NEGLIGIBLE < share < 1 - _NEGLIGIBLE
        ]
        return max(informative, key=worth, default=None)

    def _confirmation(self, lead: BestGuess) -> str | None:
        """A commit still to run, so that the answer rests on runs of the culprit and a parent, not on inference."""
        first, tried = lead.commits[0], {*self.outcomes.commits, *self.skipped}
        parents = self.history.parents[first]
        wanted = [lead.commits[-1], self.history.fork_of(first)]
        if parents and tried.isdisjoint(parents):
            wanted.append(parents[0])
        return next((commit for commit in wanted if commit and commit not in tried), None)
