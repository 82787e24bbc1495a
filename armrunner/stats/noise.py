"""What repeats show: the arms' disagreements, against each arm's disagreements with itself."""

import math
from collections.abc import Sequence

import msgspec

from armrunner.stats.pairs import Pair


class Noise(msgspec.Struct, frozen=True):
    """Tasks are given by their positions among the pairs. Those with fewer than two repeats are left out."""

    tasks: int
    always_better: tuple[int, ...]
    """The candidate passed every time and the baseline never."""
    always_worse: tuple[int, ...]
    """The baseline passed every time and the candidate never."""
    candidate_unsteady: tuple[int, ...]
    """The candidate both passed and failed."""
    baseline_unsteady: tuple[int, ...]
    """The baseline both passed and failed."""
    flips: float
    """On how many tasks one try by each arm disagrees, on average."""
    noise_flips: float
    """On how many tasks two tries by the same arm disagree, on average: what `flips` would be from noise."""


def noise(pairs: Sequence[Pair], split_blocks: Sequence[int] = ()) -> Noise | None:
    """None where no task was repeated, because noise cannot then be told from a real difference.

    For coupled arms, `split_blocks` has each task's number of blocks in which just one arm passed.
    """
    repeated = {index: pair for index, pair in enumerate(pairs) if pair.repeats > 1}
    if not repeated:
        return None
    return Noise(
        tasks=len(repeated),
        always_better=tuple(index for index, pair in repeated.items() if pair.difference == 1),
        always_worse=tuple(index for index, pair in repeated.items() if pair.difference == -1),
        candidate_unsteady=tuple(i for i, pair in repeated.items() if 0 < pair.candidate < pair.repeats),
        baseline_unsteady=tuple(i for i, pair in repeated.items() if 0 < pair.baseline < pair.repeats),
        flips=math.fsum(
            _flip_chance_between_arms(pair, split_blocks[i] if split_blocks else None) for i, pair in repeated.items()
        ),
        noise_flips=math.fsum(map(_flip_chance_within_an_arm, repeated.values())),
    )


def _flip_chance_between_arms(pair: Pair, split_blocks: int | None) -> float:
    wins = pair.candidate * (pair.repeats - pair.baseline)
    losses = pair.baseline * (pair.repeats - pair.candidate)
    if split_blocks is None:
        return (wins + losses) / pair.repeats**2
    # Coupled tries agree by design, so only those from different blocks compare with an arm's own noise.
    return (wins + losses - split_blocks) / (pair.repeats * (pair.repeats - 1))


def _flip_chance_within_an_arm(pair: Pair) -> float:
    disagreeing = sum(passes * (pair.repeats - passes) for passes in (pair.candidate, pair.baseline))
    return disagreeing / (2 * math.comb(pair.repeats, 2))
