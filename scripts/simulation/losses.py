"""One run against the gate `may-drop>N`, of a candidate that loses exactly N points and of one that loses nothing."""

import random
from typing import Literal, NamedTuple

from armrunner.stats.samples import Amounts
from armrunner.stats.verdict import Judgement
from scripts.simulation.coupled_worlds import World, passes_of
from scripts.simulation.runs import PASSES, at_the_end, covers, with_the_early_stop
from scripts.simulation.tables import Observations, Row

EASY_RATE = 0.98
REACH = 0.3


class Loss(NamedTuple):
    kind: Literal["Tasks break", "Trials break", "Spread"]
    tasks: int
    repeats: int
    points: float
    coupled: bool = True
    these: bool = False

    @property
    def name(self) -> str:
        notes = ", uncoupled" * (not self.coupled) + ", these" * self.these
        return f"{self.kind}, {self.tasks} x {self.repeats}, N = {self.points:g}{notes}"


def gate_on_a_loss(rng: random.Random, case: Loss) -> Observations:
    limit = case.points / 100
    method = PASSES._replace(by_block=case.these, margin=limit)
    worse = _draw(rng, case, limit)
    fixed, stopped = at_the_end(worse, method), with_the_early_stop(worse, method)
    yield Row("Passes, %", at_most=5), _passes(fixed, limit)
    yield Row("Passes, early stop, %", at_most=5), _passes(stopped, limit)
    yield Row("Coverage, %", at_least=93), covers(fixed, -limit)
    yield Row("Coverage, early stop, %", at_least=93), covers(stopped, -limit)
    harmless = with_the_early_stop(_draw(rng, case, 0), method)
    yield Row("With no loss: passes, %"), _passes(harmless, limit)
    yield Row("With no loss: stops early, %"), harmless.within is not None


def _passes(judgement: Judgement, limit: float) -> bool:
    return judgement.low is not None and -judgement.low <= limit


def _draw(rng: random.Random, case: Loss, loss: float) -> list[list[Amounts]]:
    if case.kind == "Spread":
        return passes_of(World(REACH, -loss, coupled=case.coupled).tasks(rng, case.tasks, case.repeats))

    def breaks() -> bool:
        return rng.random() < loss / EASY_RATE

    def block(broken: bool) -> Amounts:
        theirs = float(rng.random() < EASY_RATE)
        return 0.0 if broken else theirs if case.coupled else float(rng.random() < EASY_RATE), theirs

    if case.kind == "Trials break":
        return [[block(breaks()) for _ in range(case.repeats)] for _ in range(case.tasks)]
    return [[block(broken) for _ in range(case.repeats)] for broken in [breaks() for _ in range(case.tasks)]]
