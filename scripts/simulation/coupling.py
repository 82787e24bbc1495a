"""One run of each experiment on the verdicts and intervals of coupled arms."""

import math
import random
from typing import NamedTuple

from armrunner.stats.power import resolvable_gap
from armrunner.stats.ratios import paired_ratio
from armrunner.stats.samples import Amounts
from armrunner.stats.verdict import Observed, judge
from scripts.simulation.coupled_worlds import DRIFT, World, passes_of
from scripts.simulation.metrics import COST, COST_RATIO
from scripts.simulation.runs import PASSES, SPENDING, at_the_end, covers, decided, with_the_early_stop
from scripts.simulation.tables import Observations, Row
from scripts.simulation.worlds import TASK_COST_SD, TRIAL_COST_SD

GAIN_WHERE_REACHED = 0.2
MARGIN = 0.1


class Coupled(NamedTuple):
    tasks: int
    repeats: int
    reach: float
    drifted: bool = False
    """It uses a recording, and the model has drifted since."""
    these: bool = False
    by_task: bool = False

    @property
    def name(self) -> str:
        notes = " by task" * self.by_task + ", drifted" * self.drifted + ", these" * self.these
        return f"{self.tasks} x {self.repeats}, {self.reach:.0%}{notes}"


def coupled_verdicts(rng: random.Random, case: Coupled) -> Observations:
    world = World(case.reach, drift=DRIFT * case.drifted, by_task=case.by_task)
    method = PASSES._replace(by_block=case.these)
    same = passes_of(world.tasks(rng, case.tasks, case.repeats))
    fixed, stopped = at_the_end(same, method), with_the_early_stop(same, method._replace(margin=MARGIN))
    yield Row("False, %", at_most=5), decided(fixed)
    yield Row("False, early stop, %", at_most=5), decided(stopped)
    yield Row("Coverage, %", at_least=93), covers(fixed, 0)
    yield Row("Coverage, early stop, %", at_least=93), covers(stopped, 0)
    if not case.these:  # the true gain on the tasks at hand is not that over all
        better = world._replace(gap=GAIN_WHERE_REACHED * case.reach)
        apart = passes_of(better.tasks(rng, case.tasks, case.repeats))
        yield Row("Coverage of a gain, %", at_least=93), covers(at_the_end(apart, method), better.gap)
    if case.drifted:
        careless = passes_of(world._replace(careless=True).tasks(rng, case.tasks, case.repeats))
        yield Row("False if the baseline were not run again, %"), decided(at_the_end(careless, method))


def coupled_spending(rng: random.Random, case: Coupled) -> Observations:
    for label, ratio in (("no change", 1.0), ("a saving", COST_RATIO)):
        costs = [_costs(rng, case, ratio) for _ in range(case.tasks)]
        judgement = judge([Observed(costs, coupled=True)], SPENDING)[0]
        if ratio == 1:
            yield Row("False verdicts, %", at_most=5), decided(judgement)
        d = case.reach * COST.gap / (2 + COST.gap) * (ratio != 1)
        yield Row(f"Coverage of {label} in a typical task, %", at_least=93), covers(judgement, 2 * d / (1 - d))
        totals = paired_ratio([blocks[0] for blocks in costs], coupled=True)
        if totals and totals.low is not None:
            truth = 1 + case.reach * (ratio - 1)
            yield Row(f"Coverage of {label} in the ratio of totals, %", at_least=93), covers(totals, truth)


def coupled_planning(rng: random.Random, case: Coupled) -> Observations:
    gap = resolvable_gap(case.tasks, case.repeats, forking=case.reach)
    assert gap is not None
    world = World(case.reach, gap, by_task=case.by_task)
    judgement = at_the_end(passes_of(world.tasks(rng, case.tasks, case.repeats)), PASSES)
    yield Row("Resolvable gap from the assumed noise, points"), gap
    yield Row("Power at that gap, %", at_least=75, at_most=85), judgement.verdict == "better"


def _costs(rng: random.Random, case: Coupled, ratio: float) -> list[Amounts]:
    """A task's one block."""
    size = math.exp(rng.gauss(0, TASK_COST_SD))
    ours, theirs = (size * math.exp(rng.gauss(0, TRIAL_COST_SD)) for _ in range(2))
    return [(ratio * ours if rng.random() < case.reach else theirs, theirs)]
