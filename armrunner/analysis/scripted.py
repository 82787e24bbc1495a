"""The figures of scripted runs: staleness outcomes, the size of answers, and replays."""

from collections import Counter
from typing import get_args

from msgspec import Struct

from armrunner.analysis.results import RunResults
from armrunner.analysis.tasks import TrialRef
from armrunner.gateway.messages import estimate_tokens
from armrunner.scripted.replay import Divergence
from armrunner.store.result import Result, Staleness


class StalenessTally(Struct, frozen=True):
    arm: str
    outcomes: dict[str, int]
    not_landed: int
    """Trials in which the change came too late or never. They are graded as plain edits."""
    unfinished: int
    silently_wrong: list[TrialRef]


class AnswerSize(Struct, frozen=True):
    answered: bool
    calls: int
    bytes: int
    tokens: int
    ratio: float | None
    """The bytes as a multiple of the baseline's. None where those are zero, or either did not hold the answer."""


class AnswerRow(Struct, frozen=True):
    question: str | None
    """None for the total, which is over the questions that every arm answered."""
    arms: dict[str, AnswerSize | None]


class ReplayChange(Struct, frozen=True):
    trial: TrialRef
    recorded_pass: bool
    divergence: Divergence | None


class ReplayTally(Struct, frozen=True):
    arm: str
    replayed: int
    changed: int
    diverged: int
    trials: list[ReplayChange]
    """The trials whose outcome changed, then those that only diverged."""


def staleness(run_results: RunResults) -> list[StalenessTally]:
    by_arm = {arm: [r for r in _scored(run_results, arm) if r.drift_landed is not None] for arm in run_results.arms}
    tallies = []
    for arm, results in by_arm.items():
        counts = Counter(result.staleness for result in results if result.drift_landed)
        outcomes = {outcome: counts[outcome] for outcome in get_args(Staleness)}
        wrong = [TrialRef.of(result) for result in results if result.staleness == "silently-wrong"]
        tallies.append(StalenessTally(arm, outcomes, len(results) - counts.total(), counts[None], wrong))
    return tallies if any(by_arm.values()) else []


def answer_sizes(run_results: RunResults) -> list[AnswerRow]:
    """A row for each question and one for the total. First attempts suffice, as a script always decides the same."""
    questions = [task.id for task in run_results.record.tasks if task.is_question] if run_results.scripted else []
    results = {task: {arm: run_results.latest.get((arm, task, 1)) for arm in run_results.arms} for task in questions}
    rows = [
        _row(
            task, {arm: [result] if result and result.is_scored else [] for arm, result in by_arm.items()}, run_results
        )
        for task, by_arm in results.items()
    ]
    answered = [by_arm for by_arm in results.values() if all(result and result.passed for result in by_arm.values())]
    totals = {arm: [result for by_arm in answered if (result := by_arm[arm])] for arm in run_results.arms}
    return [*rows, _row(None, totals, run_results)] if rows else []


def replays(run_results: RunResults) -> list[ReplayTally]:
    tallies = []
    for arm in run_results.arms:
        replayed = [(result, result.replay) for result in _scored(run_results, arm) if result.replay]
        changed = [pair for pair in replayed if pair[0].passed != pair[1].recorded_pass]
        diverged = [pair for pair in replayed if pair[1].divergence]
        shown = changed + [pair for pair in diverged if pair[0].passed == pair[1].recorded_pass]
        trials = [ReplayChange(TrialRef.of(result), each.recorded_pass, each.divergence) for result, each in shown]
        tallies.append(ReplayTally(arm, len(replayed), len(changed), len(diverged), trials))
    return tallies if any(tally.replayed for tally in tallies) else []


def _scored(run_results: RunResults, arm: str) -> list[Result]:
    return [result for task in run_results.record.tasks for result in run_results.scored(arm, task.id)]


def _row(question: str | None, by_arm: dict[str, list[Result]], run_results: RunResults) -> AnswerRow:
    def size(results: list[Result]) -> int:
        return sum(result.returned_bytes or 0 for result in results)

    baseline = by_arm[run_results.baseline]
    sizes: dict[str, AnswerSize | None] = dict.fromkeys(by_arm)
    for arm, results in by_arm.items():
        comparable = size(baseline) and all(result.passed for result in (*results, *baseline))
        if results:
            sizes[arm] = AnswerSize(
                answered=all(result.passed for result in results),
                calls=sum(sum(result.tool_calls.values()) for result in results),
                bytes=size(results),
                tokens=sum(estimate_tokens(result.returned_bytes or 0) for result in results),
                ratio=size(results) / size(baseline) if comparable else None,
            )
    return AnswerRow(question, sizes)
