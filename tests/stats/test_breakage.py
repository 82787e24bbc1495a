import numpy as np
import pytest
from scipy import stats

from armrunner.stats.breakage import breakage_interval
from armrunner.stats.samples import sample_of

LOSS, WIN, TIE = [(0, 1)], [(1, 0)], [(1, 1)]


@pytest.mark.parametrize(("losses", "tasks"), [(0, 20), (0, 226), (1, 42), (3, 226), (30, 100)])
def test_losses_and_ties_give_clopper_and_pearsons_bound(losses, tasks):
    found = breakage_interval([-1] * losses + [0] * (tasks - losses))

    assert -found.low == pytest.approx(stats.beta.ppf(0.96, losses + 1, tasks - losses), rel=0.02)


def test_it_is_a_quantile_under_random_weights():
    rng = np.random.default_rng(0)
    differences = rng.choice([-1 / 3, 0, 0, 0, 2 / 3], 30)

    means = rng.dirichlet(np.ones(31), 40_000) @ [*differences, 1]

    assert breakage_interval(list(differences)).high == pytest.approx(np.quantile(means, 0.96), abs=0.004)


@pytest.mark.parametrize("tasks", [12, 42, 226])
def test_no_true_loss_is_ruled_out_in_more_than_a_twentieth_of_runs(tasks):
    counts = [(losses, wins, tasks - losses - wins) for losses in range(7) for wins in range(7)]
    lows = np.array([sample_of([LOSS] * a + [WIN] * b + [TIE] * c, "share").interval.low for a, b, c in counts])

    for loss in np.linspace(0.5, 7, 60) / tasks:
        for noise in (1e-9, 0.2 / tasks, 1 / tasks):
            chances = stats.multinomial.pmf(counts, tasks, [loss + noise, noise, 1 - loss - 2 * noise])
            assert chances[lows >= -loss].sum() <= 0.05


def test_repeats_do_not_make_up_for_tasks_that_may_break():
    wavering = [[(1, 1), (0, 0)] * 5] * 42

    assert sample_of(wavering, "share").interval == sample_of([TIE] * 42, "share").interval
