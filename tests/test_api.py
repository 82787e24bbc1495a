import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import armrunner
from tests.support.repo import CHECKOUT
from tests.support.shell_agent import CONFIG, SOLVE, answer, refuse, say


@pytest.fixture
def user(repo, monkeypatch):
    monkeypatch.chdir(repo.path)
    with mock.patch.dict(os.environ, repo.env, clear=True):
        yield repo


def python(repo, code):
    done = subprocess.run([sys.executable, "-c", code], cwd=repo.path, env=repo.env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_importing_the_package_imports_nothing_else(repo):
    code = "import sys; before = set(sys.modules); import armrunner; print(*set(sys.modules) - before)"

    assert python(repo, code).split() == ["armrunner"]


def test_the_documented_example_runs_and_every_public_name_is_documented(repo):
    page = (CHECKOUT / "docs/api.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)

    assert python(repo, example).split() == ["default", "single-line", "pass", "read_file", "write_file", "True"]
    names = [*armrunner.__all__, *armrunner.Result.__annotations__, *armrunner.Event.__annotations__]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_run_started_from_a_thread_gives_its_results_and_events(user):
    call = say(type="tool_call", id="1", name="put", arguments={"text": "new"})
    user.write({"armrunner.toml": CONFIG})
    user.task("solved", prompt=call + say(type="tool_result", id="1", error=True, output="no") + SOLVE + answer())
    user.task("refused", prompt=refuse("429 later"))

    with ThreadPoolExecutor() as pool:
        run = pool.submit(armrunner.start_run, tasks="solved,refused", flags=["--retries=1", "--out=my run"]).result()

    refused, solved = sorted(run.results(), key=lambda result: result.task)
    assert run.path == user.path / "my run" == armrunner.load_run().path == armrunner.load_run(run.path).path
    assert (solved.status, solved.cost, solved.tokens["input"], solved.tool_errors) == ("pass", 0.01, 100, {"put": 1})
    assert list(run.events(solved)) == [
        armrunner.Event(type="tool_call", round=1, tool="put", call_id="1", arguments={"text": "new"}),
        armrunner.Event(type="tool_result", round=1, tool="put", call_id="1", text="no", failed=True),
        armrunner.Event(type="model", round=1, text="done"),
    ]
    assert list(run.events(refused)) == [armrunner.Event(type="error", round=1, text="429 later")]
    assert (refused.status, run.summary()["complete"], run.summary()["retried"]) == ("error", False, 1)


def test_bad_input_raises_the_commands_message(user):
    with pytest.raises(armrunner.UsageError, match=r"^Unknown task 'scenario'\. Did you mean 'scenarios'"):
        armrunner.start_run(tasks=["scenario"], model="scripted")
    with pytest.raises(armrunner.UsageError, match="list of arguments"):
        armrunner.start_run(flags="--repeat 2")
    with pytest.raises(armrunner.UsageError, match="no run yet"):
        armrunner.load_run()
