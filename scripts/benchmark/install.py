"""Install armrunner, its tools and the peers. This is the only part of the benchmark that uses the network."""

import subprocess
import sys
import tempfile
import tomllib
from functools import partial
from pathlib import Path

from scripts.benchmark.options import parse_options
from scripts.benchmark.pins import INSPECT_PIN, LITELLM_PIN, PI_PIN, PROMPTFOO_PIN
from scripts.benchmark.places import ARMRUNNER, CHECKOUT, INSPECT, LITELLM, PI, PROMPTFOO, TOOLS
from scripts.install_agents import CONDA_PACKAGES, ensure, install_conda, install_npm


def install_in_new_venv(requirements: list[str], folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
    _pip(folder, "install", *requirements)


def install_armrunner() -> None:
    """From a wheel of the working tree. Changed dependencies get a new environment, so no dropped one is weighed."""
    dependencies = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    ensure(ARMRUNNER, " ".join([*dependencies, f"for {ARMRUNNER}"]), partial(install_in_new_venv, dependencies))
    print("Installing armrunner from a wheel", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        _pip(ARMRUNNER, "wheel", "--no-deps", "--wheel-dir", folder, CHECKOUT)
        _pip(ARMRUNNER, "install", "--no-deps", "--force-reinstall", *Path(folder).glob("*.whl"))


def _pip(venv: Path, *arguments: str | Path) -> None:
    pip = [str(venv / "bin" / "python"), "-I", "-m", "pip", "--disable-pip-version-check"]
    ended = subprocess.run([*pip, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if ended.returncode:
        sys.exit(ended.stdout)


def main() -> None:
    options = parse_options()
    ensure(TOOLS.parent, " ".join(CONDA_PACKAGES), partial(install_conda, CONDA_PACKAGES))
    if options.needs_litellm:
        ensure(LITELLM, LITELLM_PIN, partial(install_in_new_venv, [LITELLM_PIN]))
    if options.needs_other_peers:
        ensure(INSPECT, INSPECT_PIN, partial(install_in_new_venv, [INSPECT_PIN]))
        ensure(PROMPTFOO, PROMPTFOO_PIN, partial(install_npm, PROMPTFOO_PIN))
        ensure(PI, PI_PIN, partial(install_npm, PI_PIN))
    install_armrunner()


if __name__ == "__main__":
    main()
