"""The commits between the two ends, and which of them holds which."""

from collections.abc import Iterable
from itertools import compress

from armrunner.errors import UsageError
from armrunner.git.command import Git
from armrunner.git.refs import resolve_commit

Weights = dict[str, float]
"""For each commit, the chance that it is the first bad one."""

_AS_FLAGS = bytes.maketrans(b"01", b"\0\1")


class History:
    def __init__(self, git: Git, good: str, bad: str) -> None:
        self.git = git
        self.good, self.bad = resolve_commit(git, good), resolve_commit(git, bad)
        _check_order(git, good, bad, self.good, self.bad)
        rows = git("rev-list", "--topo-order", "--reverse", "--parents", self.bad, f"^{self.good}", "--").splitlines()
        self.parents = {commit: parents for commit, *parents in map(str.split, rows)}
        self.commits = list(self.parents)
        """The commits, parents first. The good end is not among them."""
        self._bit = {commit: 1 << index for index, commit in enumerate([*self.commits, self.good])}
        self._held = {self.good: self._bit[self.good]}
        for commit, parents in self.parents.items():
            self._held[commit] = self._bit[commit]
            for parent in parents:
                self._held[commit] |= self._held.get(parent, 0)

    def holds(self, commit: str, other: str) -> bool:
        """Whether `other` is `commit` or an ancestor of it. Nothing before the good end counts."""
        return bool(self._held.get(commit, 0) & self._bit.get(other, 0))

    def shares(self, weights: Weights, commits: Iterable[str]) -> Weights:
        """For each commit, the chance that it is bad: its own weight and that of its ancestors."""
        in_order = [weights.get(commit, 0.0) for commit in self.commits]
        return {
            commit: sum(compress(in_order, f"{self._held[commit]:b}"[::-1].encode().translate(_AS_FLAGS)))
            for commit in commits
        }

    def indistinguishable_groups(self, commits: Iterable[str], skipped: Iterable[str]) -> list[list[str]]:
        """The commits in groups that no step could tell apart, as the same testable commits descend from them."""
        untestable = set(skipped)
        holders = {commit: 0 if commit in untestable else self._bit[commit] for commit in self.commits}
        for commit in reversed(self.commits):
            for parent in self.parents[commit]:
                if parent in holders:
                    holders[parent] |= holders[commit]
        groups: dict[int, list[str]] = {}
        for commit in commits:
            groups.setdefault(holders[commit], []).append(commit)
        return list(groups.values())

    def fork_of(self, commit: str) -> str | None:
        """Where a commit's branch left the good end's history, if it did so before the good end."""
        return None if self.holds(commit, self.good) else self.git.maybe("merge-base", commit, self.good)

    def grown_from(self, fork: str) -> set[str]:
        """The commits that build on `fork` without the good end."""
        later = self.git("rev-list", "--ancestry-path", self.bad, f"^{fork}", "--").split()
        return {commit for commit in later if commit in self.parents and self.fork_of(commit) == fork}

    def title(self, commit: str) -> str:
        return f"{short(commit)} {self._show(commit, '%s')}"

    def byline(self, commit: str) -> str:
        return self._show(commit, "%an, %as")

    def _show(self, commit: str, layout: str) -> str:
        return self.git("rev-list", "--max-count=1", f"--format={layout}", commit, "--").partition("\n")[2]


def short(commit: str) -> str:
    return commit[:12]


def _check_order(git: Git, good: str, bad: str, good_commit: str, bad_commit: str) -> None:
    if good_commit == bad_commit:
        raise UsageError(f"--good {good} and --bad {bad} are the same commit. Name an earlier one as --good.")
    base = resolve_commit(git, f"{good_commit}...{bad_commit}")
    if base == bad_commit:
        raise UsageError(f"--bad {bad} is an ancestor of --good {good}. Swap them.")
    if base != good_commit:
        raise UsageError(
            f"--good {good} is no ancestor of --bad {bad}. Start from their merge base: --good {short(base)}."
        )
