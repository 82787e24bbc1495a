"""Each comparison's forks, grouped by cause. This is the one part of a summary that needs more than the results."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.coupling import ForkCause, ForkGroup
from armrunner.analysis.forks import ForkFinder
from armrunner.analysis.results import Match, RunResults
from armrunner.analysis.summary import Summary

_NO_DIGITS = str.maketrans("", "", "0123456789")


def with_fork_causes(summary: Summary, run_results: RunResults, finder: ForkFinder) -> Summary:
    def explained(comparison: Comparison) -> Comparison:
        if not (comparison.forks and comparison.forked):
            return comparison
        matches = (match for each in run_results.matches(comparison.arm).values() for match in each)
        causes = _grouped(matches, finder)
        return replace(comparison, forks=replace(comparison.forks, causes=causes))

    return replace(summary, comparisons=[explained(each) for each in summary.comparisons])


def _grouped(matches: Iterable[Match], finder: ForkFinder) -> list[ForkGroup]:
    groups: dict[ForkCause, list[tuple[ForkCause, Match]]] = defaultdict(list)
    for match in matches:
        if fork := finder.fork_of(match):
            groups[replace(fork.cause, before=None, after=None)].append((fork.cause, match))
    return sorted(map(_group, groups.values()), key=lambda group: -group.blocks)


def _group(forks: list[tuple[ForkCause, Match]]) -> ForkGroup:
    """The example is the commonest, where line numbers and the like do not count."""
    forms = [f"{cause.before}\0{cause.after}".translate(_NO_DIGITS) for cause, _ in forks]
    typical, (example, _) = forks[forms.index(Counter(forms).most_common(1)[0][0])]
    return ForkGroup(
        cause=typical,
        task=example.task,
        attempt=example.attempt,
        blocks=len(forks),
        arm_passed=sum(ours.passed for _, (ours, _) in forks),
        baseline_passed=sum(theirs.passed for _, (_, theirs) in forks),
    )
