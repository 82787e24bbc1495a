"""What the measures share: the options, the systems, a scratch folder, and the runs that several rows are read from."""

import statistics
import sys
import tempfile
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from scripts.benchmark.metering import Cost
from scripts.benchmark.options import Options
from scripts.benchmark.systems.armrunner import Armrunner
from scripts.benchmark.systems.floor import Floor
from scripts.benchmark.systems.inspect_ai import Inspect
from scripts.benchmark.systems.promptfoo import Promptfoo
from scripts.benchmark.systems.protocol import System
from scripts.benchmark.workload import Workload

_Figure = TypeVar("_Figure")


class Bench:
    def __init__(self, options: Options, scratch: Path) -> None:
        self.options = options
        self.floor = Floor()
        self.armrunner = Armrunner()
        self.sandboxed = Armrunner(sandbox=True)
        self.peers: list[Promptfoo | Inspect] = [Promptfoo(), Inspect()] if options.peers else []
        self.standard = Workload(tasks=options.scaled(100), repeats=10)
        self.large = Workload(tasks=options.scaled(100), repeats=100)
        self.finished: dict[tuple[System, Workload], Path] = {}
        """The folder of each system's latest run of a workload."""
        self._scratch = scratch

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._scratch))

    @cached_property
    def standard_costs(self) -> dict[str, Cost]:
        systems = [self.floor, self.armrunner]
        if "cpu" in self.options.only:
            systems.append(self.sandboxed)
        if "cpu" in self.options.only or "memory" in self.options.only:
            systems += self.peers
        return self.median_costs(systems, self.standard, self.options.runs)

    @cached_property
    def large_costs(self) -> dict[str, Cost]:
        """Once, and without the peers, which would take many minutes."""
        return self.median_costs([self.floor, self.armrunner], self.large, runs=1)

    def median_costs(self, systems: list[System], workload: Workload, runs: int) -> dict[str, Cost]:
        contenders = {system.name: partial(self._run, system, workload) for system in systems}
        costs = in_turns(f"{workload.trials:,} trials, {workload.concurrency} at once", contenders, runs, "{}")
        return {name: Cost(*map(statistics.median, zip(*each, strict=True))) for name, each in costs.items()}

    def median_seconds(self, subject: str, contenders: Mapping[str, Callable[[], float]]) -> dict[str, float]:
        seconds = in_turns(subject, contenders, self.options.runs, "{:.3f} s")
        return {name: statistics.median(each) for name, each in seconds.items()}

    def _run(self, system: System, workload: Workload) -> Cost:
        folder = self.finished[system, workload] = self.new_folder()
        return system.measure(workload, folder)


def in_turns(
    subject: str, contenders: Mapping[str, Callable[[], _Figure]], runs: int, shown_as: str
) -> dict[str, list[_Figure]]:
    """Taking turns lets a change in the machine's speed fall on all the contenders."""
    figures: dict[str, list[_Figure]] = {name: [] for name in contenders}
    for _ in range(runs):
        for name, measure in contenders.items():
            figures[name].append(figure := measure())
            print(f"{subject}: {name}: {shown_as.format(figure)}", file=sys.stderr)
    return figures
