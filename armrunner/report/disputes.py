"""What the arms disagree on, in summary.md's lists: candidate against baseline apart from the other arms."""

from typing import NamedTuple

from msgspec.structs import replace

from armrunner.analysis.disagreements import Disagreement, disagreements_with_baselines
from armrunner.analysis.expectations import ExpectationOutcome
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import Summary
from armrunner.analysis.tasks import TaskOutcome


class DisputedTasks(NamedTuple):
    steady: list[TaskOutcome]
    """A candidate differs from its baseline in every attempt. Each has only those arms, and one attempt's trials."""
    unsteady: list[TaskOutcome]
    """One of the two also disagrees with itself. Each has only those arms."""
    of_other_arms: list[TaskOutcome]


class DisputedExpectations(NamedTuple):
    leading: list[ExpectationOutcome]
    of_other_arms: list[ExpectationOutcome]


def disputed_expectations(summary: Summary) -> DisputedExpectations:
    leading, found = {arm.name for arm in summary.leading_arms}, DisputedExpectations([], [])
    for outcome in summary.disputed_expectations:
        counts = {arm: (each.met, each.graded) for arm, each in outcome.arms.items()}
        ours = {count for arm, count in counts.items() if arm in leading}
        only_others_differ = len(ours) == 1 < len(set(counts.values()))
        (found.of_other_arms if only_others_differ else found.leading).append(outcome)
    return found


def disputed_tasks(run_results: RunResults, summary: Summary) -> DisputedTasks:
    outcomes = {(arm, outcome.task): outcome for outcome in summary.disagreements for arm in outcome.arms}
    by_baseline: dict[tuple[str, str], list[Disagreement]] = {}
    for each in disagreements_with_baselines(run_results):
        by_baseline.setdefault((each.baseline, each.task), []).append(each)
    leading = {arm.name for arm in summary.leading_arms}
    narrowed = [_narrowed(outcomes[key], found, leading) for key, found in by_baseline.items() if key in outcomes]
    return DisputedTasks(
        steady=[each for each in narrowed if each.steady],
        unsteady=[each for each in narrowed if not each.steady],
        of_other_arms=[
            each for each in summary.disagreements if not any((arm, each.task) in by_baseline for arm in each.arms)
        ],
    )


def _narrowed(outcome: TaskOutcome, found: list[Disagreement], arms: set[str]) -> TaskOutcome:
    steady, example = all(each.steady for each in found), found[0].example[0].attempt
    return replace(
        outcome,
        steady=steady,
        arms={arm: tally for arm, tally in outcome.arms.items() if arm in arms},
        trials=[trial for trial in outcome.trials if trial.arm in arms and (trial.attempt == example or not steady)],
    )
