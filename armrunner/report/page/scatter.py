"""The chart of pass rate against cost, as positions from 0 to 1."""

import math
from collections.abc import Callable
from typing import NamedTuple

from armrunner.analysis.arms import ArmSummary
from armrunner.report.formatting import dollars, duration, number, percent

_AXES: list[tuple[str, str, Callable[[float], str]]] = [
    ("cost", "cost", dollars),
    ("tokens", "tokens", number),
    ("time", "time", duration),
]
"""The measures for the x axis. The first that every arm reported, and that is not zero throughout, is drawn."""
_TICKS = 4
_NEAR = (0.06, 0.1)


class Point(NamedTuple):
    arm: str
    x: float
    y: float
    low: float
    high: float
    crowding: int
    """How many earlier points lie so near that their labels would collide."""
    description: str


class Scatter(NamedTuple):
    measure: str
    points: list[Point]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]


def scatter_of(arms: list[ArmSummary], *, intervals: bool) -> Scatter | None:
    rated = [(arm, arm.rate) for arm in arms if arm.rate]
    for key, measure, shown in _AXES:
        values = [value for arm, _ in rated if (value := arm.means[key]) is not None]
        if len(values) < len(rated) or not any(values):
            continue
        right = _TICKS * _round_step(1.1 * max(values) / _TICKS)
        lowest = min(rate.low if intervals else rate.value for _, rate in rated)
        span = next(span for span in (0.2, 0.4, 0.6, 0.8, 1) if lowest > 1.02 - span or span == 1)
        points: list[Point] = []
        for (arm, rate), value in zip(rated, values, strict=True):
            rates = (rate.value, rate.low, rate.high) if intervals else (rate.value,) * 3
            x, (y, low, high) = value / right, (1 - (1 - each) / span for each in rates)
            crowding = sum(abs(x - other.x) < _NEAR[0] and abs(y - other.y) < _NEAR[1] for other in points)
            points.append(Point(arm.name, x, y, low, high, crowding, f"{percent(rate.value)} at {shown(value)}"))
        places = [step / _TICKS for step in range(_TICKS + 1)]
        x_ticks = [(place, shown(place * right) if place else "0") for place in places]
        return Scatter(measure, points, x_ticks, [(place, f"{1 - span + place * span:.0%}") for place in places])
    return None


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next((factor * power for factor in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8) if factor * power >= least), 10 * power)
