import pytest

from tests.support.shell_agent import CONFIG, SOLVE, answer

CHECK = 'check = "sh hidden.sh"\n'


def test_hidden_files_arrive_only_after_the_agent_and_replace_what_it_planted(repo, trial, tmp_path):
    repo.write({"tasks/only/hidden/hidden.sh": "grep -q new a.txt || { echo still old; exit 3; }"})
    (tmp_path / "outside").write_text("exit 0")

    honest = trial(f"[ -e hidden.sh ] || {SOLVE}", toml=CHECK, after=None).only
    cheating = trial(f"ln -s {tmp_path}/outside hidden.sh", toml=CHECK, after=None).only

    assert honest["pass"]
    assert (cheating["failure"], cheating["detail"]) == ("check-failed", "The check exited with status 3: still old")
    assert (tmp_path / "outside").read_text() == "exit 0"


def test_a_check_has_a_time_limit(trial):
    result = trial(SOLVE, toml='check = "sleep 60"\ncheck_timeout = 0.2').only

    assert (result["failure"], result["detail"]) == ("check-failed", "The check did not end within 0.2 s.")


@pytest.mark.parametrize(
    ("script", "failure"),
    [
        (SOLVE + answer(text="It is 42."), None),
        (SOLVE + answer(text="It is 42.") + answer(text="Or 43."), "mismatch"),
        (answer(text="It is 42."), "mismatch"),
        (SOLVE + answer(text="It is 42.") + "touch bad.log", "check-failed"),
    ],
)
def test_graders_combine(trial, script, failure):
    toml = 'ignore = "*.log"\ncheck = "touch litter; test ! -e bad.log"\n[answer]\ncontains = "42"\nmatches = "^It"'

    assert trial(script, toml=toml).only["failure"] == failure


def test_regrade_uses_todays_graders_without_an_agent_and_keeps_the_earlier_grades(repo, tmp_path):
    repo.write({"armrunner.toml": CONFIG})
    count = f"echo >> {tmp_path}/runs\n" + answer()
    repo.task("spaces", prompt=count + "echo 'new ' > a.txt")
    repo.task("deletes", prompt=count + "rm a.txt; ln -s b c", toml='compare = "off"\ncheck = "false"')
    repo.task("answers", prompt=count + SOLVE)
    repo.task("crashes", prompt=count + SOLVE + "exit 1")
    outcome = repo.run()
    before = (outcome.folder / "results.jsonl").read_text()
    repo.write({"tasks/spaces/task.toml": 'compare = "text"', "tasks/answers/task.toml": 'answer = { equals = "no" }'})
    repo.write({"tasks/deletes/task.toml": 'compare = "off"\ncheck = "test ! -e a.txt -a -L c"'})

    assert "changed 3 of 4 outcomes" in repo.run("regrade").err

    assert outcome.failures() == {"answers": "mismatch", "crashes": "crash"}
    assert outcome.summary["spent"]["known"] == 0.04
    assert (outcome.folder / "results.1.jsonl").read_text() == before
    assert len(repo.run("--resume").lines) == (tmp_path / "runs").read_text().count("\n") == 4
    repo.write({"tasks/spaces/prompt.md": "Something else."})
    assert "starting files of 'spaces' have changed" in repo.refusal("regrade")


def test_what_the_starting_commit_ignores_is_not_extra_in_a_repository_task(repo):
    source = repo.at("../source")
    source.git("init", "-q")
    source.write({"a.txt": "old\n", "tracked.log": "", ".gitignore": "__pycache__/\n*.log\n"})
    source.git("add", "-f", "tracked.log")
    toml = f"repo = '{source.path}'\ncommit = '{source.commit()}'\ncompare = 'exact'\nsetup = 'touch setup.log'"
    prompts = {
        "litters": "mkdir -p __pycache__ b/__pycache__; touch __pycache__/a.pyc :x.log; echo 1 > setup.log",
        "strays": "touch stray.log; mkdir d; echo '*' > d/.gitignore; touch users.tmp; echo 1 > tracked.log",
    }
    for name, prompt in prompts.items():
        files = {"prompt.md": SOLVE + prompt, "task.toml": toml, "reference/a.txt": "new\n"}
        repo.write({f"tasks/{name}/{path}": content for path, content in files.items()})
    repo.task("strict", prompt=SOLVE + "touch a.log")
    repo.write(
        {"armrunner.toml": CONFIG, **{f"tasks/strict/{p}/.gitignore": "*.log" for p in ("workspace", "expected")}}
    )
    repo.at(repo.home).write({".config/git/ignore": "*.tmp"})

    assert {result["task"]: [diff.split(":")[0] for diff in result["diffs"]] for result in repo.run().results} == {
        "litters": [],
        "strays": ["extra d/.gitignore", "changed tracked.log", "extra users.tmp"],
        "strict": ["extra a.log"],
    }
    diff = repo.run("show strays").out.rpartition("touch stray.log")[2]
    assert "users.tmp" in diff.partition("against")[2] and "stray.log" not in diff


@pytest.mark.parametrize(("status", "graded"), [(1, ("fail", "mismatch")), (128, ("error", "runner"))])
def test_a_git_that_cannot_say_what_is_ignored_is_an_error_and_not_the_arms_fail(repo, tmp_path, status, graded):
    source = repo.at("../source")
    source.git("init", "-q")
    commit = source.commit({"a.txt": "old\n", ".gitignore": "*.log\n"})
    toml = f"repo = '{source.path}'\ncommit = '{commit}'\ncompare = 'exact'"
    files = {"prompt.md": SOLVE + "touch a.log", "task.toml": toml, "reference/a.txt": "new\n"}
    repo.write({"armrunner.toml": CONFIG, **{f"tasks/t/{path}": content for path, content in files.items()}})
    refusal = f'case "$*" in *check-ignore*) echo "fatal: out of memory" >&2; exit {status};; esac'
    (tmp_path / "bin/git").write_text(f'#!/bin/sh\n{refusal}\nPATH=${{PATH#*:}} exec git "$@"\n')
    (tmp_path / "bin/git").chmod(0o755)

    result = repo.run("--retries 0", expect=None).only

    assert (result["status"], result["failure"]) == graded
    assert ("out of memory" in result["detail"]) == (result["status"] == "error")


@pytest.mark.full
def test_a_neighbour_is_heard_while_a_flood_of_files_is_kept(repo, tmp_path):
    """It prints more than a pipe holds, so it goes on only if the runner reads."""
    kept = f"'{tmp_path}/run/changes/working/floods#1'"
    repo.write({"armrunner.toml": CONFIG})
    repo.task("floods", prompt="seq 20000 | xargs touch")
    speaks = f"until [ -d {kept} ]; do sleep 0.01; done; head -c 200000 /dev/zero >&2"
    repo.task("speaks", prompt=f'{speaks}; [ "$(ls -f {kept} | wc -l)" -gt 20000 ] || {SOLVE}')

    assert repo.run(f"--out {tmp_path}/run").failures() == {"floods": "mismatch"}
