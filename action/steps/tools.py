"""Install the sandbox, Node and the agents that the run needs, at the versions that the project's tests use."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from action.checkout_token import checkout_token_hidden
from action.environment import is_plain, keep_only
from action.flags import flags_for
from action.installing import installed
from action.job import Job
from action.workflow import set_outputs
from armrunner.agents.registry import ADAPTERS
from armrunner.arms.names import declare
from armrunner.errors import UsageError
from armrunner.planning.plan import new_settings
from armrunner.sandbox.registry import find_backend
from armrunner.settings.project import Project
from armrunner.settings.schema import Settings
from scripts.install_agents import CONDA_PACKAGES, NPM_PACKAGES, install_conda

_APPARMOR_OFF = "kernel.apparmor_restrict_unprivileged_userns=0"


def main() -> None:
    keep_only(is_plain)
    job = Job.read()
    os.chdir(job.cwd)
    project = Project.find(job.cwd)
    with checkout_token_hidden(job.cwd):
        settings = new_settings(project, flags_for(job, project))
        if settings.sandbox != "off":
            _provide_sandbox()
        if packages := dict(_agents(settings, project, job.agent_version)):
            _add_to_path(_from_conda("nodejs"))
        for name, package in packages.items():
            _add_to_path(installed(name, package, partial(_from_npm, package)) / "node_modules/.bin")
    set_outputs(search_path=os.environ["PATH"])


def _provide_sandbox() -> None:
    if sys.platform != "linux":
        raise UsageError("The sandbox needs Linux. Use a Linux runner, or put `--sandbox off` in `args`.")
    _add_to_path(_from_conda("bubblewrap"))
    # Ubuntu's AppArmor stops Bubblewrap. GitHub's machine is thrown away after the job, and the user's own is not.
    if find_backend("auto")[1] and os.environ.get("RUNNER_ENVIRONMENT") == "github-hosted":
        with suppress(OSError):
            subprocess.run(["sudo", "-n", "sysctl", "-w", _APPARMOR_OFF], check=False)
    if obstacle := find_backend("auto")[1]:
        raise UsageError(f"There is no sandbox, as {obstacle}. To run without one, put `--sandbox off` in `args`.")


def _agents(settings: Settings, project: Project, version: str) -> Iterator[tuple[str, str]]:
    """Each agent that comes from npm, with its package. `version` replaces the pin of the run's own agent."""
    declared = project.config.agents
    arms = [declare(name, project, [*ADAPTERS, *declared]) for name in settings.arms]
    used = {arm.agent or settings.agent for arm in arms if not arm.program}
    used |= {settings.judge_agent or settings.agent} if settings.judge else set()
    for name in sorted((used - set(declared)) & set(ADAPTERS) & set(NPM_PACKAGES)):
        package, _, pinned = NPM_PACKAGES[name].rpartition("@")
        yield name, f"{package}@{version if version and name == settings.agent else pinned}"


def _from_conda(name: str) -> Path:
    pin = next(pin for pin in CONDA_PACKAGES if pin.startswith(f"{name}="))
    return installed(name, pin, partial(install_conda, [pin])) / "bin"


def _from_npm(package: str, folder: Path) -> None:
    (folder / "package.json").write_text("{}")
    subprocess.run(["npm", "install", "--no-audit", "--no-fund", "--loglevel=error", package], cwd=folder, check=True)


def _add_to_path(folder: Path) -> None:
    os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
