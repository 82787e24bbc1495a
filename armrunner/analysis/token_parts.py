"""Where each arm's tokens go."""

from msgspec import Struct

from armrunner.analysis.paired import side_by_side
from armrunner.analysis.results import RunResults
from armrunner.analysis.token_gaps import TokenGap, gap_of
from armrunner.store.token_parts import summed


class ArmTokens(Struct, frozen=True, kw_only=True):
    """Means for a trial."""

    arm: str
    trials: int
    input: dict[str, float]
    output: float
    cached_share: float


class TokenBreakdown(Struct, frozen=True):
    arms: list[ArmTokens]
    gaps: list[TokenGap]
    """The comparisons whose difference in spending one thing explains."""


def token_breakdown(run_results: RunResults) -> TokenBreakdown | None:
    """None where the gateway counted no whole trial."""
    if not any(result.token_parts for result in run_results.latest.values()):
        return None
    arms = [tokens for part in side_by_side(run_results).by_model() for tokens in _arms_of(part)]
    compared = {arm: baseline for arm, baseline in run_results.baselines.items() if arm != baseline}
    gaps = [
        gap_of(arm, baseline, [match for each in run_results.matches(arm).values() for match in each])
        for arm, baseline in compared.items()
    ]
    return TokenBreakdown(arms, [gap for gap in gaps if gap]) if arms else None


def _arms_of(run_results: RunResults) -> list[ArmTokens]:
    """A block that was not counted for one arm is left out for all, but for an arm that was never counted."""
    whole = [result for result in run_results.latest.values() if result.is_scored and not result.stops_early]
    counted = {result.arm for result in whole if result.token_parts}
    lacking = {result.block for result in whole if result.arm in counted and not result.token_parts}
    arms = []
    for arm in run_results.arms:
        own = (result for result in whole if result.arm == arm and result.block not in lacking)
        if parts := [result.token_parts for result in own if result.token_parts]:
            total, trials = summed(parts), len(parts)
            means = {part: tokens / trials for part, tokens in total.input.items()}
            output = total.output / trials
            arms.append(ArmTokens(arm=arm, trials=trials, input=means, output=output, cached_share=total.cached_share))
    return arms
