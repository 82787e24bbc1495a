"""One run of each experiment on a metric within a scope, with and without the early stop."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from armrunner.stats.samples import Blocks
from armrunner.stats.verdict import Judgement, Method
from scripts.simulation.metrics import Metric, Task
from scripts.simulation.runs import at_the_end, covers, decided, with_the_early_stop
from scripts.simulation.tables import Observations, Row

_ERROR_RATE = 0.5


class Case(NamedTuple):
    metric: Metric
    tasks: int
    repeats: int
    errors: bool = False
    """Every fourth task loses half its blocks after the first to errors."""

    @property
    def name(self) -> str:
        return f"{self.metric.name}, {self.tasks} x {self.repeats}{', errors' if self.errors else ''}"


def any_tasks(rng: random.Random, case: Case) -> Observations:
    metric = case.metric
    same, apart = ([metric.task(rng, better) for _ in range(case.tasks)] for better in (False, True))
    yield from _false_verdicts("identical", _judged(rng, case, same, metric.method))
    yield from _on_a_gap(metric, _judged(rng, case, apart, metric.method), metric.gap)


def these_tasks(rng: random.Random, case: Case) -> Observations:
    metric, method = case.metric, case.metric.method._replace(by_block=True)
    same, apart = ([metric.task(rng, better) for _ in range(case.tasks)] for better in (False, True))
    yield from _false_verdicts("identical", _judged(rng, case, same, method))
    # The gains come first, which is the worst order for an early stop.
    gains = apart[: case.tasks // 2]
    cancelling = [*gains, *((theirs, ours) for ours, theirs in gains)]
    yield from _false_verdicts("mirrored", _judged(rng, case, cancelling, method))
    if metric.lopsided:
        lopsided = list(metric.lopsided) * (case.tasks // len(metric.lopsided))
        yield from _false_verdicts("lopsided", _judged(rng, case, lopsided, method))
    yield from _on_a_gap(metric, _judged(rng, case, apart, method), metric.truth(apart))


def _judged(rng: random.Random, case: Case, tasks: Sequence[Task], method: Method) -> tuple[Judgement, Judgement]:
    blocks = list(_blocks(rng, case, tasks))
    return at_the_end(blocks, method), with_the_early_stop(blocks, method)


def _blocks(rng: random.Random, case: Case, tasks: Sequence[Task]) -> Iterator[Blocks]:
    for number, (ours, theirs) in enumerate(tasks, 1):
        scored = case.repeats
        if case.errors and number % 4 == 0:
            scored -= sum(rng.random() < _ERROR_RATE for _ in range(case.repeats - 1))
        yield [(case.metric.trial(rng, ours), case.metric.trial(rng, theirs)) for _ in range(scored)]


def _false_verdicts(null: str, judged: tuple[Judgement, Judgement]) -> Observations:
    yield Row(f"False, {null}, %", at_most=5), decided(judged[0])
    yield Row(f"False, {null}, early stop, %", at_most=5), decided(judged[1])


def _on_a_gap(metric: Metric, judged: tuple[Judgement, Judgement], truth: float) -> Observations:
    fixed, stopped = judged
    yield Row("Coverage, %", at_least=93), covers(fixed, truth)
    yield Row("Coverage, early stop, %", at_least=93), covers(stopped, truth)
    yield Row("Power, %"), fixed.verdict == "better"
    if metric.shrinkage < 1:
        yield Row("Coverage of a faultless judge's gap, %"), covers(fixed, truth / metric.shrinkage)
