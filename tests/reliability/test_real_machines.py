"""What differs between a user's machine and a clean one: links under /etc, AppArmor, a long TMPDIR, no git identity."""

from pathlib import Path

import pytest

from tests.support.shell_agent import CONFIG, SOLVE

SOCKET = """python3 -c 'import os, socket; socket.socket(socket.AF_UNIX).bind(os.environ["TMPDIR"] + "/" + "x" * 40)'"""


def with_mount(repo, source, place):
    script = 'mount --bind "$1" "$2" && shift 2 && exec "$@"'
    repo.wrapper = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh", str(source), place]


@pytest.mark.agents
def test_a_resolv_conf_that_links_through_a_linked_folder_can_be_read(repo, trial, tmp_path):
    repo.use()
    repo.at(tmp_path).write({"run/resolver/resolv.conf": "nameserver 127.0.0.53\n", "var/other": "", "etc/hosts": ""})
    (tmp_path / "var/run").symlink_to("../run")
    (tmp_path / "etc/resolv.conf").symlink_to(tmp_path / "var/run/resolver/resolv.conf")
    with_mount(repo, tmp_path / "etc", "/etc")

    assert trial(f"grep nameserver /etc/resolv.conf && {SOLVE}", "--sandbox bwrap").only["status"] == "pass"


@pytest.mark.agents
def test_where_apparmor_stops_bubblewrap_the_message_names_it_and_the_fix(repo, tmp_path):
    bwrap = "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2; exit 1\n"
    repo.at(tmp_path).write({"bin/bwrap": bwrap, "kernel/apparmor_restrict_unprivileged_userns": "1\n"})
    (tmp_path / "bin/bwrap").chmod(0o755)
    with_mount(repo, tmp_path / "kernel", "/proc/sys/kernel")
    repo.write({"armrunner.toml": CONFIG})
    repo.task("edit")

    message = repo.refusal("--sandbox bwrap")

    assert "AppArmor" in message
    assert "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0" in message
    assert "nstall" not in message


@pytest.mark.parametrize("sandbox", ["off", pytest.param("bwrap", marks=pytest.mark.agents)])
def test_under_a_long_tmpdir_an_agent_and_a_check_can_make_a_socket_and_nothing_is_left(repo, trial, tmp_path, sandbox):
    if sandbox == "bwrap":
        repo.use()
        repo.env["PATH"] = f"/usr/bin:{repo.env['PATH']}"
    temp = repo.at(tmp_path / ("t" * 50)).path
    toml = f"check = '''{SOCKET} '''"

    outcome = trial(
        f'echo "$TMPDIR"; {SOCKET} && {SOLVE}', f"--sandbox {sandbox}", env={"TMPDIR": str(temp)}, toml=toml
    )

    (shown,) = (Path(record["text"]) for record in outcome.trace(outcome.only) if record["type"] == "stdout")
    assert outcome.only["status"] == "pass", outcome.only
    assert not shown.parents[2].is_symlink()
    assert list(temp.iterdir()) == []


@pytest.mark.agents
def test_a_long_tmpdir_does_not_show_the_trial_beside_it(repo, tmp_path):
    repo.use()
    repo.commit({"armrunner.toml": CONFIG})
    repo.task("t", prompt=f'sleep 1; [ "$(ls "$TMPDIR/../../.." | xargs)" = "tooling trial" ] && {SOLVE}')
    repo.env["TMPDIR"] = str(repo.at(tmp_path / ("t" * 50)).path)

    outcome = repo.run("--arms working --repeat 2 --concurrency 2 --sandbox bwrap")

    assert [result["status"] for result in outcome.results] == ["pass", "pass"]


def test_an_agent_and_a_check_can_commit_under_a_neutral_name(repo):
    repo.commit({"armrunner.toml": CONFIG, "a.txt": "old\n"})
    check = "git commit -q --allow-empty -m Check && git log -1 --format=%an HEAD~ | grep -x User"
    toml = f'repo = "../.."\ncommit = "HEAD"\ncheck = "{check}"'
    repo.write({"tasks/t/prompt.md": f"{SOLVE}git commit -qam Edit", "tasks/t/task.toml": toml})

    assert repo.run().only["detail"] == "Every grader passed."
