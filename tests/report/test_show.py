import shlex

import pytest
from rich.cells import cell_len

from tests.support.forked import forked_run
from tests.support.repo import Repo, wait_until
from tests.support.shell_agent import CONFIG, SOLVE, two_arms
from tests.support.traced import MARKUP, PIPED, call, disagreeing_run


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("show"))
    disagreeing_run(repo)
    return repo


def test_it_marks_where_the_arms_part_and_shows_the_invisible_difference(shown):
    out = shown.run("show t-0").out

    before, after = out.split(">> working parts from ref:HEAD here: ")
    assert "1. read" in before
    assert "edit" not in before.split("Traces")[1]
    assert after.startswith("it adds a call of edit")
    assert "│   ERROR from 2, 38 B" in after
    assert "the same in both, as calls 2 and 4" in after
    assert "-    1 new\n+    1 new«CR»\n" in after
    assert max(map(cell_len, out.splitlines())) <= 80
    assert (out.count("filler"), "42 lines in all" in out) == (3, True)


def test_a_traces_escapes_never_reach_the_terminal(shown):
    out = shown.run(f"show latest {shlex.quote(PIPED)}", env={"FORCE_COLOR": "1", "COLUMNS": "200"}).out

    assert "\x1b[1m" in out
    assert rf"«\u001b»]0;title«\u0007»«\u001b»[2J{MARKUP}" in out
    assert not any(sequence in out for sequence in ("\x1b]", "\x1b[2J", "\x07", "\r"))


def test_one_arm_is_read_whole(shown):
    out = shown.run("show t-2 --arm working").out

    assert (out.count("filler"), "ref:HEAD" in out) == (40, False)
    assert "extra b.txt\n  An empty file." in out


def test_without_a_task_it_says_what_the_traces_say(shown):
    baseline, working = (" ".join(part.split()) for part in shown.run("show").out.split("━━ ")[1:])

    assert "Fails none Calls before the first edit 1 Repeated reads, in all 0 Peak context 300 tokens" in baseline
    assert all(kind in working for kind in ("1 EOF only", "1 wrong file set", "1 wrong content"))
    assert "Repeated reads, in all 4" in working
    assert "edit 8 4 160 B 20 B 38 B" in working
    assert '4 edit: No match for "…" in FILE at line N' in working
    assert "The arms disagree on 3 tasks" in working


@pytest.mark.parametrize(
    ("arguments", "words"),
    [("t-00", "Did you mean 't-0'?"), ("t-0 --arm workin", "'working'"), ("t-0 --attempt 2", "no attempt 2")],
)
def test_bad_input_names_the_fix(shown, arguments, words):
    assert words in shown.refusal(f"show {arguments}")


def test_it_opens_on_the_attempt_that_disagrees_and_survives_damage(repo, tmp_path):
    flaky = f"if [ -e {tmp_path}/once ]; then echo bad > a.txt; else touch {tmp_path}/once; {SOLVE} fi"
    two_arms(repo, call("read") + SOLVE, call("read") + flaky, tasks=1)
    folder = repo.run("--repeat 2 --concurrency 1").folder
    (folder / "traces/ref_HEAD/t-0#2.jsonl").unlink()
    torn = folder / "traces/working/t-0#2.jsonl"
    torn.write_bytes(torn.read_bytes()[:-9])

    out = repo.run("show t-0").out

    assert out.startswith("t-0, attempt 2 of 2")
    assert all(words in out for words in ("trace is missing", "trace is torn: 1 line", "1. read", "+    1 bad"))
    assert "working makes the same calls as ref:HEAD" in repo.run("show t-0 --attempt 1").out


def test_what_a_torn_trace_lacks_is_not_laid_at_the_arms_door(repo):
    script = call("read") + call("edit") + SOLVE
    two_arms(repo, script, script, tasks=1)
    torn = repo.run().folder / "traces/working/t-0#1.jsonl"
    torn.write_bytes(b"".join(torn.read_bytes().splitlines(keepends=True)[:3]) + b'{"type":')

    shown, insights = (" ".join(repo.run(arguments).out.split()) for arguments in ("show t-0", "show"))

    assert "parts from ref:HEAD here: one of the two traces is incomplete" in shown
    assert "no edit" not in insights
    assert "working t-0#1 is partial" in repo.run("export --format atif --out atif").err


def test_follow_prints_a_call_while_its_trial_runs_and_runs_lists_it(repo, tmp_path):
    gate = tmp_path / "go"
    repo.write({"armrunner.toml": CONFIG})
    repo.task("slow", prompt=f"{call('first')}until [ -e {gate} ]; do sleep 0.05; done\n{call('second')}{SOLVE}")
    running = repo.start()
    try:
        wait_until(lambda: list(repo.path.glob("tmp/bench-results/*/traces/*/*")))
        follower = repo.start("show --follow")
        assert "1. first\n" in iter(follower.stdout.readline, "")
        listed = repo.run("runs").out
    finally:
        gate.touch()
        name = repo.finish(running).folder.name

    rest = follower.stdout.read()
    repo.finish(follower)
    assert rest.index("2. second") < rest.index("working  pass")
    assert listed.startswith(f"{name}  running (0/1)")
    assert repo.run("runs").out == f"{name}  complete  1 task  shell test/m1\n  working 1/1\n"


def test_view_hands_the_page_to_the_browser_and_git_does_not_see_it(repo, tmp_path):
    two_arms(repo, SOLVE, "true", tasks=1)
    repo.commit()
    page = repo.run("--out results").folder / "report.html"
    page.unlink()
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)

    viewed = repo.run("view --task t-0", env={"BROWSER": str(browser)})

    assert viewed.out == (tmp_path / "opened").read_text() == f"{page.as_uri()}#task=t-0\n"
    assert page.is_file()
    assert repo.git("status", "--porcelain") == ""
    assert "No browser could be started" in repo.run("view").err


def test_a_task_opens_at_the_fork(repo, provider):
    summary = (forked_run(repo, provider).folder / "summary.md").read_text()

    before, _, after = repo.run("show t").out.partition(">> working forks from ref:HEAD here, at edit's result.\n")

    assert "1 forked at `edit`'s result" in summary
    assert ("29 shared steps before the fork" in before, "28.txt" in before, "29.txt" in before) == (True, False, True)
    assert after.startswith('>>   ref:HEAD: "not found"\n>>   working: "not found; <b>line 12</b>"\n31. edit')
    assert "28.txt" in repo.run("show t --full").out
