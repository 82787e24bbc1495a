"""What the gateway adds to a model call, beside a direct connection and LiteLLM's proxy."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from scripts.benchmark.bench import Bench, in_turns
from scripts.benchmark.routes import direct, through_armrunner, through_litellm
from scripts.benchmark.table import Row, Target, times
from scripts.benchmark.traffic import Figures, Phase

_Route = Callable[[list[Phase], Path], list[Figures]]
_WARM_UP = Phase(calls=5)
_FLAT = 1.05
_PROGRESS = "{0[1].first_byte:.4f} s to the first byte, {0[1].cpu:.3f} s of CPU"


def gateway(bench: Bench) -> Iterator[Row]:
    ours = partial(through_armrunner, bench.armrunner)
    routes: dict[str, _Route] = {"Direct": direct, "armrunner": ours}
    if bench.options.peers:
        routes["LiteLLM"] = through_litellm
    yield from _speed(bench, routes)
    yield from _memory(bench, ours)


def _speed(bench: Bench, routes: dict[str, _Route]) -> Iterator[Row]:
    scaled = bench.options.scaled
    paced, burst = Phase(calls=scaled(15), gap=0.002), Phase(calls=scaled(20))
    crowd = Phase(calls=1, gap=0.02, streams=scaled(50))
    phases = [_WARM_UP, paced, burst, crowd]

    def measure(route: _Route) -> list[Figures]:
        return route(phases, bench.new_folder())

    contenders = {name: partial(measure, route) for name, route in routes.items()}
    runs = in_turns("Model calls", contenders, bench.options.runs, _PROGRESS)

    def medians(phase: Phase, figure: str, unit: float = 1000) -> dict[str, float]:
        return {
            name: unit * statistics.median(getattr(run[phases.index(phase)], figure) for run in each)
            for name, each in runs.items()
        }

    first_byte = medians(paced, "first_byte")
    yield Row("Time to a reply's first byte, ms", first_byte)
    yield _beside_litellm("Added to that, ms", {name: ms - first_byte["Direct"] for name, ms in first_byte.items()})
    yield _beside_litellm("CPU for each call, events 2 ms apart, ms", medians(paced, "cpu"))
    yield _beside_litellm("CPU for each call, events all at once, ms", medians(burst, "cpu"))
    at_once = f"{crowd.streams} streams at once"
    yield _beside_litellm(f"CPU for each call, {at_once}, events 20 ms apart, ms", medians(crowd, "cpu"))
    slowest = medians(crowd, "slowest", unit=1)
    holds = times(slowest["armrunner"], slowest["Direct"], limit=1.1, of="the direct one")
    yield Row(f"The slowest of {at_once}, s", slowest, holds)


def _beside_litellm(measure: str, figures: dict[str, float]) -> Row:
    added = {name: figure for name, figure in figures.items() if name != "Direct"}
    target: Target | None = None
    if "LiteLLM" in added:
        target = times(added["armrunner"], added["LiteLLM"], limit=1 / 3, of="LiteLLM's")
    return Row(measure, added, target)


def _memory(bench: Bench, route: _Route) -> Iterator[Row]:
    """Once. The first calls are left out, as they load the modules and fill the allocator's pools."""
    first, rest = bench.options.scaled(50), bench.options.scaled(450)
    early, late = (figures.memory for figures in route([Phase(first), Phase(rest)], bench.new_folder()))
    yield Row(f"The runner's memory after {first} calls of a trial, MiB", {"armrunner": early})
    flat = times(late, early, limit=_FLAT, of=f"that after {first}")
    yield Row(f"The runner's memory after {first + rest} calls, MiB", {"armrunner": late}, flat)
