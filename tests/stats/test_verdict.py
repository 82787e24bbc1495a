import random

import numpy as np
import pytest
from scipy import stats

from armrunner.stats.breakage import breakage_interval
from armrunner.stats.pairs import Pair
from armrunner.stats.verdict import Judgement, holm
from tests.support.judging import judge, judge_spending

WIN, LOSS, BOTH_PASS, BOTH_FAIL = Pair(1, 0, 1), Pair(0, 1, 1), Pair(1, 1, 1), Pair(0, 0, 1)
UNKNOWN = Judgement(0, 0, None, None, None, 1.0, "inconclusive", None)

either_way = pytest.mark.parametrize("sequential", [False, True])


def one(pairs, sequential=False):
    return judge([pairs], sequential=sequential)[0]


def spending(pairs, sequential=False):
    return judge_spending([pairs], sequential=sequential)[0]


def t_bounds(values):
    return pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


@either_way
def test_nothing_scored(sequential):
    assert judge([], sequential=sequential) == []
    assert judge([[], [Pair(0, 0, 0)]], sequential=sequential) == [UNKNOWN, UNKNOWN]
    assert spending([], sequential) == UNKNOWN


@either_way
def test_one_task_says_nothing(sequential):
    assert one([WIN], sequential) == Judgement(1, 1, 1.0, -1.0, 1.0, 1.0, "inconclusive", None)
    assert spending([(1, 3)], sequential) == Judgement(1, 1, -2 / 3, -1.0, None, 1.0, "inconclusive", None)


@either_way
@pytest.mark.parametrize("tie", [BOTH_PASS, BOTH_FAIL, Pair(2, 2, 3)])
def test_no_differing_task_still_leaves_doubt(tie, sequential):
    judgement = one([tie] * 42, sequential)
    assert (judgement.differing, judgement.difference, judgement.p) == (0, 0, 1)
    assert judgement.low == -judgement.high < 0


@either_way
def test_five_differing_tasks_are_too_few_and_six_are_enough(sequential):
    assert one([WIN] * 5 + [BOTH_PASS] * 30, sequential).verdict == "inconclusive"
    assert one([WIN] * 6 + [BOTH_PASS] * 30, sequential).verdict == "better"
    assert one([LOSS] * 6 + [BOTH_PASS] * 30, sequential).verdict == "worse"


def test_single_tries_give_mcnemars_exact_test():
    judgement = one([WIN] * 12 + [LOSS] * 3 + [BOTH_PASS] * 27)
    assert (judgement.tasks, judgement.differing, judgement.difference) == (42, 15, 9 / 42)
    assert judgement.p == pytest.approx(stats.binomtest(12, 15).pvalue)
    assert (judgement.low, judgement.high) == t_bounds([1] * 13 + [-1] * 4 + [0] * 27)


def test_the_made_up_tasks_differ_by_one_repeat():
    pairs = [Pair(2, 0, 2), Pair(1, 0, 2), Pair(0, 2, 2), Pair(1, 2, 2)] * 40
    judgement = one(pairs)
    assert (judgement.low, judgement.high) == t_bounds([*(pair.difference for pair in pairs), 1 / 2, -1 / 2])


def test_unequal_repeats():
    pairs = [Pair(3, 1, 3), Pair(1, 0, 2), WIN, Pair(1, 2, 4), Pair(5, 2, 5), Pair(2, 1, 3), Pair(2, 2, 2)]
    differences = [2 / 3, 1 / 2, 1, -1 / 4, 3 / 5, 1 / 3, 0]
    flip = np.mean([1 / pair.repeats for pair in pairs])
    judgement = one([*pairs, Pair(0, 0, 0)])
    assert judgement.tasks == 7
    assert judgement.difference == pytest.approx(np.mean(differences))
    # So few tasks may have missed one that breaks outright, which the t interval alone would rule out.
    usual, rare = (
        stats.ttest_1samp([*differences, flip, -flip], 0).confidence_interval(),
        breakage_interval(differences),
    )
    assert (judgement.low, judgement.high) == pytest.approx((rare.low, rare.high))
    assert rare.low < usual.low < usual.high < rare.high
    expected = stats.permutation_test((differences,), np.mean, permutation_type="samples")
    assert judgement.p == pytest.approx(expected.pvalue)


def test_fractions_that_cancel_give_exactly_no_difference():
    assert one([Pair(1, 0, 10), Pair(1, 0, 5), Pair(0, 3, 10)]).difference == 0


def test_repeats_that_always_agree_do_not_narrow_the_interval():
    assert one([Pair(5, 5, 5)] * 40 + [Pair(0, 5, 5)]) == one([BOTH_PASS] * 40 + [LOSS])


