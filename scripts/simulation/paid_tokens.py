"""The tokens that it takes to see a small gain: uncoupled, coupled, and coupled with a recording."""

import math
import random
from functools import cache
from statistics import NormalDist, fmean
from typing import Literal

from armrunner.stats.roots import boundary
from armrunner.stats.verdict import ALPHA
from scripts.simulation.coupled_worlds import World
from scripts.simulation.runs import PASSES, at_the_end
from scripts.simulation.tables import Observations, Row
from scripts.simulation.worlds import BASELINE_RATE, DIFFICULTY_SD, chance, skill_for

Mode = Literal["uncoupled", "coupled", "recording"]

GAIN = 0.03
POWER = 0.8
TRIAL_TOKENS = 100_000
BEFORE_FORK = 0.3
_LEAST_SAVING = {("coupled", 0.1): 8, ("coupled", 0.3): 4, ("coupled", 1.0): 1, ("recording", 0.1): 50}


def paid_tokens(
    mode: Mode, blocks: float, forked: float, *, trial_tokens: float = TRIAL_TOKENS, before_fork: float = BEFORE_FORK
) -> float:
    """What two arms pay for `blocks`, of which `forked` fork once the share `before_fork` of a trial's tokens is spent.

    A recording is taken as already paid for.
    """
    if mode == "uncoupled":
        return 2 * blocks * trial_tokens
    live = forked * (1 - before_fork)
    return trial_tokens * (2 * live + (blocks - live if mode == "coupled" else 0))


def tokens_for_a_gain(rng: random.Random, reach: float) -> Observations:
    paid: dict[Mode, float] = {}
    for coupled in (False, True):
        world, label = World(reach, GAIN, coupled=coupled), "coupled" if coupled else "uncoupled"
        blocks = [block for (block,) in world.tasks(rng, blocks_needed(world), 1)]
        verdict = at_the_end([[block.passes] for block in blocks], PASSES).verdict
        yield Row(f"Tasks, {label}", scale=1), len(blocks)
        yield Row(f"Power, {label}, %", at_least=75, at_most=85), verdict == "better"
        modes: list[Mode] = ["coupled", "recording"] if coupled else ["uncoupled"]
        paid |= {mode: paid_tokens(mode, len(blocks), reach * len(blocks)) for mode in modes}
    for mode, tokens in paid.items():
        yield Row(f"Million tokens paid, {mode}", scale=1), tokens / 1e6
    for mode in modes:
        least = _LEAST_SAVING.get((mode, reach), -math.inf)
        yield Row(f"Times fewer, {mode}", at_least=least, scale=1), paid["uncoupled"] / paid[mode]


@cache
def blocks_needed(world: World) -> int:
    """The size at which McNemar's exact test has 80% power. The table then measures the power of the real verdict."""
    reached = _win_and_loss(world.gap / world.reach)
    elsewhere = (0.0, 0.0) if world.coupled else _win_and_loss(0)
    win, loss = (world.reach * a + (1 - world.reach) * b for a, b in zip(reached, elsewhere, strict=True))

    @cache
    def power_with(differing: int) -> float:
        return sum(_binomial(differing, losses, loss / (win + loss)) for losses in range(_too_many_losses(differing)))

    def has_power(blocks: float) -> bool:
        chances = ((count, _binomial(round(blocks), count, win + loss)) for count in range(round(blocks) + 1))
        return sum(each * power_with(count) for count, each in chances if each > 1e-7) >= POWER

    return round(boundary(has_power, false_at=0, true_at=4096, halvings=12))


def _win_and_loss(gain: float) -> tuple[float, float]:
    """The chances that only the candidate passes a block, and that only the baseline does, if they are independent."""
    difficulties = [NormalDist(0, DIFFICULTY_SD).inv_cdf((i + 0.5) / 2000) for i in range(2000)]
    ours, theirs = skill_for(BASELINE_RATE + gain), skill_for(BASELINE_RATE)
    win = fmean(chance(ours - each) * (1 - chance(theirs - each)) for each in difficulties)
    return win, win - gain


@cache
def _too_many_losses(differing: int) -> int:
    """The fewest losses among so many differing blocks that leave no verdict."""
    losses, tail = 0, 0.0
    while 2 * (tail := tail + _binomial(differing, losses, 0.5)) < ALPHA:
        losses += 1
    return losses


def _binomial(tries: int, count: int, each: float) -> float:
    ways = math.lgamma(tries + 1) - math.lgamma(count + 1) - math.lgamma(tries - count + 1)
    return math.exp(ways + count * math.log(each) + (tries - count) * math.log1p(-each))
