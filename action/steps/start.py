"""Decide what the event calls for, and install armrunner. This step has only the standard library."""

import hashlib
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from action.checkout_token import checkout_token_hidden
from action.environment import is_plain, keep_only
from action.event import read_event
from action.installing import installed
from action.job import ACTION_ROOT, Job
from action.workflow import annotate, given, set_outputs
from armrunner.errors import UsageError

_FLAGS = ("model", "agent", "tasks", "budget", "fail_on")
_LONGEST_ID = 60


def main() -> None:
    keep_only(is_plain)
    if not (event := read_event(given("base_branch"))):
        return
    job = Job(
        id=_safe(given("id")),
        directory=given("working_directory"),
        arguments=_arguments(),
        agent_version=given("agent_version"),
        **event._asdict(),
    )
    _check_inputs(job)
    if job.kind == "untrusted":
        annotate("notice", "A pull request from a fork or from Dependabot runs scripted, with no key and no comment.")
    shutil.rmtree(job.folder, ignore_errors=True)
    job.folder.mkdir(parents=True)
    with checkout_token_hidden(job.cwd):
        programs = installed("armrunner", f"armrunner from {ACTION_ROOT}", _install) / "bin"
    set_outputs(
        job=job.write(),
        kind=job.kind,
        comments=job.kind == "compare" and given("comment") == "true",
        python=programs / "python",
        armrunner=programs / "armrunner",
    )


def _safe(name: str) -> str:
    """A matrix may give any text, such as a model's name. The hash keeps apart two that differ only in signs."""
    words = "-".join(re.findall(r"[A-Za-z0-9_.]+", name))[:_LONGEST_ID].strip(".")
    return name if name and words == name else f"{words or 'id'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _arguments() -> list[str]:
    try:
        others = shlex.split(given("args"))
    except ValueError as error:
        raise UsageError(f"The input `args` cannot be read: {error}. Quote it as for a shell.") from error
    return [*(f"--{name.replace('_', '-')}={given(name)}" for name in _FLAGS if given(name)), *others]


def _check_inputs(job: Job) -> None:
    if given("comment") not in ("true", "false"):
        raise UsageError(f"The input `comment` is '{given('comment')}'. Give true or false.")
    if not re.fullmatch(r"[\w.+-]*", job.agent_version):
        raise UsageError(
            f"The input `agent-version` is '{job.agent_version}'. Give a version such as 1.2.3, or latest."
        )
    if not job.cwd.is_dir():
        raise UsageError(f"The workspace has no folder {job.directory}. Correct the input `working-directory`.")
    if not any((folder / ".git").exists() for folder in (job.cwd, *job.cwd.parents)):
        raise UsageError(f"{job.cwd} is not in a git repository. Put actions/checkout before this action.")


def _install(folder: Path) -> None:
    project = tomllib.loads((ACTION_ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    # It installs Node and Bubblewrap, here as for the project's tests.
    rattler = next(pin for pin in project["optional-dependencies"]["dev"] if pin.startswith("py-rattler"))
    subprocess.run([sys.executable, "-I", "-m", "venv", "--without-pip", folder], check=True)
    pip = [sys.executable, "-I", "-m", "pip", "--python", str(folder / "bin/python")]
    subprocess.run([*pip, "install", "--quiet", ACTION_ROOT, rattler], cwd=folder, check=True)
