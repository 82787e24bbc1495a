"""One scripted run of each real CLI with its own tools, made once a session for all the tests that only read it."""

import shutil
import tempfile
from pathlib import Path

from armrunner.files.operations import locked
from tests.support.homes import lived_in
from tests.support.repo import Outcome


def add_default_run(repo, installed):
    """Gives the repository a run of `--arms default --tasks single-line`. Its outcome has no output."""
    shared = repo.cache / "default-runs" / installed
    shared.parent.mkdir(parents=True, exist_ok=True)
    with locked(shared.with_suffix(".lock")):
        if not shared.exists():
            _run(installed, repo).rename(shared)
    return Outcome(0, "", "", shutil.copytree(shared, repo.path / "tmp/bench-results" / installed))


def _run(installed, asker):
    """As an ordinary user with a lived-in home, and on Linux in the sandbox."""
    with lived_in(Path(tempfile.mkdtemp(dir=asker.path.parents[1]))) as repo:
        repo.use(installed)
        repo.become("ordinary")
        agent = installed.removesuffix("-legacy")
        return repo.run(f"--agent {agent} --model scripted --retries 0 --arms default --tasks single-line").folder
