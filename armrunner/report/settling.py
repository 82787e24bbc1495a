"""What an inconclusive run could have seen, and what would settle it. Sentences are Markdown."""

from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.differences import MeanDifference
from armrunner.analysis.resolution import resolution_of_spending
from armrunner.report.formatting import amount, percent, plural
from armrunner.stats.power import ASSUMED_FLIP_RATE, fewest_differing


def what_would_settle_passes(comparison: Comparison, rivals: int) -> str:
    if comparison.resolvable_gap is None:
        small = _too_small(comparison, fewest_differing(comparisons=rivals))
        return f"{small}{_if_real(comparison, comparison.scope)}{_or_these_tasks(comparison)}"
    seen = f"This run could have seen a gap of about {100 * comparison.resolvable_gap:.0f} points"
    steady = not (comparison.steadiness and comparison.steadiness.flips) or comparison.scope == "any"
    if steady and not (comparison.wins or comparison.losses):
        where = "the blocks that fork" if comparison.forks else _units(comparison)
        seen += f" (assuming that luck alone changes the outcome of {percent(ASSUMED_FLIP_RATE)} of {where})"
    return f"{seen}{_if_real(comparison, comparison.scope)}"


def what_would_settle_a_mean(comparison: Comparison, found: MeanDifference, rivals: int) -> str:
    units = found.blocks if comparison.scope == "these" else found.tasks
    if units < (fewest := fewest_differing(comparisons=rivals, sequential=True)):  # either is held to 4%
        return f"{_too_small(comparison, fewest)}{_if_real(found, comparison.scope)}{_or_these_tasks(comparison)}"
    if (gap := found.resolvable_gap) is None:
        return f"This run shows no noise by which to size a gap{_if_real(found, comparison.scope)}"
    size = (
        f"{amount(100 * gap, digits=2)} points" if comparison.metric == "score" else f"{amount(gap, digits=2)} a trial"
    )
    return f"This run could have seen a gap of about {size}{_if_real(found, comparison.scope)}"


def what_would_settle_spending(comparison: Comparison) -> str:
    if comparison.verdict != "inconclusive" or not (spending := comparison.spending) or not spending.tasks:
        return ""
    blocks = comparison.efficiency[comparison.metric].blocks if comparison.scope == "these" else None
    gap, more_tasks, repeats = resolution_of_spending(spending, blocks)
    if gap is None:
        return ""
    seen = f" This run could have seen a change of about {gap:.0%}"
    more = _new_run(repeats) if repeats else more_tasks and f"about {plural(more_tasks, 'more task')}"
    return f"{seen}; if the change that it saw is real, {more} would settle it." if more else f"{seen}."


def _units(comparison: Comparison) -> str:
    return "blocks" if comparison.scope == "these" else "tasks"


def _too_small(comparison: Comparison, fewest: int) -> str:
    units = f"{fewest} {_units(comparison)}"
    return f"A run this small cannot confirm any gap, as a verdict takes at least {units} on which the arms differ"


def _or_these_tasks(comparison: Comparison) -> str:
    if comparison.scope == "these":
        return ""
    return " A new run with `--scope these` and repeats can give a verdict on these tasks only."


def _if_real(found: Comparison | MeanDifference, scope: str) -> str:
    if found.repeats_to_settle:
        return f"; if the observed gap is real, {_new_run(found.repeats_to_settle)} would settle it."
    if found.tasks_to_settle:
        return f"; if the observed gap is real, about {plural(found.tasks_to_settle, 'more task')} would settle it."
    more = "repeats" if scope == "these" else "tasks"
    return f". It saw none, so there is no telling how many more {more} would settle it."


def _new_run(repeats: int) -> str:
    return f"a new run with about `--repeat {repeats}`"
