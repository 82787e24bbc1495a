import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from armrunner.stats.power import resolvable_difference, units_to_settle
from armrunner.stats.rates import pass_rate
from armrunner.stats.samples import sample_of
from armrunner.stats.verdict import Method, Observed, judge

SCORES, COUNTS = Method("share"), Method("count", less_is_better=True)
THESE = SCORES._replace(by_block=True)


def one(tasks, method, **options):
    looks = list(zip(*tasks, strict=False)) if method.by_block else [blocks[:1] for blocks in tasks]
    return judge([Observed(tasks, looks)], method, **options)[0]


def test_partial_scores_get_the_exact_test_held_to_four_percent():
    tasks = [[(ours / 7, theirs / 7)] for ours, theirs in [(7, 3), (5, 4), (2, 3), (6, 1), (4, 2), (3, 3), (7, 4)]]
    expected = stats.permutation_test(([4, 1, -1, 5, 2, 0, 3],), np.mean, permutation_type="samples").pvalue

    judgement = one(tasks, SCORES)

    assert (judgement.p, judgement.difference) == pytest.approx((expected * 1.25, 2 / 7))


@pytest.mark.parametrize("scale", ["share", "count"])
def test_rounding_makes_no_difference_of_its_own(scale):
    assert sample_of([[(0.1, 0.3), (0.2, 0.0)]] * 9, scale).differences == [0] * 9


def test_four_tasks_give_a_verdict_only_on_themselves():
    tasks = [[(1, 0)] * 3 + [(1, 1)] * 7] * 4

    assert one(tasks, SCORES).verdict == "inconclusive"
    assert one(tasks, THESE).p == 2 / 2**12
    assert pass_rate([(5, 10)] * 4, by_block=True).low == pytest.approx(
        stats.binomtest(20, 40).proportion_ci(method="wilson").low
    )


def test_a_task_that_lost_blocks_to_errors_weighs_no_less():
    judgement = one([[(1, 0)] * 20, [(0, 1)] * 2], THESE)

    assert (judgement.difference, judgement.p) == (0, 1)


@pytest.mark.parametrize("method", [THESE, COUNTS._replace(by_block=True)])
def test_effects_that_cancel_stop_nothing_though_the_gains_come_first(method):
    judgement = one([[(1, 0)] * 5] * 20 + [[(0, 1)] * 5] * 20, method, sequential=True)

    assert (judgement.stopped_at, judgement.verdict) == (None, "inconclusive")


@pytest.mark.parametrize("sequential", [False, True])
@pytest.mark.parametrize("size", [0.001, 1, 5000])
def test_a_count_is_judged_alike_in_any_unit_and_from_a_baseline_of_zero(size, sequential):
    tasks = [[(size * count, 0)] for count in (0, 1, 2, 0, 2) * 10]

    judgement = one(tasks, COUNTS, sequential=sequential)

    assert (judgement.verdict, judgement.difference) == ("worse", pytest.approx(size))
    assert 0 < judgement.low < size < judgement.high
    assert (judgement.stopped_at is not None) == sequential
    assert one(tasks, Method("count"), sequential=sequential).verdict == "better"


@pytest.mark.parametrize("sequential", [False, True])
def test_of_all_ways_to_swap_the_arms_at_most_a_twentieth_give_a_verdict(sequential):
    sizes = [1, 1, 2, 3, 1, 40, 2, 5]
    swaps = itertools.product([1, -1], repeat=len(sizes))
    runs = [[[(size, 0)[::side]] for size, side in zip(sizes, sides, strict=True)] for sides in swaps]

    assert 0 < np.mean([one(tasks, COUNTS, sequential=sequential).verdict != "inconclusive" for tasks in runs]) <= 0.05


@given(
    st.lists(st.lists(st.tuples(*[st.integers(0, 6).map(lambda n: n / 6)] * 2), min_size=1, max_size=4), min_size=2),
    st.sampled_from(["share", "count"]),
    st.booleans(),
)
def test_swapping_the_arms_mirrors_the_judgement(tasks, scale, by_block):
    method = Method(scale, by_block=by_block)

    ours, theirs = one(tasks, method), one([[block[::-1] for block in blocks] for blocks in tasks], method)

    assert ours.difference == pytest.approx(np.mean([np.mean([a - b for a, b in each]) for each in tasks]), abs=1e-9)
    assert ours.low <= ours.difference <= ours.high
    assert (ours.p, ours.low, ours.high) == pytest.approx((theirs.p, -theirs.high, -theirs.low))


def test_the_power_figures_for_a_mean_are_those_of_a_t_test():
    rng = random.Random(0)
    differences = [rng.gauss(1, 10) for _ in range(200)]
    deviation, mean = np.std(differences, ddof=1), np.mean(differences)

    assert resolvable_difference(differences) == pytest.approx(2.8 * deviation / 200**0.5, rel=0.05)
    assert 200 + units_to_settle(differences) == pytest.approx((2.8 * deviation / mean) ** 2, rel=0.05)
    assert resolvable_difference(differences[:5]) is resolvable_difference([1] * 9) is units_to_settle([1, -1]) is None
