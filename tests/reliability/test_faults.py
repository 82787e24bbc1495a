import json
import random
import shlex
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import anyio
import psutil
import pytest

from armrunner.arms.arm import Arm
from armrunner.sandbox.sandbox import Sandbox
from armrunner.settings.schema import Settings
from armrunner.store.folder import TrialFiles
from armrunner.tasks.task import edit_task
from armrunner.trial.spec import TrialSpec
from armrunner.trial.trial import Trial
from tests.support.repo import AGENTS, COMMAND, is_alive, read_lines, wait_until
from tests.support.shell_agent import CONFIG, SOLVE, answer, refuse, say, two_arms

PI_ANSWER = {"role": "assistant", "stopReason": "stop", "provider": "p", "model": "m", "content": []}
PI_IS_DONE = say(type="agent_end") + "echo 'ARMRUNNER_DONE {}' >&2\n"


@pytest.mark.full
def test_killed_at_fifty_random_moments_a_run_loses_and_repeats_nothing(repo, tmp_path):
    def script(name):
        return (
            f"echo {name} t-$n >> {tmp_path}/started\n{answer()}sh -c 'sleep 300; : {tmp_path}' &\nsleep 0.1\n{SOLVE}"
        )

    def started():
        return (tmp_path / "started").read_text().splitlines()

    def finished():
        data = (repo.path / "run/results.jsonl").read_bytes() if (repo.path / "run/results.jsonl").exists() else b""
        lines = map(json.loads, data.split(b"\n")[:-1])
        return {f"{line['arm']} {line['task']}" for line in lines if line["status"] == "pass"}

    def arguments():
        return "--out run" + (" --resume" if (repo.path / "run/run.json").exists() else "")

    two_arms(repo, script("ref:HEAD"), script("working"), tasks=120)
    (tmp_path / "started").touch()
    moments = random.Random(7)
    for kill in range(50):
        done, before = finished(), len(started())
        process = repo.start(arguments())
        if kill % 3:  # two kills in three fall among trials, and the third anywhere in the start
            wait_until(lambda: len(started()) > before)  # noqa: B023
        if kill % 10 == 1:  # on a busy machine, no trial would otherwise finish between two kills
            wait_until(lambda: finished() > done)  # noqa: B023
        time.sleep(moments.uniform(0, 0.25 if kill % 3 else 0.9))
        assert process.poll() is None
        process.kill()
        process.communicate()
        assert done.isdisjoint(started()[before:])
        assert done <= finished()

    done, before = finished(), len(started())
    outcome = repo.run(arguments())

    assert done
    assert done.isdisjoint(started()[before:])
    assert Counter(line["status"] for line in outcome.lines)["pass"] == len(outcome.results) == 240
    wait_until(
        lambda: not any(str(tmp_path) in " ".join(p.info["cmdline"] or []) for p in psutil.process_iter(["cmdline"]))
    )


@pytest.mark.full
def test_with_three_tries_in_ten_refused_every_trial_ends_as_in_a_clean_run(repo, tmp_path):
    def script(name, passing):
        return f"""
            {answer().strip()}
            plan={tmp_path}/{name}-$n; status=$(head -n 1 $plan); tail -n +2 $plan > rest; mv rest $plan
            [ "$status" != 429 ] || {refuse("429").strip()}
            [ "$status" != 500 ] || {refuse("500").strip()}
            [ -z "$status" ] || {{ touch litter; exit 1; }}
            [ $((n % {passing})) = 0 ] || {SOLVE}
        """

    chance = random.Random(3)
    two_arms(repo, script("old", 3), script("new", 5), tasks=20)
    paths = [tmp_path / f"{name}-{number}" for name in ("old", "new") for number in range(20)]
    for path in paths:
        path.touch()
    clean = repo.run()
    for path in chance.choices(paths, k=17):  # of 57 tries
        path.write_text(path.read_text() + chance.choice(["429\n", "500\n"]))

    faulty = repo.run("--retries 6 --concurrency 20")

    assert len(faulty.lines) == 57
    assert [faulty.failures(arm) for arm in ("ref:HEAD", "working")] == [
        clean.failures(arm) for arm in ("ref:HEAD", "working")
    ]
    assert faulty.summary["comparisons"][0]["p"] == clean.summary["comparisons"][0]["p"]


