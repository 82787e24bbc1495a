"""Better, worse or inconclusive: each candidate against the baseline."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from armrunner.stats.interval import Interval
from armrunner.stats.samples import Blocks, Sample, Scale, difference_of, sample_of
from armrunner.stats.sequential import EARLY_ALPHA, Closeness, Evidence, confidence_sequence
from armrunner.stats.signflip import sign_flip_p

ALPHA = 0.05
"""The risk of any false verdict in a run, over all its candidates and all its looks."""

_MARGIN = ALPHA / (ALPHA - EARLY_ALPHA)
"""Where amounts rarely tie, a test at 5% would err the full 5%. It is held to 4% with or without looks."""

Verdict = Literal["better", "worse", "inconclusive"]


class Judgement(msgspec.Struct, frozen=True):
    """One candidate against the baseline."""

    tasks: int
    """Tasks on which both arms were scored."""
    differing: int
    """The units, which are tasks or blocks, on which they differ."""
    difference: float | None
    """In the mean, or the relative change in a typical unit's spending: -0.2 is a fifth less.

    None with no task, as are the bounds. Each is also None where it is infinite.
    """
    low: float | None
    high: float | None
    p: float
    """Allows for the other candidates and for early looks: there is a verdict exactly when p < 0.05."""
    verdict: Verdict
    stopped_at: int | None
    """The count of units at which the evidence became enough to stop."""
    within: float | None = None
    """The margin that the looks showed the difference to lie within, where the run ended with no verdict."""


class Observed(NamedTuple):
    """What a run saw of one candidate."""

    tasks: Sequence[Blocks]
    looks: Sequence[Blocks] = ()
    """The blocks that an early stop took in before each of its looks, in order.

    Where the task is the unit, that is one task's first attempt. Where the block is, it is one block of every task:
    partway through them, tasks whose effects cancel would look like a lead.
    """
    coupled: bool = False
    """Some of its blocks did not fork."""


class Method(NamedTuple):
    """How amounts are compared."""

    scale: Scale
    less_is_better: bool = False
    by_block: bool = False
    """The block is the unit, so a verdict speaks only of the tasks at hand."""
    margin: float | None = None
    """For a share: the run may also stop once the difference is shown to be no larger than this, either way."""

    def evidence(self) -> Evidence:
        return Evidence(bounded=self.scale != "count")

    def differences(self, look: Blocks) -> list[float]:
        return [difference_of([block], self.scale) for block in look]


class _Watched(NamedTuple):
    """What came of the looks at one candidate."""

    differences: list[float]
    stopped_at: int | None
    within_at: int | None
    """The count of units at which the difference was shown to lie within the margin."""
    p: float
    """Valid whenever it is read."""
    lead: float
    """Its sign is the side that the evidence took: at the stop, if there was one."""


def judge(
    candidates: Sequence[Observed],
    method: Method,
    *,
    sequential: bool = False,
    cut_short: bool = False,
    by_choice: bool = False,
) -> list[Judgement]:
    """Judge each candidate against the baseline.

    `sequential` says that the run was allowed to stop early. `cut_short` says that it did so while some
    candidates were unsettled: they never reached the planned end, so they get no final test. `by_choice` says
    that the looks ended it, and not a budget or an interruption.
    """
    samples = [
        sample_of(each.tasks, method.scale, by_block=method.by_block, coupled=each.coupled) for each in candidates
    ]
    if sequential:
        return _judge_with_looks(candidates, samples, method, cut_short=cut_short, by_choice=by_choice)
    p_values = holm([(_MARGIN if each.rarely_ties else 1) * sign_flip_p(each.whole_differences) for each in samples])
    return [_conclude(each, method, p, each.interval, each.mean) for each, p in zip(samples, p_values, strict=True)]


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, in the order given."""
    adjusted = [1.0] * len(p_values)
    floor = 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        floor = adjusted[index] = min(1.0, max(floor, (len(p_values) - rank) * p_values[index]))
    return adjusted


