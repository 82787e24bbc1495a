"""The flags of scripts/bench."""

import argparse
import math
import sys
from dataclasses import dataclass

MEASURES = (
    "cpu",
    "memory",
    "scaling",
    "help",
    "concurrency",
    "size",
    "first-request",
    "snapshot",
    "node-modules",
    "gateway",
)


@dataclass(frozen=True)
class Options:
    only: list[str]
    peers: bool
    runs: int
    scale: float

    @property
    def needs_litellm(self) -> bool:
        return self.peers and "gateway" in self.only

    @property
    def needs_other_peers(self) -> bool:
        return self.peers and self.only != ["gateway"]

    def scaled(self, size: int) -> int:
        return max(1, round(size * self.scale))


def parse_options() -> Options:
    parser = argparse.ArgumentParser(prog="scripts/bench", description="Measure what armrunner itself costs.")
    parser.add_argument("--only", metavar="NAME[,NAME]", help=f"of {', '.join(MEASURES)}")
    parser.add_argument("--no-peers", action="store_true", help="leave out Inspect, promptfoo, Pi and LiteLLM")
    parser.add_argument("--runs", type=int, default=3, help="how many runs a median is taken of (3)")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of tasks, files and calls (1)")
    flags = parser.parse_args()
    only = flags.only.split(",") if flags.only is not None else MEASURES
    if unknown := [name for name in only if name not in MEASURES]:
        parser.error(f"there is no measure '{unknown[0]}'. Choose from {', '.join(MEASURES)}.")
    if flags.runs < 1 or not 0 < flags.scale < math.inf:
        parser.error("--runs and --scale must be above zero.")
    if sys.platform != "linux":
        parser.error("only Linux can count orphans' CPU time, and only there is there a sandbox to measure.")
    return Options([name for name in MEASURES if name in only], not flags.no_peers, flags.runs, flags.scale)
