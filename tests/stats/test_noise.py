from itertools import product

import pytest
from scipy import stats

from armrunner.stats.noise import noise
from armrunner.stats.pairs import Pair


def test_tells_steady_differences_from_wavering():
    pairs = [Pair(1, 0, 1), Pair(3, 0, 3), Pair(0, 2, 2), Pair(2, 0, 3), Pair(1, 1, 2), Pair(3, 3, 3)]
    found = noise(pairs)
    assert (found.tasks, found.always_better, found.always_worse) == (5, (1,), (2,))
    assert (found.candidate_unsteady, found.baseline_unsteady) == ((3, 4), (4,))
    assert found.flips == pytest.approx(1 + 1 + 2 / 3 + 1 / 2)
    assert found.noise_flips == pytest.approx(1 / 3 + 1)


@pytest.mark.parametrize(("repeats", "rate"), [(2, 0.5), (3, 0.2), (5, 0.9)])
def test_both_counts_are_unbiased_for_identical_arms(repeats, rate):
    flips = noise_flips = 0
    for passes in product(range(repeats + 1), repeat=2):
        chance, found = stats.binom.pmf(passes, repeats, rate).prod(), noise([Pair(*passes, repeats)])
        flips += chance * found.flips
        noise_flips += chance * found.noise_flips
    assert [flips, noise_flips] == pytest.approx([2 * rate * (1 - rate)] * 2)


@pytest.mark.parametrize("pairs", [[], [Pair(1, 0, 1), Pair(0, 0, 0)]])
def test_noise_is_unknown_without_repeats(pairs):
    assert noise(pairs) is None
