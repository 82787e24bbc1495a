import pytest
from scipy import stats

from armrunner.stats.pairs import Pair
from armrunner.stats.power import fewest_differing, resolvable_gap, tasks_to_settle
from tests.support.judging import judge

WIN, LOSS, TIE = Pair(1, 0, 1), Pair(0, 1, 1), Pair(1, 1, 1)


def exact_power(tasks, win, loss):
    """Of McNemar's exact test, to find that the candidate is better."""
    differing = range(tasks + 1)
    wins_needed = stats.binom.isf(0.025, differing, 0.5) + 1
    found = stats.binom.sf(wins_needed - 1, differing, win / (win + loss))
    return stats.binom.pmf(differing, tasks, win + loss) @ found


@pytest.mark.parametrize("comparisons", [1, 2, 3, 5])
@pytest.mark.parametrize("sequential", [False, True])
def test_a_run_is_too_small_exactly_when_a_clean_sweep_gets_no_verdict(comparisons, sequential):
    options = {"comparisons": comparisons, "sequential": sequential}
    for tasks in range(11):
        sweep = judge([[WIN] * tasks] + [[TIE] * tasks] * (comparisons - 1), sequential=sequential)[0]
        possible = sweep.verdict == "better"
        assert (tasks >= fewest_differing(**options)) == possible
        assert (resolvable_gap(tasks, 1, **options) is not None) == possible


def test_no_repeats_resolve_nothing():
    assert resolvable_gap(42, 0) is None


def test_more_trials_see_smaller_gaps_and_more_tasks_beat_more_repeats():
    gaps = [resolvable_gap(*size) for size in [(6, 1), (42, 1), (42, 3), (126, 1), (20_000, 1)]]
    assert 1 >= gaps[0] > gaps[1] > gaps[2] > gaps[3] > gaps[4] > 0


def test_more_candidates_and_early_looks_cost_resolution():
    assert resolvable_gap(42, 1) < resolvable_gap(42, 1, sequential=True) < resolvable_gap(42, 1, comparisons=2)


@pytest.mark.parametrize("tasks", [6, 10, 42, 226])
def test_the_gap_for_a_suite_that_always_passes_has_about_80_percent_power(tasks):
    gap = resolvable_gap(tasks, 1, [TIE] * tasks)
    assert 0.79 < exact_power(tasks, gap, 0) < 0.9


def test_observed_noise_replaces_the_assumption():
    quiet, noisy = [WIN, LOSS] + [TIE] * 40, [WIN, LOSS, TIE, TIE] * 10
    assert resolvable_gap(42, 1, quiet) < resolvable_gap(42, 1) < resolvable_gap(42, 1, noisy)
    assert resolvable_gap(42, 1, [WIN, Pair(0, 0, 0)]) == resolvable_gap(42, 1)


def test_repeats_do_not_help_where_arms_never_waver():
    pairs = [Pair(3, 0, 3), Pair(0, 3, 3)] * 5 + [Pair(3, 3, 3)] * 32
    assert resolvable_gap(42, 30, pairs) == pytest.approx(resolvable_gap(42, 3, pairs), rel=0.1)


@pytest.mark.parametrize(("wins", "losses"), [(7, 3), (6, 4), (12, 6)])
def test_the_tasks_to_settle_give_about_80_percent_power(wins, losses):
    more = tasks_to_settle([WIN] * wins + [LOSS] * losses + [TIE] * (42 - wins - losses))
    assert exact_power(42 + more, wins / 42, losses / 42) == pytest.approx(0.8, abs=0.06)


@pytest.mark.parametrize("wins", [1, 3, 5])
def test_the_tasks_to_settle_err_on_the_safe_side_with_no_loss(wins):
    more = tasks_to_settle([WIN] * wins + [TIE] * (42 - wins))
    assert 0.8 < exact_power(42 + more, wins / 42, 0) < 0.9


def test_a_short_clean_sweep_needs_only_the_missing_tasks():
    assert tasks_to_settle([LOSS]) == 5
    assert tasks_to_settle([WIN] * 5) == 1


@pytest.mark.parametrize("pairs", [[], [Pair(0, 0, 0)], [TIE] * 9, [WIN, LOSS]])
def test_no_number_of_tasks_settles_no_gap(pairs):
    assert tasks_to_settle(pairs) is None
