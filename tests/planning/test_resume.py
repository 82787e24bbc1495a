import shutil
import signal
from collections import Counter

import pytest

from tests.support.repo import is_alive, read_lines, wait_until
from tests.support.shell_agent import SOLVE, answer, refuse, two_arms


@pytest.fixture
def stalling(repo, tmp_path):
    """Twelve trials, of which the sixth and later hang, after a paid answer, until `go` exists."""

    def script(name):
        return f"""
            echo {name} t-$n >> {tmp_path}/started
            {answer().strip()}
            if [ ! -e {tmp_path}/go ] && [ "$(wc -l < {tmp_path}/started)" -gt 5 ]; then
                setsid sleep 300 & echo $! > {tmp_path}/pid.tmp; mv {tmp_path}/pid.tmp {tmp_path}/pid; wait
            fi
            {SOLVE}
        """

    two_arms(repo, script("ref:HEAD"), script("working"), tasks=6)
    process = repo.start("--out run --concurrency 1")
    wait_until((tmp_path / "pid").exists)
    wait_until(lambda: sum(b'"model"' in path.read_bytes() for path in repo.path.glob("run/traces/*/*")) == 6)
    yield process
    process.kill()
    process.communicate()


def test_after_sigkill_every_trial_is_recorded_and_no_finished_one_runs_again(repo, stalling, tmp_path):
    stalling.kill()
    wait_until(lambda: not is_alive(int((tmp_path / "pid").read_text())))
    finished = {f"{line['arm']} {line['task']}" for line in read_lines(repo.path / "run/results.jsonl")}
    with (repo.path / "run/results.jsonl").open("ab") as file:
        file.write('{"schema":1,"arm":"é'.encode()[:-1])
    (tmp_path / "go").touch()

    outcome = repo.run("--resume")

    starts = Counter((tmp_path / "started").read_text().splitlines())
    assert [result["status"] for result in outcome.results] == ["pass"] * 12
    assert [starts[name] for name in finished] == [1] * 5
    assert outcome.summary["spent"]["known"] == pytest.approx(0.13), "the killed trial was paid for too"
    assert len({line["trace"] for line in outcome.lines}) == 13


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_the_agents_and_writes_the_summary(repo, stalling, tmp_path, signal_number):
    stalling.send_signal(signal_number)

    outcome = repo.finish(stalling, expect=130)

    assert not is_alive(int((tmp_path / "pid").read_text()))
    assert "Resume with: armrunner --resume run" in outcome.err
    assert "This run is incomplete" in (outcome.folder / "summary.md").read_text()
    assert outcome.summary["spent"]["known"] == pytest.approx(0.06)
    (tmp_path / "go").touch()
    assert repo.run("--resume run").summary["spent"]["known"] == pytest.approx(0.13)


def test_one_process_at_a_time_owns_a_run(repo, stalling):
    assert "Another armrunner is running" in repo.refusal("--resume --out run")


def test_errors_are_run_again_and_fails_only_when_named(repo, tmp_path):
    script = f"""
        [ -e {tmp_path}/fixed ] || case $n in
            0) {refuse().strip()}; exit;;
            1) sleep 30;;
            2) exit 0;;
        esac
        {SOLVE}
    """
    two_arms(repo, SOLVE, script, tasks=4)
    first = repo.run("--timeout 1 --retries 0", expect=3)
    assert first.failures() == {"t-0": "provider", "t-1": "timeout", "t-2": "mismatch"}
    (tmp_path / "fixed").touch()

    second = repo.run("--resume --timeout 60")
    assert second.failures() == {"t-1": "timeout", "t-2": "mismatch"}
    assert "voids the p-value" not in second.out

    third = repo.run("--resume --rerun timeout")
    assert third.failures() == {"t-2": "mismatch"}
    assert len(third.lines) == 10
    assert "voids the p-value" in third.out


def test_arms_stay_frozen_while_tasks_and_repeats_are_added(repo):
    two_arms(repo, SOLVE, SOLVE + "#", tasks=3)
    repo.run("--tasks t-0")
    repo.commit({"agent.sh": "exit 1"})

    outcome = repo.run("--resume --tasks t-1,t-2 --repeat 2")

    assert [result["status"] for result in outcome.lines] == ["pass"] * 12
    assert "'ref:HEAD' has changed since this run began" in outcome.err
    assert "'working' has changed since this run began" in outcome.err
    assert outcome.summary["extended"]


def test_a_lost_snapshot_is_rebuilt_only_from_the_same_content(repo):
    two_arms(repo, SOLVE, SOLVE + "#", tasks=1)
    repo.run()
    shutil.rmtree(repo.path / "tmp/bench-arms")
    assert repo.run("--resume --repeat 2").failures() == {}

    shutil.rmtree(repo.path / "tmp/bench-arms")
    repo.write({"agent.sh": "exit 1"})
    assert "snapshot of 'working' is gone" in repo.refusal("--resume --repeat 3")


@pytest.mark.full
def test_what_would_make_trials_incomparable_is_refused_by_name(repo):
    two_arms(repo, SOLVE, SOLVE, tasks=1)
    before = repo.run("--out run").record

    for flag in ("--model test/other", "--thinking high", "--arms working", "--oracle-recoveries 1"):
        assert flag.split()[0] in repo.refusal(f"--resume {flag}")
    assert "Add --resume" in repo.refusal("--out run")
    assert repo.run("--resume --model test/m1 --arms working,ref:HEAD").record == before
    repo.write({"tasks/t-0/expected/a.txt": "other\n"})
    assert "task 't-0' has changed" in repo.refusal("--resume")


def test_another_agent_version_is_refused(repo):
    outcome = repo.run("--agent basic --model scripted --arms default --tasks noop")
    path = outcome.folder / "run.json"
    path.write_text(path.read_text().replace('"basic": "', '"basic": "0.0.1-before-'))

    assert "agent version is now" in repo.refusal("--resume")


def test_a_run_resumes_and_reports_from_its_own_copy_of_the_tasks(repo):
    two_arms(repo, SOLVE, SOLVE, tasks=2)
    repo.run()
    shutil.rmtree(repo.path / "tasks")

    outcome = repo.run("--resume --repeat 2")
    (outcome.folder / "summary.md").unlink()

    assert [result["status"] for result in outcome.results] == ["pass"] * 8
    assert repo.run("report").out == outcome.out == (outcome.folder / "summary.md").read_text()
