"""For each kind of metric, how a trial comes out on a task, and what the true difference is."""

import math
import random
from collections.abc import Callable, Sequence
from functools import partial
from statistics import NormalDist, fmean
from typing import NamedTuple

from armrunner.stats.verdict import Method
from scripts.simulation.runs import PASSES, SPENDING
from scripts.simulation.worlds import BASELINE_RATE, DIFFICULTY_SD, TASK_COST_SD, TRIAL_COST_SD, chance, skill_for

WEIGHTS = (1, 1, 2, 3)
CRASH_RATE = 0.03
JUDGE_ERROR_RATE = 0.1
GAP = 0.15
MEDIAN_COUNT = 0.4
COUNT_RATIO = 0.5
COST_RATIO = 0.75

Levels = Sequence[float]
"""One arm on one task: its chance of meeting each expectation, or its mean count or typical cost."""
Task = tuple[Levels, Levels]
"""The candidate's levels and the baseline's."""


class Metric(NamedTuple):
    name: str
    method: Method
    task: Callable[[random.Random, bool], Task]
    """Draws a task, on which the candidate is better or else the same."""
    trial: Callable[[random.Random, Levels], float]
    truth: Callable[[Sequence[Task]], float]
    """The true difference on these tasks."""
    gap: float
    """The true difference over all tasks, where the candidate is better."""
    lopsided: Sequence[Task] = ()
    """Three tasks on which the candidate gains, and one on which it loses all that."""
    shrinkage: float = 1
    """What is left of a difference after the judge's mistakes. `truth` and `gap` are what is left."""


def _graded_task(rng: random.Random, better: bool, expectations: int) -> Task:
    """Two thirds of the variance in difficulty is the task's, and the rest is each expectation's own."""
    shared = rng.gauss(0, DIFFICULTY_SD * math.sqrt(2 / 3))
    difficulties = [shared + rng.gauss(0, DIFFICULTY_SD * math.sqrt(1 / 3)) for _ in range(expectations)]
    skills = skill_for(BASELINE_RATE + GAP * better), skill_for(BASELINE_RATE)
    candidate, baseline = ([chance(skill - each) for each in difficulties] for skill in skills)
    return candidate, baseline


def _score(rng: random.Random, chances: Levels, error_rate: float) -> float:
    if rng.random() < CRASH_RATE:
        return 0.0
    form = rng.random() if rng.random() < 0.5 else None  # in half the trials, the expectations stand or fall together
    met = [((form or rng.random()) < each) != (rng.random() < error_rate) for each in chances]
    return _weighted(met)


def _weighted(values: Levels) -> float:
    return sum([weight * value for weight, value in zip(WEIGHTS, values, strict=True)]) / sum(WEIGHTS)


def _scores(name: str, error_rate: float) -> Metric:
    shrinkage = 1 - 2 * error_rate
    left = (1 - CRASH_RATE) * shrinkage
    return Metric(
        name,
        PASSES,
        partial(_graded_task, expectations=len(WEIGHTS)),
        partial(_score, error_rate=error_rate),
        lambda tasks: left * fmean(_weighted(ours) - _weighted(theirs) for ours, theirs in tasks),
        left * GAP,
        _lopsided(len(WEIGHTS)),
        shrinkage,
    )


def _lopsided(width: int, scale: float = 1) -> list[Task]:
    levels = [(0.6, 0.4)] * 3 + [(0.2, 0.8)]
    return [([scale * ours] * width, [scale * theirs] * width) for ours, theirs in levels]


def _mean_lead(tasks: Sequence[Task]) -> float:
    return fmean(ours[0] - theirs[0] for ours, theirs in tasks)


def _sized_task(rng: random.Random, better: bool, median: float, ratio: float) -> Task:
    size = median * math.exp(rng.gauss(0, TASK_COST_SD))
    return [size * (ratio if better else 1)], [size]


def _count(rng: random.Random, mean: Levels) -> float:
    """Geometric, so that most trials have none and a few have many."""
    return math.floor(rng.expovariate(math.log1p(1 / mean[0])))


def _typical_change(ratio: float) -> float:
    """The change in a typical block's cost, where every task's is `ratio` times the baseline's."""
    noise = NormalDist(math.log(ratio), TRIAL_COST_SD * math.sqrt(2))
    d = fmean(math.tanh(noise.inv_cdf((i + 0.5) / 2000) / 2) for i in range(2000))
    return 2 * d / (1 - d)


PASS = Metric(
    "Pass",
    PASSES,
    partial(_graded_task, expectations=1),
    lambda rng, chances: float(rng.random() < chances[0]),
    _mean_lead,
    GAP,
    _lopsided(1),
)
SCORE = _scores("Score", 0.0)
JUDGED_SCORE = _scores("Judged score", JUDGE_ERROR_RATE)
COUNTER = Metric(
    "Counter",
    Method("count", less_is_better=True),
    partial(_sized_task, median=MEDIAN_COUNT, ratio=COUNT_RATIO),
    _count,
    _mean_lead,
    (COUNT_RATIO - 1) * MEDIAN_COUNT * math.exp(TASK_COST_SD**2 / 2),
    _lopsided(1, scale=3),
)
_COST_GAP = _typical_change(COST_RATIO)
COST = Metric(
    "Cost",
    SPENDING,
    partial(_sized_task, median=1, ratio=COST_RATIO),
    lambda rng, typical: typical[0] * math.exp(rng.gauss(0, TRIAL_COST_SD)),
    lambda _: _COST_GAP,
    _COST_GAP,
)
