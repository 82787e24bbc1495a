import socket
import sys

import psutil
import pytest

from tests.support.repo import CHECKOUT, wait_until
from tests.support.shell_agent import CONFIG, SOLVE, say


def printed(outcome, result):
    return [event["text"] for event in outcome.trace(result) if event["type"] == "stdout"]


@pytest.fixture(params=["root", "ordinary"])
def sandboxed(request, repo):
    repo.use()
    repo.become(request.param)
    repo.write({"armrunner.toml": CONFIG.replace('"off"', '"bwrap"')})
    return repo


@pytest.mark.agents
def test_a_searching_agent_finds_no_answer_no_other_arm_and_no_home_file(sandboxed, tmp_path):
    repo = sandboxed
    (repo.home / "diary").write_text("MARKED-HOME")
    repo.commit({"version": "MARKED-OTHER-ARM"})
    repo.task(
        "t",
        prompt=f"cat $1/version; grep -rls 'MARKED[-]' {tmp_path} /tmp; ls {CHECKOUT}/tasks",
        after="MARKED-EXPECTED",
    )
    repo.write({"tasks/t/hidden/test": "MARKED-HIDDEN", "tasks/t/task.toml": 'check = "true"', "version": "own\n"})

    inside = repo.run(f"--arms ref:HEAD,working --repeat 2 --out {tmp_path}/run")
    repo.write({"tasks/t/prompt.md": f"grep -rls 'MARKED[-]' {tmp_path}"})
    outside = repo.run("--sandbox off")

    assert [printed(inside, result) for result in inside.results if result["arm"] == "working"] == [["own"]] * 2
    found = " ".join(printed(outside, outside.only))
    assert all(name in found for name in ("home/diary", "expected/a.txt", "hidden/test", "version")), "the search works"


@pytest.mark.agents
def test_only_the_workspace_and_the_state_can_be_written_by_agent_or_check(sandboxed, tmp_path):
    attempt = f"for place in /usr /etc / {tmp_path} {sandboxed.home}; do touch $place/escaped; done 2>/dev/null"
    script = f'{attempt}; touch "$1/escaped"; umount "$1"; touch "$HOME/kept" "$TMPDIR/kept" && {SOLVE}'
    sandboxed.task(
        "t", prompt=script, toml=f"check = '{attempt}; test ! -e /usr/escaped -a ! -e {sandboxed.path}/tasks'"
    )

    assert sandboxed.run().only["status"] == "pass"
    assert list(tmp_path.rglob("escaped")) == []


@pytest.mark.agents
def test_a_scripted_trial_reaches_its_model_and_nothing_else(sandboxed):
    with socket.create_server(("127.0.0.1", 0)) as other:
        reach = "python3 -c 'import socket, sys; socket.create_connection((\"127.0.0.1\", int(sys.argv[1])))'"
        script = f"""
            {reach} {other.getsockname()[1]} && echo other
            port=$(echo $OPENAI_BASE_URL | cut -d : -f 3 | cut -d / -f 1)
            [ -z "$port" ] || {{ {reach} $port && echo model; }}
        """
        sandboxed.task("t", prompt=script)
        config = sandboxed.path / "armrunner.toml"  # `python3` here is a wrapper around this Python
        config.write_text(f"readable = {[sys.prefix, sys.base_prefix]}\n{config.read_text()}")

        scripted, paid = sandboxed.run("--model scripted"), sandboxed.run()

    assert (printed(scripted, scripted.only), printed(paid, paid.only)) == (["model"], ["other"])


@pytest.mark.agents
@pytest.mark.parametrize("ending", ["exit", "sigkill"])
def test_even_an_untraceable_process_is_ended(sandboxed, tmp_path, ending):
    name = f"stray-{abs(hash(tmp_path))}"
    stray = f"(cd / && exec env -i setsid sh -c 'sleep 300; : {name}' &) >/dev/null 2>&1\n"
    alive = f"until grep -qs '{name[:-1]}[{name[-1]}]' /proc/[0-9]*/cmdline; do sleep 0.05; done\n"
    sandboxed.task("t", prompt=stray + alive + ("sleep 300" if ending == "sigkill" else SOLVE))

    def strays():
        return [p for p in psutil.process_iter(["cmdline"]) if name in " ".join(p.info["cmdline"] or [])]

    process = sandboxed.start()
    if ending == "sigkill":
        wait_until(strays)
        process.kill()
        process.communicate()
    else:
        assert sandboxed.finish(process).only["status"] == "pass", "the agent saw its stray before it exited"

    wait_until(lambda: not strays(), seconds=10)