@pytest.mark.parametrize("most_repeats", [3, 40])
def test_twenty_thousand_tasks_with_unequal_repeats(most_repeats):
    rng = random.Random(0)
    repeats = rng.choices(range(1, most_repeats + 1), k=20_000)
    pairs = [Pair(rng.randint(0, k), rng.randint(0, k), k) for k in repeats]
    expected = stats.ttest_1samp([pair.difference for pair in pairs], 0).pvalue
    assert one(pairs).p == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("counts", [(2, 0, 1), (0, 2, 1), (-1, 0, 1)])
def test_impossible_pairs_are_refused(counts):
    with pytest.raises(ValueError, match="between 0 and the number of repeats"):
        Pair(*counts)


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.7]) == [1, 1]


def test_more_candidates_need_more_evidence():
    first, second = judge([[WIN] * 6, [BOTH_PASS] * 6], sequential=False)
    assert (first.p, first.verdict, second.p) == (2 / 32, "inconclusive", 1)


def test_the_option_to_stop_makes_the_final_test_stricter():
    pairs = [WIN, LOSS] * 4 + [WIN] * 9
    assert 0.04 < one(pairs).p < 0.05
    assert one(pairs).verdict == "better"
    assert one(pairs, sequential=True).verdict == "inconclusive"
    assert one(pairs, sequential=True).p == pytest.approx(one(pairs).p + 0.01)


@pytest.mark.parametrize(("pair", "verdict"), [(WIN, "better"), (LOSS, "worse")])
def test_an_early_stop(pair, verdict):
    judgement = one([BOTH_PASS, pair] * 11, sequential=True)
    assert (judgement.verdict, judgement.stopped_at) == (verdict, 22)
    assert judgement.p <= 0.01
    assert judgement.low < judgement.difference < judgement.high
    assert judgement.low * judgement.high > 0
    assert one([BOTH_PASS, pair] * 11).stopped_at is None


@pytest.mark.parametrize("late", [1, 8, 12])
def test_late_pairs_count_but_do_not_undo_the_verdict(late):
    judgement = one([WIN] * 11 + [LOSS] * late, sequential=True)
    assert (judgement.verdict, judgement.stopped_at, judgement.tasks) == ("better", 11, 11 + late)
    assert judgement.p == one([WIN] * 11, sequential=True).p
    assert judgement.low <= judgement.difference == (11 - late) / (11 + late) <= judgement.high
    assert (judgement.low > 0) == (judgement.difference > 0)


def test_a_settled_candidate_hands_its_share_of_the_risk_on():
    settled, other = judge([[WIN] * 12, [WIN] * 6 + [BOTH_PASS] * 6], sequential=True)
    assert (settled.stopped_at, other.stopped_at, other.verdict) == (12, None, "better")


def test_a_candidate_cut_short_gets_no_final_test():
    settled, other = judge([[WIN] * 12, [WIN] * 6 + [BOTH_PASS] * 6], sequential=True, cut_short=True)
    assert (settled.verdict, other.verdict) == ("better", "inconclusive")
    assert other.low < 0


@either_way
@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "better"), (2, "worse")])
def test_less_spending_is_better(factor, verdict, sequential):
    judgement = spending([(factor * size, size) for size in range(1, 41)], sequential)
    assert judgement.verdict == verdict
    assert judgement.difference == pytest.approx(factor - 1)
    assert judgement.low <= judgement.difference <= judgement.high
    assert judgement.low * judgement.high > 0
    assert (judgement.stopped_at is not None) == sequential


def test_spending_is_a_sign_flip_test_held_to_four_percent():
    rng = random.Random(0)
    pairs = [(rng.uniform(1, 2), rng.uniform(1.2, 2.2)) for _ in range(12)]
    differences = [(candidate - baseline) / (candidate + baseline) for candidate, baseline in pairs]
    expected = stats.permutation_test((differences,), np.mean, permutation_type="samples").pvalue
    assert spending(pairs).p == pytest.approx(expected * 5 / 4, rel=0.1)


def test_spending_speaks_of_the_typical_task_not_the_total():
    assert spending([(1, 2)] * 30 + [(1000, 500)]).verdict == "better"


@either_way
def test_spending_nothing(sequential):
    free = spending([(0, 0)] * 20, sequential)
    assert (free.differing, free.difference, free.verdict) == (0, 0, "inconclusive")
    infinitely_dearer = spending([(1, 0)] * 20, sequential)
    assert (infinitely_dearer.difference, infinitely_dearer.verdict) == (None, "worse")
    assert spending([(0, 1)] * 20, sequential).difference == -1