@pytest.mark.parametrize(
    ("message", "most", "words"),
    [("401 Unauthorized", 2, "Check the key"), ("503 down", 16, "same error 8 times in a row")],
)
def test_a_bad_key_or_an_error_that_keeps_coming_stops_the_run(repo, message, most, words):
    two_arms(repo, refuse(message), refuse(message), tasks=30)

    outcome = repo.run(f"--concurrency 1 --retries {2 if '401' in message else 0}", expect=3)

    assert len(outcome.lines) == most
    assert words in outcome.err
    assert message in outcome.err.splitlines()[-2]


@pytest.mark.full
@pytest.mark.parametrize(
    ("ending", "failure"),
    [(PI_IS_DONE + "trap '' TERM; sleep 300", None), ("exit 0", "crash"), ("printf '{\"type\":'", "runner")],
    ids=["lingers", "breaks off", "loses its output"],
)
def test_it_is_the_closing_event_that_says_an_agent_has_finished(tmp_path, monkeypatch, ending, failure):
    (tmp_path / "pi").write_text(f"#!/bin/sh\n{SOLVE}{say(type='message_end', message=PI_ANSWER)}{ending}\n")
    (tmp_path / "pi").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:/usr/bin:/bin")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("PI_CODING_AGENT_DIR", raising=False)
    task, arm = edit_task("t", "p", {}, {"a.txt": "new\n"}), Arm(name="a", agent="pi", model="p/m")
    spec = TrialSpec(arm=arm, agent_version="1.0.0", task=task, attempt=1, settings=Settings(), sandbox=Sandbox())

    result = anyio.run(Trial(spec, TrialFiles(tmp_path, "trace.jsonl", "changes")).run, tmp_path)

    assert (result.failure, result.killed) == (failure, False)


@pytest.mark.full
def test_a_timeout_across_a_suspension_is_an_error(repo, tmp_path):
    two_arms(repo, SOLVE, f"touch {tmp_path}/began; sleep 300", tasks=1)
    process = repo.start("--arms working --timeout 2 --retries 0")
    wait_until((tmp_path / "began").exists)
    time.sleep(0.1)
    process.send_signal(signal.SIGSTOP)
    time.sleep(3.5)
    process.send_signal(signal.SIGCONT)

    result = repo.finish(process, expect=3).only

    assert (result["failure"], "suspended" in result["detail"]) == ("runner", True)


def test_a_second_interrupt_is_immediate_and_still_ends_the_agent(repo, tmp_path):
    two_arms(repo, SOLVE, f"trap '' TERM; echo $$ > {tmp_path}/p; mv {tmp_path}/p {tmp_path}/pid; sleep 300", tasks=1)
    process = repo.start("--arms working")
    wait_until((tmp_path / "pid").exists)
    process.send_signal(signal.SIGINT)
    assert any("Stopping" in line for line in process.stderr)
    process.send_signal(signal.SIGINT)

    assert repo.finish(process, expect=130).folder is None, "it did not wait to write the summary"
    wait_until(lambda: not is_alive(int((tmp_path / "pid").read_text())))


@pytest.mark.agents
def test_a_full_disk_leaves_a_run_that_resumes_whole(repo, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    fill = f"echo >> {tmp_path}/count; [ $(wc -l < {tmp_path}/count) != 7 ] || cat /dev/zero > {disk}/filler\n"
    two_arms(repo, fill + SOLVE, fill + SOLVE, tasks=10)
    command = shlex.join([*COMMAND, "--out", f"{disk}/run", "--concurrency", "1"])
    script = (
        f"{command}; echo $? > {tmp_path}/status; rm {disk}/filler; {command} --resume && cp -r {disk}/run {tmp_path}"
    )
    small_disk = [AGENTS / "conda/bin/bwrap", "--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", disk]

    done = subprocess.run(
        [*small_disk, "sh", "-c", script], cwd=repo.path, env=repo.env, capture_output=True, text=True
    )

    lines = read_lines(tmp_path / "run/results.jsonl")
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    assert (tmp_path / "status").read_text() == "3\n"
    assert Counter(line["status"] for line in lines if line["status"] != "error") == {"pass": 20}


def test_a_stray_is_ended_though_a_supervisor_kills_the_runner_with_all_its_children(repo, tmp_path):
    repo.task("only", prompt=f"(sleep 600 & echo $! > {tmp_path}/draft; mv {tmp_path}/draft {tmp_path}/pid); sleep 600")
    repo.write({"armrunner.toml": CONFIG})
    process = repo.start()
    wait_until((tmp_path / "pid").exists)

    for each in (*psutil.Process(process.pid).children(), process):
        with suppress(psutil.NoSuchProcess):
            each.kill()

    repo.finish(process, expect=None)
    wait_until(lambda: not is_alive(int((tmp_path / "pid").read_text())))