def _judge_with_looks(
    candidates: Sequence[Observed], samples: Sequence[Sample], method: Method, *, cut_short: bool, by_choice: bool
) -> list[Judgement]:
    watched = [_watch(each.looks, method, len(candidates)) for each in candidates]
    # A settled candidate is already rejected, so it passes its share of the risk on to the others.
    final_p_values = holm(
        [
            0.0 if seen.stopped_at else sign_flip_p(sample.whole_differences)
            for sample, seen in zip(samples, watched, strict=True)
        ]
    )
    judgements = []
    for observed, whole, seen, final_p in zip(candidates, samples, watched, final_p_values, strict=True):
        if seen.stopped_at or cut_short:
            sample = whole if method.by_block else sample_of(observed.looks, method.scale)
            # Other runs go on to the final test, so one that chose to stop has only the looks' part of the risk.
            p = min(1.0, seen.p * ALPHA / EARLY_ALPHA) if by_choice and not seen.stopped_at else seen.p
            found = _conclude(sample, method, p, _anytime_interval(seen, method), seen.lead, seen.stopped_at)
            judgements.append(replace(found, within=method.margin) if _is_within(found, seen, method) else found)
        else:
            # Adding the risk that the looks used is the same as testing at what is left of it.
            judgements.append(_conclude(whole, method, min(1.0, final_p + EARLY_ALPHA), whole.interval, whole.mean))
    return judgements


def _watch(looks: Sequence[Blocks], method: Method, comparisons: int) -> _Watched:
    evidence, stopped_at, lead, count = method.evidence(), None, 0.0, 0
    by_look = [method.differences(look) for look in looks]
    for differences in by_look:
        evidence.add(*differences)
        if stopped_at is None:
            count, lead = count + len(differences), evidence.lead
            stopped_at = count if evidence.settled(comparisons) else None
    within_at = None if method.margin is None else _within_at(by_look, method.margin)
    return _Watched(list(chain.from_iterable(by_look)), stopped_at, within_at, evidence.p(comparisons), lead)


def _within_at(by_look: Sequence[Sequence[float]], margin: float) -> int | None:
    closeness, count = Closeness(margin), 0
    for differences in by_look:
        closeness.add(*differences)
        count += len(differences)
        if closeness.settled:
            return count
    return None


def _is_within(found: Judgement, seen: _Watched, method: Method) -> bool:
    """The interval always takes in the estimate, which units that ended late can move past the margin."""
    is_near = abs(found.difference or 0) <= (method.margin or 0)
    return bool(seen.within_at) and is_near and found.verdict == "inconclusive"


def _anytime_interval(seen: _Watched, method: Method) -> Interval:
    """A confidence sequence holds at all times at once, so late units can narrow it but never widen it."""
    if method.scale == "count":  # it has no bound, so the largest difference seen stands in for one
        if len(seen.differences) < 2:
            return Interval(-math.inf, math.inf)
        bound = max(map(abs, seen.differences)) or 1.0
        interval = confidence_sequence([d / bound for d in seen.differences])
        return Interval(interval.low * bound, interval.high * bound)
    counts = {seen.stopped_at, seen.within_at, len(seen.differences)} - {None}
    intervals = [confidence_sequence(seen.differences[:count]) for count in counts]
    return Interval(max(each.low for each in intervals), min(each.high for each in intervals))


def _conclude(
    sample: Sample, method: Method, p: float, interval: Interval, lead: float, stopped_at: int | None = None
) -> Judgement:
    if not sample.differences:
        return Judgement(0, 0, None, None, None, 1.0, "inconclusive", None)
    verdict: Verdict = "inconclusive"
    if p < ALPHA:
        verdict = "better" if (lead < 0) == method.less_is_better else "worse"
    shown = _relative_change if method.scale == "spending" else _finite
    return Judgement(
        tasks=sample.tasks,
        differing=sum(d != 0 for d in sample.differences),
        difference=shown(sample.mean),
        low=shown(min(interval.low, sample.mean)),
        high=shown(max(interval.high, sample.mean)),
        p=p,
        verdict=verdict,
        stopped_at=stopped_at,
    )


def _relative_change(d: float) -> float | None:
    """Undo `spending_difference`, giving candidate / baseline - 1."""
    return None if d >= 1 - 1e-12 else max(-1.0, 2 * d / (1 - d))


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
