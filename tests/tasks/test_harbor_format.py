import pytest

from armrunner.agents.registry import ADAPTERS
from armrunner.errors import UsageError
from armrunner.tasks.formats.harbor import load_harbor_task
from tests.support.shell_agent import CONFIG

DOCKERFILE = "FROM ubuntu:24.04\nWORKDIR /app\nCOPY a.txt .\n"
TXT, JSON = "/logs/verifier/reward.txt", "/logs/verifier/reward.json"


def harbor_task(repo, name, test="", prompt="true", dockerfile=DOCKERFILE, toml="", files=None):
    parts = {"instruction.md": prompt, "task.toml": toml, "tests/test.sh": f"#!/bin/bash\n{test}\n"}
    parts |= {"environment/Dockerfile": dockerfile, "environment/a.txt": "old\n", **(files or {})}
    repo.write({f"tasks/{name}/{path}": text for path, text in parts.items() if text is not None})
    return repo.path / "tasks" / name


@pytest.fixture
def sandboxed(repo):
    repo.use()
    repo.write({"armrunner.toml": CONFIG.replace('"off"', '"bwrap"') + 'resume = ["sh", "{arm}/resume.sh"]\n'})
    return repo


def test_files_go_where_docker_would_copy_them(repo):
    dockerfile = """
        FROM python:3.12-slim
        # RUN in a comment
        ENV MODE="a b" \\
            LEVEL=2
        workdir /srv
        WORKDIR site
        COPY --chown=1:1 src lib
        COPY *.txt notes/
        COPY --chmod=755 ["a.txt", "run me"]
        COPY a.txt lib
        ADD src/deep/c.py /data/renamed.py
        CMD ["sleep", "$LONG"]
    """
    files = {"environment/src/b.py": "b", "environment/src/deep/c.py": "c", "environment/z.txt": "z"}
    prompt = "<!-- canary 1 -->\n# CANARY 2\n\nDo it.\n# canary stays\n"

    task = load_harbor_task(harbor_task(repo, "t", prompt=prompt, dockerfile=dockerfile, files=files, toml="odd = 1"))

    assert sorted(task.workspace) == ["lib/a.txt", "lib/b.py", "lib/deep/c.py", "notes/a.txt", "notes/z.txt", "run me"]
    assert (task.harbor.workdir, list(task.harbor.outside)) == ("/srv/site", ["data/renamed.py"])
    assert (task.harbor.env, task.workspace["run me"].kind) == ({"MODE": "a b", "LEVEL": "2"}, "executable")
    assert task.prompt == "Do it.\n# canary stays\n"


def test_a_named_image_gets_the_environment_folder(repo):
    toml = '[environment]\ndocker_image = "ubuntu"\nworkdir = "/work"\n'

    task = load_harbor_task(harbor_task(repo, "t", dockerfile=None, toml=toml))

    assert (task.harbor.workdir, list(task.workspace)) == ("/work", ["a.txt"])


@pytest.mark.parametrize(
    ("parts", "reason"),
    [
        ({"dockerfile": DOCKERFILE + "run apt-get install x"}, "a RUN step"),
        ({"dockerfile": DOCKERFILE + "COPY --from=uv /uv /bin/"}, "COPY --from=uv"),
        ({"dockerfile": DOCKERFILE + "ADD a.tar.gz ."}, "downloads or unpacks"),
        ({"dockerfile": DOCKERFILE + "COPY ../tests/test.sh ."}, "which environment/ lacks"),
        ({"dockerfile": DOCKERFILE + "COPY a.txt a.txt/b"}, "both a file and a folder"),
        ({"dockerfile": DOCKERFILE + "COPY a.txt /tests/"}, "Harbor's own folders"),
        ({"dockerfile": DOCKERFILE + "ENV PATH=/x:$PATH"}, "uses a variable"),
        ({"dockerfile": "FROM ubuntu"}, "no working directory"),
        ({"files": {"environment/docker-compose.yaml": ""}}, "Docker Compose"),
        ({"toml": '[[steps]]\nname = "one"'}, "several steps"),
        ({"toml": "[environment]\ngpus = 1\nallow_internet = false"}, "`gpus`; it restricts the agent's network"),
        ({"toml": '[verifier.env]\nKEY = "${KEY}"'}, "your own environment"),
        ({"toml": '[agent]\ntimeout_sec = "soon"'}, "agent.timeout_sec"),
        ({"files": {"tests/test.sh": None}}, "test.sh is missing"),
    ],
)
def test_other_tasks_are_refused_with_the_reason(repo, parts, reason):
    with pytest.raises(UsageError) as refusal:
        load_harbor_task(harbor_task(repo, "t", **parts))

    assert reason in str(refusal.value)


