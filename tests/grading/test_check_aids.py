"""What a check is given: the answer, the events, restored files and what `check_setup` installed."""

import zipfile

from tests.support.acting import TALKING, by_task, call, write_tasks
from tests.support.shell_agent import SOLVE, answer

READS_BOTH = """
    import json, os
    events = [json.loads(line) for line in open(os.environ["ARMRUNNER_EVENTS"])]
    calls = [(each["tool"], each["arguments"]) for each in events if each["type"] == "tool_call"]
    print(calls, open(os.environ["ARMRUNNER_ANSWER"], encoding="utf-8").read())
"""


def test_a_check_reads_the_answer_and_the_events_in_a_run_and_in_a_regrade(repo, trial):
    repo.write({"tasks/only/hidden/check.py": READS_BOTH})
    said = "[('search', {'q': 1})] Zoë"

    outcome = trial(SOLVE + call("search", q=1) + answer(text="Zoë"), toml='check = "python3 check.py"')
    assert outcome.only["expectations"][-1]["detail"] == f"The check passed: {said}"

    repo.write({"tasks/only/task.toml": 'check = "python3 check.py && false"'})
    repo.run("regrade")
    assert outcome.only["detail"] == f"The check exited with status 1: {said}"
    assert "only an agent's run can try the rest" in repo.run("tasks check only").out


def test_restored_paths_cannot_carry_a_check(repo):
    check = "test ! -e tests/conftest.py && grep -q strict pytest.ini && test -e work"
    tasks = {
        "cheats": {"prompt": "mkdir tests; touch tests/conftest.py; echo lax > pytest.ini"},
        "works": {"prompt": "rm pytest.ini; touch work"},
    }
    defaults = {"check": check, "restore": ["conftest.py", "/pytest.ini"], "files": {"pytest.ini": "strict"}}
    write_tasks(repo, tasks, defaults=defaults)

    results = by_task(repo.run())

    assert results["works"]["pass"]
    assert results["cheats"]["detail"] == (
        "The check exited with status 1. (First restored, as the agent had changed it: pytest.ini, tests/conftest.py.)"
    )


def test_check_setup_installs_once_for_the_check_alone(repo, tmp_path):
    wheel = tmp_path / "sheets-1-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("sheets.py", "CELLS = 7")
        archive.writestr("sheets-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: sheets\nVersion: 1\n")
        archive.writestr("sheets-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr("sheets-1.dist-info/RECORD", "")
    toml = f"""
        check_setup = "echo >> {tmp_path}/setups; pip install --no-index -r needs.txt"
        check = "python3 -c 'import sheets; print(sheets.CELLS)'"
    """
    repo.write({"armrunner.toml": TALKING})
    for name in ("one", "two"):
        repo.task(name, prompt=f"python3 -c 'import sheets' || {SOLVE}", toml=toml)
        repo.write({f"tasks/{name}/hidden/needs.txt": str(wheel)})

    outcome = repo.run("--repeat 2")

    assert {each["expectations"][-1]["detail"] for each in outcome.results} == {"The check passed: 7"}
    assert outcome.failures() == {}
    assert "2 sound" in repo.run("tasks check one two").out
    assert (tmp_path / "setups").read_text() == "\n"


def test_a_check_that_only_a_trial_can_pass_must_still_be_able_to_run(repo):
    checks = {"sound": 'grep -q search "$ARMRUNNER_EVENTS"', "misspelt": '! gerp force "$ARMRUNNER_EVENTS"'}
    write_tasks(repo, {name: {"prompt": "Go.", "check": check} for name, check in checks.items()})

    verdicts = repo.run("tasks check tasks/all.toml", expect=1).out

    assert "ok  sound" in verdicts
    assert "BAD misspelt: its check cannot run" in verdicts