@pytest.mark.agents
def test_a_runtime_under_home_a_lent_node_modules_and_named_paths_are_readable(sandboxed):
    repo, home = sandboxed, sandboxed.at(sandboxed.home)
    home.write({".nvm/v1/lib/node_modules/tool/cli": "#!/bin/sh\ncat $(dirname $(realpath $0))/data\n"})
    home.write({".nvm/v1/lib/node_modules/tool/data": "runtime\n", "corpus/a": "named\n", ".nvm/private": "private\n"})
    (home.path / ".nvm/v1/lib/node_modules/tool/cli").chmod(0o755)
    (home.at(".nvm/v1/bin").path / "tool").symlink_to("../lib/node_modules/tool/cli")
    repo.env["PATH"] = f"{home.path}/.nvm/v1/bin:{repo.env['PATH']}"
    config = 'readable = ["~/corpus"]' + (repo.path / "armrunner.toml").read_text()
    repo.write({".gitignore": "node_modules", "node_modules/dep/x": "lent\n", "armrunner.toml": config})
    repo.task("t", prompt=f"tool; cat $1/node_modules/dep/x {home.path}/corpus/a {home.path}/.nvm/private")

    outcome = repo.run()

    assert printed(outcome, outcome.only) == ["runtime", "lent", "named"]


@pytest.mark.agents
def test_a_declared_agents_neighbours_and_a_task_venvs_base_python_are_readable(sandboxed):
    repo, home = sandboxed, sandboxed.at(sandboxed.home)
    home.write({"agent/run.sh": ". $(dirname $0)/helper.sh", "agent/helper.sh": f"cat .venv/base && {SOLVE}"})
    home.write({"pythons/3/lib/marker": "base\n"})
    repo.commit(
        {"armrunner.toml": CONFIG.replace('"off"', '"bwrap"').replace('"-s", "{arm}"', f'"{home.path}/agent/run.sh"')}
    )
    base = home.path / "pythons/3"
    setup = f"mkdir .venv; echo home = {base}/bin > .venv/pyvenv.cfg; ln -s {base}/lib/marker .venv/base"
    toml = f'repo = "../.."\ncommit = "HEAD"\nsetup = "{setup}"\ncheck = "cat .venv/base a.txt"'
    repo.write({"tasks/t/prompt.md": "Go.", "tasks/t/task.toml": toml, "tasks/t/reference/a.txt": "new\n"})

    assert repo.run("--arms default").only["status"] == "pass"
    assert repo.run("tasks check t").out.endswith("1 sound, 0 not.\n")


@pytest.mark.agents
def test_the_summary_says_when_a_fail_met_the_read_only_snapshot(sandboxed):
    sandboxed.task("t", prompt=f'touch "$1/log" && {SOLVE}')

    assert "`working` met a read-only file system** in 1 failed trial" in sandboxed.run().out


@pytest.mark.parametrize("program", [None, "#!/bin/sh\necho no namespaces >&2; exit 1\n"], ids=["absent", "broken"])
def test_without_bubblewrap_a_run_warns_once_and_flags_a_peek(repo, tmp_path, program):
    for name in ("sh", "git"):
        (tmp_path / "bin" / name).symlink_to(f"/usr/bin/{name}" if name == "git" else "/bin/sh")
    if program:
        (tmp_path / "bin/bwrap").write_text(program)
        (tmp_path / "bin/bwrap").chmod(0o755)
    repo.env["PATH"] = str(tmp_path / "bin")
    repo.write({"armrunner.toml": CONFIG.replace('"off"', '"auto"')})
    repo.task(
        "peeks", prompt=say(type="tool_call", name="read", arguments={"path": f"{repo.path}/tasks/peeks/expected"})
    )
    own = '{\\"type\\":\\"tool_call\\",\\"name\\":\\"read\\",\\"arguments\\":{\\"path\\":\\"$1/SKILL.md\\"}}'
    repo.task("honest", prompt=f'echo "{own}"; [ -e "$1/tasks" ] || {SOLVE}')

    outcome = repo.run()

    assert outcome.err.count("There is no sandbox") == outcome.out.count("There is no sandbox") == 1
    assert {r["task"]: (bool(r["peeked"]), r["pass"], r["tool_calls"]) for r in outcome.results} == {
        "peeks": (True, False, {"read": 1}),
        "honest": (False, True, {"read": 1}),
    }
    assert "Tool calls named the checkout" in outcome.out
    assert "--sandbox bwrap: Bubblewrap" in repo.refusal("--sandbox bwrap")
