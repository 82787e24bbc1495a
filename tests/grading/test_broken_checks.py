"""A check that cannot do its job is no fail of the agent's."""

import pytest

from armrunner.grading.check_lint import line_with_ignored_failure, may_not_run
from tests.support.shell_agent import CONFIG, SOLVE, answer


@pytest.mark.parametrize("check", ["gerp new a.txt", "gerp new a.txt | grep -q new", "sh tset.sh", "if true; then"])
def test_a_check_that_cannot_run_on_the_reference_is_an_error_and_starts_no_agent(trial, tmp_path, check):
    outcome = trial(f"touch {tmp_path}/paid", "--retries 2", expect=3, toml=f"check = '{check}'")

    assert [(line["status"], line["failure"]) for line in outcome.lines] == [("error", "grader")]
    assert not (tmp_path / "paid").exists()


@pytest.mark.full
def test_a_slow_check_is_waited_for_only_where_there_is_a_doubt(repo, tmp_path):
    repo.write({"armrunner.toml": CONFIG})
    ends = {"sound": f"echo >> {tmp_path}/checked", "misspelt": "gerp", "lost-script": "./tset.sh"}
    for name, end in ends.items():
        repo.task(name, prompt=f"{SOLVE}echo >> {tmp_path}/{name}", toml=f"check = 'sleep 2; {end}'")

    outcome = repo.run("--repeat 2 --concurrency 3", expect=3)

    assert outcome.failures() == {"misspelt": "grader", "lost-script": "grader"}
    assert (tmp_path / "checked").read_text() == "\n\n", "once for each trial"
    assert not (tmp_path / "misspelt").exists()


def test_a_repository_is_not_copied_again_for_a_check_that_has_run_on_its_reference(repo, tmp_path):
    source = repo.at("../source")
    source.git("init", "-q")
    toml = f"repo = '{source.path}'\ncommit = '{source.commit({'a.txt': 'old'})}'\ncheck = "
    repo.write({"armrunner.toml": CONFIG, "tasks/t/prompt.md": SOLVE, "tasks/t/reference/a.txt": "new\n"})

    def run(check):
        repo.write({"tasks/t/task.toml": f"{toml}'{check}'"})
        (tmp_path / "checks").write_text("")
        return repo.run(expect=None)

    for _ in range(2):
        assert run(f"echo >> {tmp_path}/checks").only["pass"]

    assert (tmp_path / "checks").read_text() == "\n", "only the second trial's own"
    assert "no agent was started" in run("gerp new a.txt").only["detail"]


def test_a_script_that_the_agent_must_write_or_has_deleted_is_its_own_fail(repo):
    repo.write({"armrunner.toml": CONFIG})
    for name, prompt in {"writes": "echo true > t.sh", "idles": "true"}.items():
        repo.task(name, prompt=prompt, after=None, toml="check = 'sh t.sh'")
        repo.write({f"tasks/{name}/reference/t.sh": "true"})
    repo.task("deletes", prompt="rm t.sh", after=None, toml="check = 'sh t.sh'")
    repo.write({"tasks/deletes/workspace/t.sh": "grep new a.txt", "tasks/deletes/reference/a.txt": "new"})

    outcome = repo.run()

    assert outcome.failures() == {"idles": "check-failed", "deletes": "check-failed"}
    assert "Warning" not in outcome.err


def test_with_no_reference_a_check_that_cannot_run_is_warned_of(trial):
    outcome = trial(SOLVE, after=None, toml="check = 'gerp new a.txt'")

    assert outcome.only["failure"] == "check-failed"
    assert "Warning: The check of 'only' cannot run on the starting files" in outcome.err
    assert "cannot run on the starting files" in (outcome.folder / "summary.md").read_text()


@pytest.mark.full
def test_a_regular_expression_that_never_ends_is_an_error_that_regrade_can_mend(repo, trial):
    said = answer(text="The function is called from three different places in the project.")

    outcome = trial(SOLVE + said, expect=3, toml="answer.matches = '^(\\w+\\s?)+$'")

    assert outcome.only["failure"] == "grader"
    assert "`matches` took more than 2 s" in outcome.only["detail"]
    repo.write({"tasks/only/task.toml": "answer.matches = 'three'"})
    repo.run("regrade")
    assert outcome.only["pass"]


@pytest.mark.full
def test_an_answer_that_breaks_the_grader_gets_no_silent_second_chance(repo, trial, tmp_path):
    wordy = answer(text="The function is called from three different places in the project.")
    script = f"{SOLVE}if mkdir {tmp_path}/once; then\n{wordy}else\n{answer(text='fine')}fi"

    outcome = trial(script, "--retries 2", expect=3, toml="answer.matches = '^(\\w+\\s?)+$'")

    assert [line["failure"] for line in outcome.lines] == ["grader"]
    assert "armrunner regrade" in outcome.out
    assert "1 trial passed on being run again" in repo.run("--resume").out


def test_tasks_check_flags_a_check_that_varies_or_loses_a_failure(repo, tmp_path):
    repo.write({"armrunner.toml": CONFIG})
    checks = {
        "varies": f"grep -q new a.txt && mkdir {tmp_path}/once",
        "loses": "test -e b.txt\ngrep -q new a.txt",
        "misspelt": "gerp new a.txt",
        "sound": "set -e\ntest -e a.txt\ngrep -q new a.txt",
    }
    for name, check in checks.items():
        repo.task(name, toml=f"check = '''{check}'''")

    out = repo.run("tasks check tasks", expect=1).out

    assert "BAD varies: its check varies between tries: the reference both passed and failed it" in out
    assert "BAD loses: only its check's last line counts, so a failure of `test -e b.txt` is lost" in out
    assert "BAD misspelt: the untouched workspace gets no grade. The check cannot run on the reference" in out
    assert "ok  sound" in out


@pytest.mark.parametrize(
    ("command", "lost"),
    [
        ("a\nb\n", "a"),
        ("# why\ncd x\nN=1\na --all\n\nb", "a --all"),
        ("cat f | grep x\nb", "cat f | grep x"),
        ("for f in *; do\n  a $f\ndone\nb", "for f in *; do"),
        ("python3 - <<E\nassert 1\nE\nb", "python3 - <<E"),
        ("python3 - <<E\nassert 1\nassert 2\nE\n", None),
        ("python3 -c '\nassert 1\nassert 2'", None),
        ("a &&\nb \\\n  c", None),
        ("a || exit 1\nb", None),
        ("a\ntest $? = 2", None),
        ("set -euo pipefail\na\nb", None),
    ],
)
def test_which_line_s_failure_is_lost(command, lost):
    assert line_with_ignored_failure(command) == lost


def test_only_a_missing_program_casts_doubt_on_a_check():
    assert may_not_run("true && N=1 gerp x")
    assert not may_not_run("cd x && ./built | grep -q 'a; gerp' 2>&1\nif true; then exit 0; fi")
    assert not may_not_run(". venv/bin/activate && gerp")
