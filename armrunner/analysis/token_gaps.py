"""Which part of its requests makes an arm spend more or less than its baseline."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from msgspec import Struct

from armrunner.analysis.metrics import ran_to_the_end
from armrunner.analysis.results import Match
from armrunner.store.token_parts import EARLIER_OUTPUT, RESULTS, TokenParts, summed

OUTPUT, CALLS, CACHE = "output", "calls", "cache"
_SMALLEST_GAP = 0.05
_EXPLAINS = 0.5
"""The share of a gap that a cause must account for."""


class TokenGap(Struct, frozen=True, kw_only=True):
    arm: str
    baseline: str
    blocks: int
    measure: Literal["cost", "tokens"]
    ratio: float
    cause: str
    """A part of the input, `output`, `calls` or `cache`."""
    arm_amount: float
    baseline_amount: float
    """Bytes a model call for a part; in all, a tool's bytes, the output tokens or the calls; or the cached share."""


class _Cause(NamedTuple):
    name: str
    ours: float
    theirs: float


def gap_of(arm: str, baseline: str, matches: list[Match]) -> TokenGap | None:
    """None where the two spend alike, or no one thing explains the difference."""
    matches = [match for match in matches if ran_to_the_end(match) and all(each.token_parts for each in match)]
    ours, theirs = (summed(parts for match in matches if (parts := match[side].token_parts)) for side in (0, 1))
    if not (ours.total and theirs.total):
        return None
    tokens, cost = ours.total / theirs.total, _cost_ratio(matches)
    in_tokens = _cause_of_tokens(ours, theirs) if abs(tokens - 1) >= _SMALLEST_GAP else None
    measure: Literal["cost", "tokens"] = "tokens"
    ratio, cause = tokens, in_tokens
    if cost is not None and abs(cost - 1) >= _SMALLEST_GAP:
        follows_tokens = (tokens - 1) / (cost - 1) >= _EXPLAINS
        if in_cost := in_tokens if follows_tokens else _cause_of_price(ours, theirs, cost):
            measure, ratio, cause = "cost", cost, in_cost
    if not cause:
        return None
    return TokenGap(
        arm=arm,
        baseline=baseline,
        blocks=len(matches),
        measure=measure,
        ratio=ratio,
        cause=cause.name,
        arm_amount=cause.ours,
        baseline_amount=cause.theirs,
    )


def _cost_ratio(matches: list[Match]) -> float | None:
    """None also where the arms' models differ, as their prices may then be the cause."""
    sides = list(zip(*matches, strict=True))
    models = [{model for each in side for model in (*each.models, *each.side_models)} for side in sides]
    if models[0] != models[1] or any(each.cost is None for side in sides for each in side):
        return None
    ours, theirs = (sum(each.cost or 0 for each in side) for side in sides)
    return ours / theirs if theirs else None


def _cause_of_tokens(ours: TokenParts, theirs: TokenParts) -> _Cause | None:
    """The part whose own change accounts for most of the gap, or else the number of model calls."""
    gap = ours.total - theirs.total

    def explained(cause: _Cause, our_tokens: int, their_tokens: int) -> float:
        """A part that is only sent more often has not grown, so its tokens count only as far as its size changed."""
        by_size = their_tokens * (cause.ours / cause.theirs - 1) if cause.theirs else our_tokens
        return min(by_size / gap, (our_tokens - their_tokens) / gap)

    shares = {each[0]: explained(*each) for each in _parts(ours, theirs)}
    sizes = (_of_all_tools(side.bytes) for side in (ours, theirs))
    # One tool may only have taken another's place.
    if explained(_Cause(RESULTS, *sizes), _of_all_tools(ours.input), _of_all_tools(theirs.input)) < _EXPLAINS:
        shares = {cause: share for cause, share in shares.items() if not cause.name.startswith(RESULTS)}
    cause = max(sorted(shares), key=shares.__getitem__)
    if shares[cause] >= _EXPLAINS:
        return cause
    calls = _Cause(CALLS, ours.calls, theirs.calls)
    return calls if explained(calls, ours.total, theirs.total) >= _EXPLAINS else None


def _parts(ours: TokenParts, theirs: TokenParts) -> Iterator[tuple[_Cause, int, int]]:
    """Each part with its size on both sides, and the tokens that it took on each."""
    sides = (ours, theirs)
    for part in (ours.input.keys() | theirs.input.keys()) - {EARLIER_OUTPUT}:
        sizes = (side.bytes.get(part, 0) / (1 if part.startswith(RESULTS) else side.calls) for side in sides)
        yield _Cause(part, *sizes), ours.input.get(part, 0), theirs.input.get(part, 0)
    our_tokens, their_tokens = (side.output + side.input.get(EARLIER_OUTPUT, 0) for side in sides)
    yield _Cause(OUTPUT, ours.output, theirs.output), our_tokens, their_tokens


def _of_all_tools(amounts: dict[str, int]) -> int:
    return sum(amount for part, amount in amounts.items() if part.startswith(RESULTS))


def _cause_of_price(ours: TokenParts, theirs: TokenParts, cost: float) -> _Cause | None:
    """Why as many tokens cost more or less: the cache or the output, if just one moved as far as the cost did."""

    def moved(our_amount: float, their_amount: float) -> bool:
        return their_amount > 0 and (our_amount / their_amount - 1) / (cost - 1) >= 1

    by_cache, by_output = moved(1 - ours.cached_share, 1 - theirs.cached_share), moved(ours.output, theirs.output)
    if by_cache == by_output:
        return None
    if by_cache:
        return _Cause(CACHE, ours.cached_share, theirs.cached_share)
    return _Cause(OUTPUT, ours.output, theirs.output)
