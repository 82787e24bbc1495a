"""The paths and times that a trial meets, in the sandbox and where arms take turns without one."""

import os
import shlex
from pathlib import Path

import pytest

from tests.support.repo import is_alive, wait_until
from tests.support.shell_agent import A_SERVER, CONFIG, SOLVE, say

TWO_ARMS = CONFIG.replace('"working"', '"ref:HEAD,working"').replace("[agents", f"{A_SERVER}[agents")
LOOK = 'pwd; echo $HOME $TMPDIR $ARMRUNNER_TRIAL; realpath "$1"; ls -lA --full-time . "$1" ~; ls -ld --full-time . ..\n'
MODES = ["off", pytest.param("bwrap", marks=pytest.mark.agents)]


def printed(outcome):
    return [[event["text"] for event in outcome.trace(each) if event["type"] == "stdout"] for each in outcome.results]


@pytest.fixture
def two(repo, tmp_path):
    """Two arms, in a checkout whose path needs quoting, with a temporary folder that no other test shares."""
    repo.path = repo.path.rename(tmp_path / "it's é")
    (tmp_path / "temp").mkdir()
    repo.env["TMPDIR"] = str(tmp_path / "temp")
    repo.commit({"armrunner.toml": TWO_ARMS, "version": "one\n"})
    repo.write({"version": "two\n"})
    return repo


def options_for(repo, sandbox):
    if sandbox == "bwrap":
        repo.use()
    return f"--sandbox {sandbox} --retries 0"


@pytest.mark.parametrize("sandbox", MODES)
def test_arms_and_runs_meet_the_same_paths_and_times_and_each_arm_its_own_files(two, sandbox, tmp_path):
    # The short link in /tmp is named after the task, so another test's run of a task "t" could have it meanwhile.
    two.task(f"t-{os.getpid()}", prompt=f'{LOOK}cat "$1/version"; {SOLVE}')
    first = two.run(options_for(two, sandbox))
    two.run("clean")

    uncoupled = " --no-couple" if sandbox == "bwrap" else ""  # there, the paths do not depend on taking turns
    seen = printed(first) + printed(two.run(options_for(two, sandbox) + uncoupled))

    assert sorted(lines.pop() for lines in seen) == ["one", "one", "two", "two"]
    assert all(lines == seen[0] for lines in seen)
    assert all(" 2000-01-01 " in line for line in seen[0] if line.startswith(("-r", "dr")))
    assert not list((tmp_path / "temp").iterdir())


@pytest.mark.parametrize("sandbox", MODES)
def test_what_setups_and_the_agent_built_keeps_its_order_and_its_paths(two, sandbox):
    link = 'ln -s "$PWD/version" link'
    two.commit({"armrunner.toml": f"{TWO_ARMS}[arm]\nsetup = '{link}; mkdir node_modules; cp version node_modules'"})
    setup = f"{link}; touch object; sleep 0.02; touch binary"
    in_order = "test binary -nt object -a object -nt version -a binary -ot .git/index"
    toml = f"repo = '../..'\ncommit = 'HEAD'\nsetup = '{setup}'\ncheck = 'cat link made && {in_order}'"
    script = 'cat "$1/link" "$1/node_modules/version" link; git status -s version; '
    script += 'ln -s "$PWD/version" made; date -r link +%Y'
    two.write({"tasks/t/prompt.md": script, "tasks/t/task.toml": toml, "unread": ""})

    outcome = two.run(options_for(two, sandbox))

    assert printed(outcome) == [["two", "two", "two", "2000"]] * 2
    assert not outcome.failures()


@pytest.mark.agents
def test_a_link_that_the_agent_made_in_its_home_serves_the_next_turn_and_show_shortens_the_paths(two):
    two.commit({"armrunner.toml": TWO_ARMS + 'resume = ["sh", "-s", "{arm}"]'})
    call = say(type="tool_call", id="1", name="read", arguments={"path": "ARM/version"})
    first = f'ln -s "$PWD/a.txt" ~/link; {call.strip()} | sed "s|ARM|$1|"'
    two.task("t", prompt=first, toml='turns = ["echo new > ~/link"]')

    outcome = two.run(options_for(two, "bwrap") + " --arms working")

    assert outcome.only["pass"]
    assert "{arm}/version" in two.run("show t").out


def test_a_retry_has_the_same_path_and_other_blocks_have_their_own(two, tmp_path):
    tried = shlex.quote(str(tmp_path / "tried"))
    refusal = say(type="error", kind="provider", message="500")
    two.task("t", prompt=f"pwd >> {tried}; if [ $(grep -c $PWD {tried}) = 1 ]; then {refusal}exit 1; fi; {SOLVE}")

    two.run("--repeat 2")

    paths = (tmp_path / "tried").read_text().split()
    assert sorted(map(paths.count, set(paths))) == [3, 3]


def test_a_path_that_another_run_has_is_left_alone_and_a_killed_run_gives_its_own_up(two, tmp_path):
    note = tmp_path / "note"
    two.task("t", prompt=f"if [ -e {note} ]; then pwd; else echo $$ $PWD > {note}; exec sleep 300; fi")
    process = two.start("--out killed")
    wait_until(lambda: note.exists() and note.read_text())
    pid, taken = note.read_text().split()

    first, second = printed(two.run())
    assert first == second != [taken]
    assert is_alive(int(pid))
    assert Path(taken).parents[1].stat().st_mode & 0o777 == 0o700

    process.kill()
    process.communicate()
    wait_until(lambda: not list((tmp_path / "temp").iterdir()))
    assert not is_alive(int(pid))
    assert printed(two.run("--resume --out killed")) == [[taken]] * 2


def test_a_write_into_the_copy_of_a_snapshot_is_reported(two):
    two.task("t", prompt='touch "$1/log"')

    assert "Something wrote into the snapshot of 'working'" in two.run().out


@pytest.mark.parametrize(("server", "options"), [(A_SERVER, "--no-couple"), ("", "")])
def test_arms_that_cannot_share_do_not_take_turns(two, server, options):
    two.write({"armrunner.toml": TWO_ARMS.replace(A_SERVER, server)})
    two.task("t", prompt="pwd")

    first, second = printed(two.run(options))

    assert first != second
