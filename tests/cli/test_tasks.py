import hashlib
import json
import lzma

import pytest

from tests.support.shell_agent import CONFIG

FREE = "--agent basic --model scripted --arms default"


def fixture(task_id="unique-10-plain", path="a.txt"):
    task = {
        "id": task_id,
        "category": "unique",
        "input": {path: "é old\n"},
        "expected": {path: "é new\n"},
        "prompt": "Go.",
    }
    digest = hashlib.sha256(json.dumps(task, separators=(",", ":"), ensure_ascii=False).encode()).hexdigest()
    return task | {"fixtureSha256": digest}


def test_selection(repo):
    def listed(arguments):
        return repo.run(f"{arguments} --list").out.split()

    everything, default = listed("--tasks exact-edit"), listed("")

    assert (len(everything), len(default)) == (226, 42)
    assert default[:2] == ["language-replace-10-go-plain", "language-replace-10-sql-unicode"]
    assert listed("--all") == everything
    assert set(listed("--sample 1")) < set(default) == set(listed("--tasks exact-edit --sample 2"))
    assert listed("--tasks 'dollar-*,bom' --tasks bom") == ["dollar-dollar", "dollar-ampersand", "bom"]


def test_every_bundled_task_is_sound(repo):
    out = repo.run("tasks check exact-edit scenarios editbench").out

    assert out.endswith(f"{len(out.splitlines()) - 1} sound, 0 not.\n")
    assert "ok  noop: a no-op" in out


def test_check_finds_unsound_tasks(repo):
    repo.task("passes-untouched", after="old\n")
    repo.task("reference-fails", toml='check = "false"')
    repo.task("no-reference", after=None, toml='check = "false"')

    out = repo.run("tasks check tasks", expect=1).out

    assert "BAD passes-untouched: the untouched workspace passes" in out
    assert "BAD reference-fails: the reference fails" in out
    assert "BAD no-reference: it has no reference" in out


def test_a_new_task_is_listed_shown_and_runs(repo):
    repo.run("tasks new port-1")

    assert repo.run("tasks list").out.split()[:3] == ["port-1", "port", "tasks/"]
    assert "+port = 8080" in repo.run("tasks show port-1").out
    assert repo.run(f"{FREE} --tasks port-1").only["pass"]
    assert "already exists" in repo.refusal("tasks new port-1")


def test_a_dump_is_read_plain_or_compressed_and_the_report_says_whose_tasks_ran(repo):
    dump = json.dumps([fixture()]).encode()
    repo.write({"a.json": dump, "b.json.xz": lzma.compress(dump)})

    assert "do not have Explicit Edit's official hash" in repo.run(f"{FREE} --tasks a.json").out
    assert "Go." in repo.run("tasks show unique-10-plain --bench-dir b.json.xz").out
    assert "leaderboard" in repo.run(f"{FREE} --tasks unique-10-plain").out


@pytest.mark.parametrize(
    ("dump", "message"),
    [
        ([fixture() | {"prompt": "Changed."}], "task 1: 'unique-10-plain' does not match its fixtureSha256"),
        ([fixture(path="../a")], "'../a' of 'unique-10-plain' leaves the workspace"),
        ([fixture(), fixture()], "Two tasks have the id"),
        ([{"id": "x"}], "prompt"),
        ({}, "holds no list of tasks"),
    ],
)
def test_a_bad_dump_is_refused_by_file_name(repo, dump, message):
    repo.write({"bad.json": json.dumps(dump)})

    error = repo.refusal(f"{FREE} --tasks bad.json")

    assert "bad.json" in error
    assert message in error