def test_without_the_sandbox_nothing_is_run(repo):
    repo.write({"armrunner.toml": CONFIG})
    harbor_task(repo, "t")

    assert "needs the sandbox" in repo.refusal()


@pytest.mark.agents
def test_a_place_that_the_machine_needs_is_refused(sandboxed):
    harbor_task(sandboxed, "t", dockerfile=DOCKERFILE + "COPY a.txt /etc/a.conf")

    assert "needs /etc/a.conf" in sandboxed.refusal()


@pytest.mark.agents
def test_the_reward_decides_and_the_exit_status_does_not(sandboxed):
    cases = {
        "pass-despite-status": f"echo 1 > {TXT}; exit 3",
        "fail-despite-status": f"echo 0 > {TXT}",
        "fail-partial": f"echo 0.5 > {TXT}",
        "pass-json-wins": f"""echo 0 > {TXT}; echo '{{"reward": 1, "style": 0}}' > {JSON}""",
        "fail-one-of-two": f"""echo 1 > {TXT}; echo '{{"a": 1, "b": 0}}' > {JSON}""",
        "error-missing": "echo pytest: not found",
        "error-empty": f"echo 1 > {TXT}; : > {JSON}",
        "error-nan": f"echo nan > {TXT}",
        "error-words": f"""echo '{{"reward": "1"}}' > {JSON}""",
    }
    for name, test in cases.items():
        harbor_task(sandboxed, name, test)
    harbor_task(sandboxed, "error-old-reward", prompt=f"echo 1 > {TXT}")
    harbor_task(sandboxed, "fail-slow", f"echo 1 > {TXT}; sleep 60", toml="[verifier]\ntimeout_sec = 1")

    names = [*cases, "error-old-reward", "fail-slow"]
    results = {}
    for some in (names[:6], names[6:8], names[8:]):  # a streak of errors would end one run
        run = sandboxed.run(f"--retries 0 --tasks {','.join(f'tasks/{name}' for name in some)}", expect=3)
        results |= {result["task"]: result for result in run.results}

    assert {name: result["status"] for name, result in results.items()} == {n: n.split("-")[0] for n in names}
    assert {result["failure"] for result in results.values() if result["status"] == "error"} == {"grader"}
    assert "reward = 0.5" in results["fail-partial"]["detail"]
    scores = [results[name]["score"] for name in ("fail-partial", "fail-one-of-two", "pass-json-wins", "error-nan")]
    assert scores == [0.5, 0.5, 1, None]
    assert "pytest: not found" in results["error-missing"]["detail"]


@pytest.mark.agents
@pytest.mark.parametrize("workdir", ["/app", "/usr/src/app"])
def test_agent_and_verifier_share_harbors_paths_but_not_the_tests(sandboxed, workdir):
    hidden = 'test ! -e /tests -a ! -e /solution -a -z "$ONLY" -a ! -e /logs/verifier/reward.txt'
    prompt = f'{hidden} && test "$PWD $MODE" = "{workdir} fast" && echo seen >> /data/a.txt && touch /logs/artifacts/x'
    test = f"""
        grep -q new {workdir}/a.txt && grep -q seen /data/a.txt && test -e /logs/artifacts/x -a "$ONLY$MODE" = 1fast
        echo $((! $?)) > {TXT}
    """
    dockerfile = f"FROM x\nWORKDIR {workdir}\nENV MODE fast\nCOPY a.txt .\nCOPY a.txt /data/\n"
    solve = "echo new > a.txt; echo seen > /data/a.txt; touch /logs/artifacts/x"
    harbor_task(sandboxed, "t", test, prompt, dockerfile, '[verifier.env]\nONLY = "1"', {"solution/solve.sh": solve})
    sandboxed.write({"resume.sh": f"{hidden} && echo new > {workdir}/a.txt"})

    result = sandboxed.run("--oracle-recoveries 1").only

    assert [each["failure"] for each in result["round_details"]] == ["check-failed", None]
    assert "changed 0 of 1" in sandboxed.run("regrade").err
    assert "1 sound, 0 not." in sandboxed.run("tasks check tasks").out


@pytest.mark.agents
@pytest.mark.parametrize("agent", ADAPTERS)
def test_every_agent_edits_by_harbors_paths(repo, agent):
    repo.use(agent)
    repo.run("export --format harbor --tasks single-line --out out")

    run = repo.run(f"--agent {agent} --model scripted --arms default --tasks out")

    assert (run.only["status"], run.only["tool_errors"]) == ("pass", {}), run.only["detail"]
    assert "/app" in "".join((run.folder / run.only["trace"]).read_text().splitlines()[1:])
