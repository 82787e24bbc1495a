"""Install the pinned Node, tools and agent CLIs that `scripts/test --all` drives, into `.agents/`."""

import asyncio
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import rattler

ROOT = Path(__file__).resolve().parent.parent / ".agents"
CONDA_PACKAGES = ["nodejs=24.16.0", "actionlint=1.7.12"]
if sys.platform == "linux":
    CONDA_PACKAGES.append("bubblewrap=0.11.1")

# A folder each: both Pi lines install a binary called `pi`.
NPM_PACKAGES = {
    "pi": "@earendil-works/pi-coding-agent@1.10.0",
    "pi-legacy": "@mariozechner/pi-coding-agent@0.73.1",
    "claude": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.3",
    "gemini": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "copilot": "@github/copilot@1.0.102",
    # Tests install these two again, offline, from the cache that this fills.
    "filesystem-old": "@modelcontextprotocol/server-filesystem@2026.1.14",
    "filesystem-new": "@modelcontextprotocol/server-filesystem@2026.8.31",
}

# What examples/python-mcp-server needs, for its test to install with no index.
WHEELS = ["mcp==2.4.1", "hatchling==1.33.0"]

# Harbor's own loader and validator judge the exports. It needs a later Python than armrunner does.
HARBOR_PYTHON = ["python=3.12.12", "pip=25.3"]
HARBOR = "harbor==0.26.0"

# Debian's packages, by the names that their program may have: for report.html, and for a login in the keyring.
SYSTEM_PACKAGES = {
    ("chromium", "chromium-browser"): ["chromium", "fonts-dejavu-core"],
    ("gnome-keyring-daemon",): ["gnome-keyring"],
    ("dbus-run-session",): ["dbus-daemon"],
}

_AT_ONCE = 2


def install_conda(packages: list[str], folder: Path) -> None:
    async def solve_and_install() -> None:
        system = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, virtual_packages=system)
        await rattler.install(records, folder, show_progress=False)

    asyncio.run(solve_and_install())


def install_npm(package: str, folder: Path) -> None:
    (folder / "package.json").write_text(json.dumps({"private": True}))
    path = f"{ROOT / 'conda' / 'bin'}{os.pathsep}{os.environ['PATH']}"
    command = ["npm", "install", "--save-exact", "--no-audit", "--no-fund", "--loglevel=error", package]
    env = os.environ | {"PATH": path, "npm_config_cache": str(ROOT / "npm-cache")}
    env["npm_config_omit_lockfile_registry_resolved"] = "false"  # or `npm ci --offline` cannot find the packages
    subprocess.run(command, cwd=folder, env=env, check=True)


def download_wheels(folder: Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "download", "--quiet", "--dest", folder, *WHEELS], check=True)


def install_harbor(folder: Path) -> None:
    install_conda(HARBOR_PYTHON, folder)
    pip = [str(folder / "bin" / "python"), "-I", "-m", "pip"]
    subprocess.run([*pip, "install", "--quiet", "--no-compile", "--root-user-action=ignore", HARBOR], check=True)


def ensure_system_packages() -> None:
    missing = {names[0]: packages for names, packages in SYSTEM_PACKAGES.items() if not any(map(shutil.which, names))}
    if not missing:
        return
    if os.geteuid() != 0 or not shutil.which("apt-get"):
        print(f"Some tests will fail until these are on PATH: {', '.join(missing)}.", file=sys.stderr)
        return
    env = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
    subprocess.run(["apt-get", "update", "-qq"], env=env, check=True)
    packages = [package for packages in missing.values() for package in packages]
    subprocess.run(["apt-get", "install", "-y", "-qq", "--no-install-recommends", *packages], env=env, check=True)


def ensure(folder: Path, pins: str, install: Callable[[Path], None]) -> None:
    stamp = folder.with_name(f"{folder.name}.installed")
    if not stamp.exists() or stamp.read_text() != pins:
        print(f"Installing {pins}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        install(folder)
        stamp.write_text(pins)


def main() -> None:
    """Side by side, as each mostly waits for its downloads."""
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        jobs = [pool.submit(ensure_system_packages)]
        ensure(ROOT / "conda", " ".join(CONDA_PACKAGES), partial(install_conda, CONDA_PACKAGES))
        for name, package in NPM_PACKAGES.items():
            jobs.append(pool.submit(ensure, ROOT / name, package, partial(install_npm, package)))
        wheels = " ".join([*WHEELS, sys.implementation.cache_tag])
        jobs.append(pool.submit(ensure, ROOT / "wheels", wheels, download_wheels))
        ensure(ROOT / "harbor", " ".join([*HARBOR_PYTHON, HARBOR]), install_harbor)
    for job in jobs:
        job.result()


if __name__ == "__main__":
    main()
