"""What a verdict can be about: passes, the score, spending, or a counter."""

import re
from typing import NamedTuple

from armrunner.analysis.results import MEASURES, Match, Measure
from armrunner.errors import UsageError, suggest
from armrunner.settings.schema import Settings
from armrunner.stats.samples import Amounts, Scale
from armrunner.stats.verdict import Method
from armrunner.store.record import TaskInfo

GRADES = ("pass", "score")
SPENDING = ("cost", "tokens")
MEASURE_ALIASES = {"seconds": "time", "turns": "model-calls"}
_BUILT_IN = {*GRADES, *MEASURES, *MEASURE_ALIASES, "worse", "may-drop", "score-may-drop"}


class Metric(NamedTuple):
    name: str
    measure: Measure
    method: Method

    def applies_to(self, task: TaskInfo) -> bool:
        """A trial that `stop_after` ends is graded, but has not spent or done what a whole task takes."""
        return self.name in GRADES or not task.stops_early

    def amounts(self, matches: list[Match]) -> list[Amounts]:
        """Both sides' amounts, for each block in which both have one."""
        whole = matches if self.name in GRADES else [match for match in matches if ran_to_the_end(match)]
        values = [(self.measure(ours), self.measure(theirs)) for ours, theirs in whole]
        return [(ours, theirs) for ours, theirs in values if ours is not None and theirs is not None]


def ran_to_the_end(match: Match) -> bool:
    return not (match[0].stops_early or match[1].stops_early)


def metric_named(name: str, settings: Settings) -> Metric:
    """A grade, one of `MEASURES`, or a counter."""

    def metric(measure: Measure, scale: Scale, *, less_is_better: bool) -> Metric:
        return Metric(name, measure, Method(scale, less_is_better, by_block=settings.scope == "these"))

    if name == "pass":
        return metric(lambda result: float(result.passed), "share", less_is_better=False)
    if name == "score":
        return metric(lambda result: result.score, "share", less_is_better=False)
    if name in MEASURES:
        return metric(MEASURES[name], "spending", less_is_better=True)
    if name not in settings.metrics:
        raise _unknown(name, settings)
    lower = settings.metrics[name].better == "lower"
    return metric(lambda result: result.metrics.get(name), "count", less_is_better=lower)


def check_metrics(settings: Settings) -> None:
    for name in settings.metrics:
        if name.lower().replace("_", "-") in _BUILT_IN:
            raise UsageError(f"[metrics.{name}] takes the name of a built-in figure or gate. Choose another name.")
        if not re.fullmatch(r"\w[\w-]*", name):
            raise UsageError(
                f"The counter '{name}' under [metrics] cannot be named in a gate. Use letters, digits, _ and - only."
            )
    if settings.metric not in (*GRADES, *SPENDING, *settings.metrics):
        raise _unknown(settings.metric, settings)


def _unknown(name: str, settings: Settings) -> UsageError:
    hint = suggest(name, [*GRADES, *SPENDING, *settings.metrics])
    return UsageError(f"--metric {name} is neither built in nor a counter under [metrics]. {hint}")