@pytest.mark.agents
def test_an_upstream_checkout_is_generated_once_and_an_import_takes_over_the_ids(repo, tmp_path):
    repo.use()
    upstream = repo.at("../upstream")
    upstream.git("init", "-q")
    generator = f"""
        import {{ appendFileSync }} from "node:fs";
        export function explicitEditTasks(): object[] {{
          appendFileSync("{tmp_path}/runs", "x");
          return {json.dumps([fixture()])};
        }}
    """
    commit = upstream.commit({"src/suites/explicit-edit/fixtures.ts": generator, "package.json": '{"type": "module"}'})

    for _ in range(2):
        assert repo.run("--bench-dir ../upstream --list").out == "unique-10-plain\n"
    assert (tmp_path / "runs").read_text() == "x"
    assert "Go." not in repo.run("tasks show unique-10-plain").out
    assert "Imported 1 tasks" in repo.run(f"tasks import explicit-edit --url ../upstream --commit {commit}").out
    assert "Go." in repo.run("tasks show unique-10-plain").out


@pytest.fixture
def fixed(repo):
    repo.commit({"sum.sh": "echo $(($1 - $2))\n", "old.txt": "x"})
    (repo.path / "old.txt").unlink()
    fix = {"sum.sh": "echo $(($1 + $2))\n", "tests/sum.sh": '[ "$(sh "$(cat where)/sum.sh" 2 3)" = 5 ]\n'}
    repo.commit(fix, "Add, do not subtract")
    repo.write({"armrunner.toml": CONFIG})


def test_a_fix_becomes_a_task_that_is_set_up_once_and_has_no_history(repo, fixed, tmp_path):
    setup = f"pwd > where; echo >> {tmp_path}/setups"  # like an editable install, it records its folder

    made = repo.run(f"tasks from-commit HEAD --name sum --check 'sh tests/sum.sh' --setup '{setup}'").out

    assert "Hidden: tests/sum.sh\nReference: sum.sh, old.txt" in made
    assert "the reference passes, the untouched workspace fails" in made
    assert "Add, do not subtract" in (repo.path / "tasks/sum/prompt.md").read_text()
    assert '"conftest.py"' in (repo.path / "tasks/sum/task.toml").read_text().partition("restore")[2]
    scripted = repo.run(f"{FREE} --tasks sum --repeat 2")
    assert scripted.failures() == {}
    assert [path.name for path in (scripted.folder / scripted.lines[0]["changes"]).iterdir()] == ["sum.sh"]
    repo.write({"tasks/sum/prompt.md": "git log --all --format=%s; ls"})
    looking = repo.run()
    seen = [event["text"] for event in looking.trace(looking.only) if event["type"] == "stdout"]
    assert (looking.only["failure"], seen) == ("check-failed", ["Start", "old.txt", "sum.sh", "where"])
    assert (tmp_path / "setups").read_text() == "\n"


def test_a_failed_task_setup_is_an_error_and_the_run_goes_on(repo, fixed):
    repo.write({"tasks/sum/prompt.md": "true"})
    repo.write(
        {"tasks/sum/task.toml": f'repo = "{repo.path.as_uri()}"\ncommit = "main~1"\nsetup = "exit 4"\ncheck = "true"'}
    )
    repo.task("other")

    outcome = repo.run(expect=3)

    assert outcome.failures() == {"sum": "runner", "other": "crash"}
    assert "exited with status 4" in outcome.summary["errors"][0]["detail"]


def test_smoke_runs_one_small_task_an_arm_and_shows_the_settings(repo):
    outcome = repo.run(f"{FREE},edit_text_only --smoke --repeat 3 --thinking low")

    assert len(outcome.results) == 2
    assert "thinking low" in outcome.err
    assert "edit_text_only: answered by scripted." in outcome.err


def test_a_new_task_survives_a_checkout_that_converts_line_endings(repo):
    repo.git("config", "core.autocrlf", "true")
    repo.run("tasks new t")
    files = {"tasks/t/workspace/settings.ini": b"lf\n", "tasks/t/expected/settings.ini": b"crlf\r\n"}
    repo.commit(files)

    repo.git("clone", "-q", "--config", "core.autocrlf=true", ".", "../clone")

    assert {name: (repo.path / "../clone" / name).read_bytes() for name in files} == files
