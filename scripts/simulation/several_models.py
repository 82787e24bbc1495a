"""One run of three models, on each of which the two arms are the same."""

import random
from collections.abc import Iterator

from armrunner.stats.samples import Blocks
from armrunner.stats.verdict import Method, Observed, judge
from scripts.simulation.runs import at_the_end, decided
from scripts.simulation.scopes import Case
from scripts.simulation.tables import Observations, Row

MODELS = 3


def three_models(rng: random.Random, case: Case) -> Observations:
    """The models are independent, which is the worst case for the risk that they share."""
    models = [list(_tasks(rng, case)) for _ in range(MODELS)]
    for scope in ("any", "these"):
        method = case.metric.method._replace(by_block=scope == "these")
        observed = [Observed(tasks, _looks(tasks, method)) for tasks in models]
        yield Row(f"False, {scope}, %", at_most=5), any(map(decided, judge(observed, method)))
        # A run stops only once every model has settled, and by then it has a false verdict anyway.
        watched = judge(observed, method, sequential=True)
        yield Row(f"False, {scope}, early stop, %", at_most=5), any(map(decided, watched))
    apart = (at_the_end(tasks, case.metric.method) for tasks in models)
    yield Row("False in three separate runs, any, %"), any(map(decided, apart))


def _tasks(rng: random.Random, case: Case) -> Iterator[Blocks]:
    for _ in range(case.tasks):
        ours, theirs = case.metric.task(rng, False)
        yield [(case.metric.trial(rng, ours), case.metric.trial(rng, theirs)) for _ in range(case.repeats)]


def _looks(tasks: list[Blocks], method: Method) -> list[Blocks]:
    return list(zip(*tasks, strict=True)) if method.by_block else [blocks[:1] for blocks in tasks]
