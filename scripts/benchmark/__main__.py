"""Take the chosen measures, and print the table."""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from scripts.benchmark.bench import Bench
from scripts.benchmark.conditions import hardware, versions
from scripts.benchmark.errors import BenchmarkError
from scripts.benchmark.measures.first_request import first_request
from scripts.benchmark.measures.gateway import gateway
from scripts.benchmark.measures.node_modules import node_modules
from scripts.benchmark.measures.scaling import scaling
from scripts.benchmark.measures.size import size
from scripts.benchmark.measures.snapshots import snapshots
from scripts.benchmark.measures.trials import concurrency, cpu, memory
from scripts.benchmark.measures.usage import help_time
from scripts.benchmark.options import Options, parse_options
from scripts.benchmark.table import Row, markdown

_MEASURES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "cpu": cpu,
    "memory": memory,
    "scaling": scaling,
    "help": help_time,
    "concurrency": concurrency,
    "size": size,
    "first-request": first_request,
    "snapshot": snapshots,
    "node-modules": node_modules,
    "gateway": gateway,
}


def main() -> None:
    options = parse_options()
    with tempfile.TemporaryDirectory(prefix="benchmark-") as scratch:
        conditions = f"- Hardware: {hardware(Path(scratch))}\n- Versions: {versions(options)}"
        bench = Bench(options, Path(scratch))
        table = markdown(row for name in options.only for row in _MEASURES[name](bench))
        print(f"{table}\n\n- Method: {_method(options, bench)}\n{conditions}", flush=True)


def _method(options: Options, bench: Bench) -> str:
    method = f"Medians of {options.runs}, the systems taking turns." if options.runs > 1 else "One run of each."
    if options.runs > 1 and (bench.armrunner, bench.large) in bench.finished:
        method += f" The {bench.large.trials:,} trials ran once."
    if options.scale != 1:
        method += f" Sizes are scaled by {options.scale:g}, and the targets are meant for the full ones."
    return method


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
