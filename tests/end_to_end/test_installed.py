"""The project as a new user gets it: cloned, or installed. These use the package index."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support.repo import CHECKOUT

pytestmark = pytest.mark.full


def call(*command, cwd, expect=0):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert done.returncode == expect, done.stderr + done.stdout
    return done.stdout


@pytest.fixture
def clone(repo):
    """This checkout as it is now, committed or not, in a repository of its own."""
    for name in call("git", "ls-files", "-zco", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, repo.path / name)
    repo.commit()
    return repo.path


def test_the_readmes_first_command_sets_itself_up_and_then_finds_a_planted_bug(clone):
    command = re.search(r"scripts/armrunner .*", (clone / "README.md").read_text())[0]

    clean = call("sh", "-c", command, cwd=clone)
    tool = clone / "arms/edit-tools/edit_text.py"
    # As JavaScript's String.replace reads its replacement.
    tool.write_text(
        re.sub(r'("""\n)(    \w)', r'\1    new_text = new_text.replace("$$", "$")\n\2', tool.read_text(), count=1)
    )
    broken = call("sh", "-c", command, cwd=clone)

    assert "`working` has the same outcome as `ref:HEAD`" in clean.splitlines()[0]
    assert "| `default` |" in clean
    assert broken.splitlines()[0].endswith("Worse: `dollar-dollar`.")


def test_installed_from_a_wheel_or_from_git_it_runs_the_bundled_arms_and_suites(clone, tmp_path):
    """Both go into one environment in turn, so that its dependencies are installed once."""
    venv, pip = tmp_path / "venv", (sys.executable, "-m", "pip", "--python", tmp_path / "venv/bin/python")
    call(sys.executable, "-m", "venv", "--without-pip", venv, cwd=tmp_path)
    call(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", cwd=clone)
    (wheel,) = (tmp_path / "dist").glob("*.whl")
    (tmp_path / "empty").mkdir()
    tasks = "latin1,t2_surgical,language-insert-1-go-plain"
    arguments = f"--agent basic --model scripted --arms default,full --tasks {tasks}".split()

    for package in (f"git+{clone.as_uri()}", wheel):
        call(*pip, "install", "--no-compile", package, cwd=tmp_path)
        shutil.rmtree(clone, ignore_errors=True)
        summary = call(venv / "bin/armrunner", *arguments, cwd=tmp_path / "empty")

        assert "`full` does better than `default` on 1 task" in summary
        for script in ("pi/probe.mjs", "pi/renew.mjs", "opencode/renew.js"):
            assert list(venv.glob(f"lib/*/site-packages/armrunner/agents/adapters/{script}"))
        call(*pip, "uninstall", "--yes", "armrunner", cwd=tmp_path)


def test_a_fix_to_this_repository_becomes_a_sound_task(repo, clone):
    source, test = clone / "armrunner/errors.py", "tests/test_suggestions.py"
    sound = source.read_text()
    repo.commit({source: sound.replace("Did you mean", "Did you")})
    assertion = (
        'from armrunner.errors import suggest\ndef test_it():\n    assert "you mean" in suggest("pj", ["pjs"])\n'
    )
    fix = repo.commit({source: sound, test: assertion})
    check = f'"$ARMRUNNER_PYTHON" -m pytest -q -x {test}'

    made = repo.run(f"tasks from-commit {fix} --check '{check}'").out

    assert f"Hidden: {test}\nReference: armrunner/errors.py" in made
    assert "the reference passes, the untouched workspace fails" in made
