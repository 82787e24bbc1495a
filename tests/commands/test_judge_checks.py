"""Checking a judge and its statements: `regrade` and `tasks check`."""

import subprocess
import sys

import pytest

from tests.support.provider import KEY
from tests.support.repo import CHECKOUT
from tests.support.shell_agent import answer
from tests.support.statements import (
    COST,
    JUDGE,
    STATEMENT,
    by_arm,
    fair,
    judge_by,
    ruling,
    set_up,
    starts,
    write_statements,
)

NAMES_ITS_FOLDERS = 'echo "$PWD $1" > where.txt\n' + answer(text="hello")


def test_regrade_asks_only_the_statement_that_has_changed(repo, provider):
    set_up(repo, provider, NAMES_ITS_FOLDERS)
    outcome = repo.run(JUDGE)
    before = outcome.lines
    judge_by(provider, fair)
    repo.run("regrade")
    assert outcome.lines == before
    assert not provider.requests
    write_statements(repo, provider, statements=[STATEMENT, "It says bye."])

    repo.run("regrade")

    (request,) = provider.requests
    assert "It says bye." in request.user
    assert [result["score"] for result in outcome.results] == [0.5, 0.5]
    assert outcome.summary["judge"]["calls"] == 2


def test_a_run_without_a_judge_gets_one_for_a_new_statement(repo, provider):
    set_up(repo, provider, candidate=answer(text="bye"), statements=[{"file": "none", "max": 0}])
    run = repo.run()
    write_statements(repo, provider)
    assert "Give --judge" in repo.refusal("regrade")
    judge_by(provider, "Hm.")
    repo.run(f"regrade {JUDGE}")
    assert {result["failure"] for result in run.results} == {"grader"}
    judge_by(provider, fair)

    outcome = repo.run("--resume")

    assert {arm: result["pass"] for arm, result in by_arm(outcome).items()} == {"ref:HEAD": True, "working": False}
    assert starts(repo) == 2


def test_a_second_judge_is_compared_with_the_first_and_may_take_its_place(repo, provider):
    set_up(repo, provider, candidate=answer(text="bye"), tasks=7)
    run = repo.run(JUDGE)
    before = run.lines
    judge_by(provider, lambda request: fair(request) if "n=0;" in request.user else ruling(True))

    report = repo.run("regrade --judge mock/j2").out

    assert "They agree on 8 of 14 statements (57.1%), kappa 0.14" in report
    assert "ref:HEAD: 7 of 7 statements (100%), kappa undefined" in report
    assert "working: 1 of 7 statements (14.3%), kappa 0.00" in report
    assert "does not hold for working against ref:HEAD: worse by the first judge, inconclusive by the second" in report
    assert "Spent on the second judge: $2.80" in report
    assert run.lines == before

    repo.run("regrade --judge mock/j2 --adopt")

    assert len(provider.requests) == 14
    assert run.failures() == {"t-0": "unmet"}
    assert run.summary["extended"]
    assert (run.summary["judge"]["model"], run.summary["judge"]["spent"]["known"]) == ("mock/j2", 4.2)


def test_a_regrade_whose_judge_keeps_failing_changes_nothing(repo, provider):
    set_up(repo, provider, tasks=2)
    run = repo.run(f"{JUDGE} --retries 0")
    before = run.lines
    write_statements(repo, provider, tasks=2, statements=["It says bye."])
    provider.status = 401

    assert "no grade was changed" in repo.refusal("regrade")
    assert run.lines == before


def test_tasks_check_flags_a_statement_that_an_empty_answer_meets(repo, provider):
    set_up(repo, provider, statements=[STATEMENT, "It is not rude."])
    judge_by(provider, lambda request: ruling("not rude" in request.user and "final reply is empty" in request.user))
    repo.run("tasks check tasks/all.toml")
    assert not provider.requests

    outcome = repo.run(f"tasks check tasks/all.toml {JUDGE}", expect=1)

    assert 'BAD t-0: an empty answer meets "It is not rude."' in outcome.out
    assert STATEMENT not in outcome.out
    assert "Spent on the judge: $0.2000" in outcome.err


@pytest.mark.full
def test_the_measuring_script_counts_right_wrong_and_unreadable_replies(repo, provider):
    cases = "".join(
        f'[reply.{word}]\nprompt = "{word}?"\nreply = "{word}"\ntrue = "It says {word}."\nfalse = "It says {other}."\n'
        for word, other in (("hello", "lie"), ("bye", "garble"))
    )
    repo.write({"cases.toml": cases, "providers.toml": provider.config})
    odd = {"It says lie.": ruling(True), "It says garble.": "Hm."}
    judge_by(provider, lambda request: next((odd[each] for each in odd if each in request.user), None) or fair(request))
    script = [sys.executable, CHECKOUT / "scripts/measure_judge.py", *JUDGE.split()]

    done = subprocess.run(
        [*script, "--cases", "cases.toml", "--config", "providers.toml"],
        cwd=repo.path,
        env=repo.env | {"MOCK_KEY": KEY},
        capture_output=True,
        text=True,
    )

    assert "| all | 4 | 2 | 1 | 1 |\n| true | 2 | 2 | 0 | 0 |\n| false | 2 | 0 | 1 | 1 |" in done.stdout, done.stderr


def test_a_search_counts_its_judge_in_what_it_spent(repo, provider):
    set_up(repo, provider, candidate=answer(text="bye"))
    repo.write({"armrunner.toml": 'judge = "mock/j1"\n' + (repo.path / "armrunner.toml").read_text()})
    repo.commit()

    outcome = repo.run("bisect --good HEAD~1 --repeat 1 --max-steps 2 --out out", expect=None)

    assert f"Spent: ${2 * (0.01 + COST):.4f}" in outcome.out
