"""The hardware and the versions that the figures belong to."""

import os
import platform
import re
import subprocess
from pathlib import Path

from scripts.benchmark.options import Options
from scripts.benchmark.pins import INSPECT_PIN, LITELLM_PIN, PI_PIN, PROMPTFOO_PIN
from scripts.benchmark.places import ARMRUNNER, CHECKOUT, TOOLS


def hardware(scratch: Path) -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    file_system = _output("df", "--output=fstype", scratch).split()[-1]
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, {memory:.1f} GiB, "
        f"{file_system}, Linux {platform.release()}. Load average at the start: {os.getloadavg()[0]:.1f}."
    )


def versions(options: Options) -> str:
    commit = _output("git", "-C", CHECKOUT, "describe", "--always", "--dirty")
    parts = [
        f"{_output(ARMRUNNER / 'bin' / 'armrunner', '--version')} at {commit}",
        f"Python {platform.python_version()}",
        _output("git", "--version"),
        _output(TOOLS / "bwrap", "--version"),
    ]
    if options.needs_other_peers:
        parts += [
            f"Node {_output(TOOLS / 'node', '--version')}",
            *(f"`{pin}`" for pin in (INSPECT_PIN, PROMPTFOO_PIN, PI_PIN)),
        ]
    if options.needs_litellm:
        parts.append(f"`{LITELLM_PIN}`")
    return f"{', '.join(parts)}."


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True).strip()
