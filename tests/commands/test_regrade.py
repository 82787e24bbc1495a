"""A run and `regrade` agree, and what cannot be regraded says so."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.repo import Repo
from tests.support.shell_agent import CONFIG, SOLVE, answer, two_arms

SECRET = '[arm]\nenv = { AUTH_MODE = "disabled" }\n'
RESUME = 'resume = ["sh", "-c", "echo new > a.txt"]\n'
ACTS = [
    SOLVE,
    "echo 'new ' > a.txt\n",
    "rm -f a.txt\n",
    "chmod 600 a.txt\n",
    "mkdir -p build; echo 1 > build/out\n",
    "mkdir -p empty; ln -sf a.txt link\n",
    "echo $AUTH_MODE > mode.txt\n",
    "touch -t 202001010000 a.txt\n",
    answer(text="disabled"),
    answer(text="It is 42."),
]
CHECKS = [
    "grep -q new a.txt",
    "find a.txt -perm 600 | grep -q .",
    "test -e build/out",
    "grep -q 'dis.bled' mode.txt",
    "find a.txt -newermt 2010-01-01 -mtime +9 | grep -q .",
    "test ! -L link",
]
TASKS = st.fixed_dictionaries(
    {
        "acts": st.lists(st.sampled_from(ACTS), min_size=1, max_size=6),
        "ending": st.sampled_from(["true", "true", "true", "exit 1"]),
        "check": st.sampled_from(CHECKS),
        "compare": st.sampled_from(["off", "off", "exact", "text"]),
        "answer": st.sampled_from(["", "", "answer.matches = '^dis'", "answer.contains = '42'"]),
    }
)


def write_tasks(repo, tasks, comment=""):
    for number, task in enumerate(tasks):
        toml = f"ignore = 'build'\ncompare = '{task['compare']}'\ncheck = {json.dumps(task['check'] + comment)}\n"
        repo.task(f"t-{number}", prompt=f'. "$1/{number}.sh"', toml=toml + task["answer"])
        repo.write({f"{number}.sh": "".join(task["acts"]) + task["ending"]})


@pytest.mark.full
@settings(max_examples=3, phases=[Phase.generate])
@given(st.lists(TASKS, min_size=12, max_size=12), st.integers(0, 1))
def test_regrade_changes_no_line_and_a_reworded_check_changes_no_grade(tmp_path_factory, tasks, recoveries):
    repo = Repo.create(Path(tempfile.mkdtemp(dir=tmp_path_factory.getbasetemp())))
    write_tasks(repo, tasks)
    repo.commit({"armrunner.toml": CONFIG + RESUME + SECRET})
    outcome = repo.run(f"--oracle-recoveries {recoveries}")
    written, lines = (outcome.folder / "results.jsonl").read_bytes(), outcome.lines

    repo.run("regrade")
    assert (outcome.folder / "results.jsonl").read_bytes() == written

    write_tasks(repo, tasks, " # the same")
    repo.run("regrade")
    assert [line | {"not_regraded": None} for line in outcome.lines] == lines


def test_a_changed_check_sees_modes_and_says_what_it_cannot_see(repo):
    repo.write({"armrunner.toml": CONFIG})
    prompts = {"mode": "chmod 600 a.txt", "built": "mkdir build; touch build/out", "old": "touch -t 202001010000 a.txt"}
    checks = {"mode": CHECKS[1], "built": CHECKS[2], "old": CHECKS[4]}
    for name, prompt in prompts.items():
        first = "false" if name == "mode" else checks[name]
        repo.task(name, prompt=prompt, after=None, toml=f"ignore = 'build'\ncheck = '{first}'")
    outcome = repo.run()
    repo.write({f"tasks/{name}/task.toml": f"ignore = 'build'\ncheck = 'true && {checks[name]}'" for name in checks})

    for _ in range(2):
        err = repo.run("regrade").err

        assert outcome.failures() == {}
        assert "1 cannot be regraded, as the run does not keep the files that `ignore` leaves out" in err
        assert {result["task"] for result in outcome.results if result["not_regraded"]} == {"built", "old"}


def test_grades_from_two_versions_of_a_task_give_no_verdict_and_no_green_gate(repo):
    two_arms(repo, SOLVE, f"{SOLVE}echo 1 > run.log", tasks=7)

    def check_for(word):
        repo.write({f"tasks/t-{n}/task.toml": f"ignore = '*.log'\ncheck = 'grep -q {word} a.txt'" for n in range(7)})

    check_for("new")
    outcome = repo.run()
    check_for("newer")

    assert "voids the p-value" in repo.run("regrade").out
    assert (outcome.summary["doubts"]["earlier_grades"], outcome.summary["extended"]) == (7, True)
    assert "earlier version of their task" in repo.run("report --fail-on worse", expect=1).out


@pytest.mark.parametrize("expected", ["equals = 'disabled'", "matches = '^dis.bled$'"])
def test_an_answer_is_graded_before_it_is_masked(repo, trial, expected):
    says = answer(text="WORD").replace("WORD", "'$AUTH_MODE'")

    outcome = trial(SOLVE + says, config=SECRET, toml=f"answer.{expected}")

    assert outcome.only["pass"]
    assert ("[masked]" in json.dumps(outcome.trace(outcome.only))) == expected.startswith("matches")
    repo.write({"tasks/only/task.toml": f"check = 'true'\nanswer.{expected}"})
    repo.run("regrade")
    assert (outcome.only["pass"], outcome.only["not_regraded"]) == (True, None)


@pytest.mark.agents
def test_a_check_has_the_same_network_on_every_path(repo):
    repo.use("basic")
    ours = Path("/proc/self/ns/net").readlink()
    repo.task("t", toml=f"""check = 'test "$(readlink /proc/self/ns/net)" = "{ours}"'""")

    outcome = repo.run("--agent basic --model scripted --arms default --tasks tasks --sandbox bwrap")

    assert outcome.only["pass"]
    assert "1 sound" in repo.run("tasks check tasks --sandbox bwrap").out
    repo.write({"tasks/t/hidden/unused": ""})
    repo.run("regrade")
    assert (outcome.only["pass"], outcome.only["not_regraded"]) == (True, None)
