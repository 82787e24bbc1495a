"""Trials that an error or a resume may have favoured, and whether a verdict rests on them."""

from msgspec import Struct
from msgspec.structs import replace

from armrunner.analysis.comparisons import Comparison, compare_arms
from armrunner.analysis.metrics import metric_named
from armrunner.analysis.results import RunResults
from armrunner.store.result import BlockKey, Key, Result


class Doubts(Struct, frozen=True):
    """How many trials may have been favoured, and whether that matters."""

    uneven_blocks: int = 0
    """Blocks whose trials ran under different conditions."""
    fresh_passes: int = 0
    """Trials that passed at once when they were started afresh, after their recovery had been cut off."""
    earlier_grades: int = 0
    """Trials that `regrade` had to leave with the grade from an earlier version of their task."""
    second_chances: int = 0
    """Trials that passed when they were run again, or scored if that is the metric, after work that was not graded."""
    decisive: bool = False
    """A verdict falls if those blocks are left out and those passes count as fails."""


def doubts_about(run_results: RunResults, comparisons: list[Comparison]) -> Doubts:
    timed_out = {key[1:] for key, result in run_results.latest.items() if _timed_out(result)}
    uneven = {*run_results.record.uneven, *timed_out.intersection(run_results.record.uneven_load)}
    fresh = sum(map(_is_fresh_pass, run_results.latest.values()))
    stale = [result for result in run_results.latest.values() if result.is_scored and result.not_regraded]
    ungraded = {line.key for line in run_results.lines if line.failure == "grader" and line.rounds}
    settings = run_results.record.settings
    gained = metric_named("score" if settings.metric == "score" else "pass", settings).measure
    second = {key for key in ungraded if gained(run_results.latest[key])}
    if not (uneven or fresh or stale or second):
        return Doubts()
    left_out = uneven | {result.block for result in stale}
    lines = [_cautious(result, left_out, second) for result in run_results.latest.values()]
    cautious = compare_arms(RunResults(run_results.record, lines))
    decisive = any(
        verdict in ("better", "worse") and verdict != other
        for ours, theirs in zip(comparisons, cautious, strict=True)
        for verdict, other in ((ours.verdict, theirs.verdict), (ours.pass_verdict, theirs.pass_verdict))
    )
    return Doubts(len(uneven), fresh, len(stale), len(second), decisive)


def _timed_out(result: Result) -> bool:
    return result.failure == "timeout" or any(each.failure == "timeout" for each in result.round_details)


def _is_fresh_pass(result: Result) -> bool:
    return result.recovery_cut_off and result.passed and len(result.graded_rounds) == 1


def _cautious(result: Result, left_out: set[BlockKey], second_chances: set[Key]) -> Result:
    if result.block in left_out:
        return replace(result, status="error", passed=False, failure="runner")
    if _is_fresh_pass(result) or result.key in second_chances:
        return replace(result, status="fail", passed=False, failure="mismatch", score=0.0, expectations=[])
    return result
