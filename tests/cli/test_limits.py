"""Input past a limit, faults of our own and early signals each have their exit status, which is never 1."""

import lzma
import os
import signal
from pathlib import Path

import pytest

from armrunner.errors import UsageError
from armrunner.files import limits
from armrunner.settings.project import Project
from armrunner.settings.toml import read_table
from armrunner.tasks.catalog import Catalog
from tests.support.repo import wait_until
from tests.support.shell_agent import CONFIG, SOLVE

FREE = "--agent basic --model scripted"
PAST_A_LIMIT = {
    "arrays": ("task.toml", f"\nignore = {'[' * 1000}{']' * 1000}", "line 2: tables and lists are nested"),
    "dotted key": ("task.toml", "a" + '."a"' * 100_000 + " = 1", "line 1: tables and lists are nested"),
    "both": ("task.toml", "a.a.a.a = {" * 20 + "}" * 20, "limit of 32 deep"),
    "integer": ("task.toml", f"timeout = {'9' * 5000}", "limit of 100 digits"),
    "repetition": ("task.toml", "answer.matches = 'a{99999999999}'", "no regular expression"),
    "groups": ("task.toml", f"answer.matches = '{'(' * 2000}{')' * 2000}'", "no regular expression"),
    "pattern": ("task.toml", f"answer.matches = '{'a' * 10_001}'", "limit of 10,000 characters"),
    "toml": ("task.toml", limits.TOML_BYTES + 1, "limit of 4 MiB"),
    "prompt": ("prompt.md", limits.TEXT_BYTES + 1, "limit of 16 MiB"),
    "tree": ("workspace/big", limits.TREE_BYTES + 1, "limit of 256 MiB"),
    "folders": ("workspace/" + "a/" * 101 + "a", "", "limit of 100 deep"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_a_task_past_a_limit_is_refused(repo, case):
    name, content, message = PAST_A_LIMIT[case]
    repo.task("t")
    repo.write({f"tasks/t/{name}": content if isinstance(content, str) else ""})
    if isinstance(content, int):
        os.truncate(repo.path / "tasks/t" / name, content)

    with pytest.raises(UsageError, match=message):
        Catalog(Project.find(repo.path)).at(repo.path / "tasks")[0].load()


def test_strings_and_comments_count_for_nothing(repo):
    noise = "[{" * 50 + "a." * 50 + "9" * 200
    lines = [f'a = "\\"{noise}"', f"b = '{noise}'", f'c = """"\n{noise}""""', f"d = ''''\n{noise}'''", f"# {noise}"]
    repo.write({"a.toml": "\n".join([*lines, f"e = {[1.5] * 50}"])})

    assert list(read_table(repo.path / "a.toml")) == list("abcde")


def test_a_deep_dump_is_refused(repo):
    repo.write({"deep.json.xz": lzma.compress(b"[" * 5000 + b"]" * 5000)})

    assert "Cannot read" in repo.refusal(f"{FREE} --tasks deep.json.xz")


@pytest.mark.parametrize("flags", ["--repeat 1000000000", "--repeat 300000 --tasks questions"])
def test_too_many_trials(repo, flags):
    assert "limit of 1,000,000 trials" in repo.refusal(f"{FREE} {flags}")


def test_too_many_recoveries(repo):
    assert "<= 10000" in repo.refusal(f"{FREE} --oracle-recoveries 10001")


def test_a_fault_of_ours_keeps_the_run_and_the_traceback(repo, tmp_path):
    fault = """
        from armrunner.cli.progress import TerminalProgress
        def fail(*_, **__):
            raise EOFError("planted")
        TerminalProgress.recorded = fail
        """
    repo.write({"armrunner.toml": CONFIG, "../fault/sitecustomize.py": fault})
    repo.task("t", prompt=SOLVE)
    env = {"PYTHONPATH": str(tmp_path / "fault"), "TMPDIR": str(tmp_path)}

    crash = repo.run("--repeat 2 --concurrency 1", expect=70, env=env)

    assert "EOFError: planted" in Path(crash.err.split()[-1]).read_text()
    resumed = repo.run("--resume")
    assert "1 already done" in resumed.err
    assert [line["status"] for line in resumed.lines] == ["pass", "pass"]


def test_a_closed_pipe_is_no_tripped_gate(repo):
    process = repo.start("tasks list")
    process.stdout.close()

    assert process.wait() == 141
    assert process.stderr.read() == ""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_start_up_leaves_nothing(repo, tmp_path, number):
    started, temporary = tmp_path / "started", tmp_path / "temporary"
    temporary.mkdir()
    repo.commit({"armrunner.toml": f'{CONFIG}\n[arm]\nsetup = "touch {started}; sleep 60"'})
    repo.task("t")
    process = repo.start(env={"TMPDIR": str(temporary)})
    wait_until(started.exists)
    assert list(temporary.glob("armrunner-git-*"))

    process.send_signal(number)

    repo.finish(process, expect=130)
    assert list(temporary.iterdir()) == []
