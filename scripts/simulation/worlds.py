"""Simulated tasks whose truth is known."""

import math
import random
from collections.abc import Iterable, Iterator
from functools import cache
from statistics import NormalDist, fmean

from armrunner.stats.roots import boundary
from armrunner.stats.samples import Blocks

BASELINE_RATE = 0.55
DIFFICULTY_SD = 3.0
TASK_COST_SD = 0.8
TRIAL_COST_SD = 0.4


def chance(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


@cache
def skill_for(rate: float) -> float:
    """The log-odds on a middling task that give this pass rate over all tasks."""
    difficulties = [NormalDist(0, DIFFICULTY_SD).inv_cdf((i + 0.5) / 2000) for i in range(2000)]
    return boundary(
        lambda skill: fmean(chance(skill - difficulty) for difficulty in difficulties) >= rate,
        false_at=-20,
        true_at=20,
        halvings=30,
    )


def draw_passes(rng: random.Random, pass_chance: float, repeats: int) -> list[float]:
    return [float(rng.random() < pass_chance) for _ in range(repeats)]


def draw_tasks(rng: random.Random, repeats_by_task: Iterable[int], gap: float) -> Iterator[Blocks]:
    skills = skill_for(BASELINE_RATE + gap), skill_for(BASELINE_RATE)
    for repeats in repeats_by_task:
        difficulty = rng.gauss(0, DIFFICULTY_SD)
        candidate, baseline = (draw_passes(rng, chance(skill - difficulty), repeats) for skill in skills)
        yield list(zip(candidate, baseline, strict=True))


def draw_costs(rng: random.Random, tasks: int, repeats: int, ratio: float) -> Iterator[Blocks]:
    for _ in range(tasks):
        size = math.exp(rng.gauss(0, TASK_COST_SD))
        candidate, baseline = (
            [scale * math.exp(rng.gauss(0, TRIAL_COST_SD)) for _ in range(repeats)] for scale in (ratio * size, size)
        )
        yield list(zip(candidate, baseline, strict=True))
