"""One run of each experiment on pass rates and spending, with the task as the unit."""

import math
import random
from collections.abc import Sequence

from armrunner.analysis.resolution import pair_of
from armrunner.stats.power import resolvable_gap
from armrunner.stats.rates import pass_rate
from armrunner.stats.ratios import paired_ratio
from scripts.simulation.runs import PASSES, SPENDING, at_the_end, covers, decided, with_the_early_stop
from scripts.simulation.tables import Observations, Row
from scripts.simulation.worlds import BASELINE_RATE, draw_costs, draw_passes, draw_tasks

FULL_SUITE = 226


def pass_rates(rng: random.Random, size: tuple[int, Sequence[int]]) -> Observations:
    tasks, possible_repeats = size
    repeats = rng.choices(possible_repeats, k=tasks)
    same = list(draw_tasks(rng, repeats, 0.0))
    yield Row("False verdicts on identical arms, %", at_most=5), decided(at_the_end(same, PASSES))
    yield Row("The same with the early stop, %", at_most=5), decided(with_the_early_stop(same, PASSES))
    rate = pass_rate([(pair.baseline, pair.repeats) for pair in map(pair_of, same)])
    yield Row("Coverage of an arm's rate, %", at_least=93), covers(rate, BASELINE_RATE)
    apart = at_the_end(list(draw_tasks(rng, repeats, 0.1)), PASSES)
    assert apart.low is not None and apart.high is not None
    yield Row("Coverage of a 10-point gap, %", at_least=93), covers(apart, 0.1)
    yield Row("Half-width of its interval, points"), (apart.high - apart.low) / 2
    yield Row("Runs that call it better, %"), apart.verdict == "better"


def early_stop(rng: random.Random, gap: float) -> Observations:
    judgement = with_the_early_stop(draw_tasks(rng, [1] * FULL_SUITE, gap), PASSES)
    yield Row("Mean trials of 452", at_most=160 if gap == 0.2 else math.inf, scale=1), 2 * judgement.tasks
    yield Row("Runs that call it better, %"), judgement.verdict == "better"
    yield Row("Coverage of the gap, %", at_least=93), covers(judgement, gap)
    if judgement.stopped_at and judgement.difference is not None:
        yield Row("Gap reported by runs that stopped, points"), judgement.difference


def spending(rng: random.Random, size: tuple[int, int]) -> Observations:
    costs = list(draw_costs(rng, *size, ratio=1.0))
    fixed, sequential = at_the_end(costs, SPENDING), with_the_early_stop(costs, SPENDING)
    totals = [(sum(ours for ours, _ in blocks), sum(theirs for _, theirs in blocks)) for blocks in costs]
    yield Row("False verdicts on identical arms, %", at_most=5), decided(fixed)
    yield Row("The same with the early stop, %", at_most=5), decided(sequential)
    yield Row("Coverage of the typical task's change, %", at_least=93), covers(fixed, 0.0)
    yield Row("Coverage of the ratio of totals, %", at_least=93), covers(paired_ratio(totals), 1.0)


def spending_early_stop(rng: random.Random, saving: float) -> Observations:
    judgement = with_the_early_stop(draw_costs(rng, FULL_SUITE, 1, ratio=1 - saving), SPENDING)
    yield Row("Mean trials of 452", scale=1), 2 * judgement.tasks
    yield Row("Runs that call it better, %"), judgement.verdict == "better"
    if judgement.difference is not None:
        yield Row("Saving reported, %"), -judgement.difference


def planning(rng: random.Random, size: tuple[int, int]) -> Observations:
    tasks, repeats = size
    pilot = list(map(pair_of, draw_tasks(rng, [repeats] * tasks, 0.0)))
    for source, pairs in (("the assumed noise", []), ("a run of identical arms", pilot)):
        gap = resolvable_gap(tasks, repeats, pairs)
        assert gap is not None
        gap = round(gap * 200) / 200  # Half points keep the cache of skills small.
        judgement = at_the_end(list(draw_tasks(rng, [repeats] * tasks, gap)), PASSES)
        yield Row(f"Resolvable gap from {source}, points"), gap
        yield (
            Row(f"Power at the gap from {source}, %", at_least=75, at_most=85),
            judgement.verdict == "better",
        )


def rare_events(rng: random.Random, size: tuple[int, int]) -> Observations:
    """Cases that the intervals find hard. They have no target: the figures mark the limits."""
    tasks, repeats = size
    broken = [rng.random() < 0.05 for _ in range(tasks)]
    for label, rate in (("never", 1.0), ("2% of the time", 0.98)):
        passes = [
            list(
                zip(
                    [0.0] * repeats if lost else draw_passes(rng, rate, repeats),
                    draw_passes(rng, rate, repeats),
                    strict=True,
                )
            )
            for lost in broken
        ]
        row = Row(f"Coverage when 5% of tasks break outright and trials otherwise fail {label}, %")
        yield row, covers(at_the_end(passes, PASSES), -0.05 * rate)
    errors = [(sum(draw_passes(rng, 0.05, repeats)), sum(draw_passes(rng, 0.05, repeats))) for _ in range(tasks)]
    ratio = paired_ratio(errors)
    has_interval = ratio is not None and ratio.low is not None
    yield Row("Ratios with an interval when 5% of trials have a tool error, %"), has_interval
    if has_interval:
        yield Row("Coverage of those intervals, %"), covers(ratio, 1.0)
