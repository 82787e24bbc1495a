import re
import signal

import pytest

from tests.support.repo import read_lines, wait_until
from tests.support.shell_agent import CONFIG, SOLVE, answer, refuse, say

BASIC = """
agent = "basic"
model = "scripted"
[arm]
extensions = ["tool.py"]
script = "script.py"
"""
SCRIPT = 'def run(task, agent):\n    agent.call("put", text="new\\n")\n    return "done"\n'
TOOL = 'def put(text: str) -> str:\n    """Write a.txt."""\n    open("a.txt", "w").write(text)\n    return ""\n'
BREAK = "echo wrong > a.txt\n"
FREE = "--model scripted"


def start(repo, agent=SOLVE, tasks=("edit",), config=""):
    """The agent is the snapshot's agent.sh, then each file in its more/ folder."""
    for name in tasks:
        repo.task(name, prompt=f'task={name}; . "$1/agent.sh"; for f in "$1"/more/*; do . "$f"; done')
    repo.commit({"armrunner.toml": CONFIG + config, "agent.sh": agent, "more/0": ":"})
    repo.git("tag", "good")


def pad(repo, count, name="pad"):
    return [repo.commit({name: f"{repo.git('rev-parse', 'HEAD')}"}) for _ in range(count)]


def culprit(outcome):
    return re.match(r"The first bad commit is ([0-9a-f]{12}) ", outcome.out)[1]


def trace(repo, outcome, label):
    commit, path = re.search(rf"{label}, (\w+): (.*)", outcome.out).groups()
    return commit, (repo.path / path).read_text()


def results(repo):
    return [line for path in sorted(repo.path.glob("out/*/results.jsonl")) for line in read_lines(path)]


def users_files(repo):
    paths = (path for path in repo.path.rglob("*") if path.is_file() and path.relative_to(repo.path).parts[0] != "tmp")
    return {path: path.read_bytes() for path in paths}


@pytest.mark.full
def test_a_bug_in_a_merged_branch_is_found_among_50_commits_in_10_steps(repo):
    repo.task("edit")
    repo.commit({"armrunner.toml": BASIC, "script.py": SCRIPT, "tool.py": TOOL})
    repo.git("tag", "good")
    pad(repo, 14)
    repo.git("branch", "side")
    pad(repo, 10)
    unloadable = repo.commit({"tool.py": "def put(:"})
    repo.commit({"tool.py": TOOL})
    repo.git("checkout", "-q", "side")
    *_, parent = pad(repo, 3, "side")
    bug = repo.commit({"tool.py": TOOL.replace("write(text)", "write(text.strip())")}, "Tidy the text")
    pad(repo, 4, "side")
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    pad(repo, 15)
    repo.write({"tool.py": "uncommitted", "staged": "x"})
    repo.git("add", "staged")
    before = users_files(repo)

    outcome = repo.run("bisect --good good --bad main --tasks edit")

    assert outcome.out.startswith(f"The first bad commit is {bug[:12]} Tidy the text\n")
    assert len(re.findall(r"^Step \d+", outcome.err, re.MULTILINE)) <= 10
    assert f"Skipped {unloadable[:12]}" in outcome.out
    assert all(words in outcome.out for words in ("over 50 commits", "edit fails (mismatch)", "measures tools"))
    assert [trace(repo, outcome, label)[0] for label in ("Last good", "First bad")] == [parent[:12], bug[:12]]
    assert users_files(repo) == before


def test_a_bug_that_only_the_merge_has_and_tasks_that_broke_elsewhere(repo):
    start(repo, SOLVE + f"[ $task != never ] || {BREAK}", tasks=("edit", "late", "never", "always"))
    repo.git("branch", "side")
    first_parent = repo.commit({"more/1": "left=1"})
    repo.git("checkout", "-q", "side")
    repo.commit({"more/2": f'[ "$left$task" != 1edit ] || {BREAK}'})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-edit", "side")
    merge = repo.git("rev-parse", "HEAD")
    repo.commit({"more/3": f"[ $task != late ] || {BREAK}"})

    outcome = repo.run(f"bisect --good good {FREE} --out out")

    assert culprit(outcome) == merge[:12]
    assert all(words in outcome.out for words in ("neither parent alone", "It breaks: edit\n", "this commit: late."))
    assert trace(repo, outcome, "Last good")[0] == first_parent[:12]
    assert {line["task"] for line in results(repo)[8:]} == {"edit", "late"}
    assert repo.git("status", "--porcelain") == ""


def test_a_branch_from_before_an_old_fix_is_not_blamed(repo):
    start(repo, BREAK)
    repo.git("checkout", "-q", "-b", "side")
    pad(repo, 4, "side")
    repo.git("checkout", "-q", "main")
    fixed = repo.commit({"agent.sh": SOLVE})
    repo.git("merge", "-q", "--no-edit", "side")
    bug = repo.commit({"agent.sh": BREAK})

    outcome = repo.run(f"bisect --good {fixed} {FREE}")

    assert culprit(outcome) == bug[:12]
    assert "Not searched: 4 commits" in outcome.out


def test_skipped_commits_next_to_the_bug_are_listed_with_it(repo):
    start(repo)
    repo.write({"arms/built.toml": 'setup = "test ! -e unbuildable"'})
    innocent = repo.commit()
    suspects = [repo.commit({"unbuildable": ""})]
    (repo.path / "unbuildable").unlink()
    suspects.append(repo.commit({"agent.sh": say(type="error", kind="arm-not-loaded", message="No server")}))
    suspects.append(repo.commit({"agent.sh": BREAK}, "Say \x1b[31m"))
    pad(repo, 1)

    out = repo.run(f"bisect --good good --arm built {FREE} --retries 0").out

    heading, *listed = out.partition("\n\n")[0].splitlines()
    assert "one of these 3" in heading
    assert [line.split()[0] for line in listed] == [commit[:12] for commit in suspects]
    assert f"Last good, {innocent[:12]}" in out and "No server" in out and "\x1b" not in out


@pytest.mark.full
def test_a_provider_error_stops_the_search_and_nothing_is_paid_twice(repo, tmp_path):
    outage = tmp_path / "outage"
    outage.touch()
    start(repo, answer() + SOLVE)
    repo.commit({"more/1": f"if [ -e {outage} ]; then {BREAK} {refuse()} fi"})
    bug = repo.commit({"more/1": BREAK})
    command = "bisect --good good --out out --retries 0"

    stopped = repo.run(command, expect=3)
    paid = [line for line in results(repo) if line["status"] != "error"]
    outage.unlink()
    outcome = repo.run(command)
    everything = results(repo)

    assert "neither good nor bad" in stopped.out and "429" in stopped.out and "Skipped" not in stopped.out
    assert culprit(outcome) == bug[:12]
    assert re.search(r"\n9\d% sure\. edit passed (\d+) of \1 trials without it, and 0 of ", outcome.out)
    assert len(paid) == 10 and everything[:10] == paid
    assert repo.run(command).out == outcome.out and results(repo) == everything
    assert "another --repeat: 5, not 6" in repo.refusal(f"{command} --repeat 6")


@pytest.mark.full
def test_the_budget_covers_the_whole_search(repo):
    start(repo, answer(cost=0.01) + SOLVE)
    pad(repo, 2)
    bug = repo.commit({"more/1": BREAK})
    pad(repo, 1)

    stopped = repo.run("bisect --good good --out out --budget 0.125", expect=3)

    assert "The budget of $0.125 ran out" in stopped.out and "Spent: $0.1200" in stopped.out
    assert len(results(repo)) == 12
    assert culprit(repo.run("bisect --good good --out out --budget 2")) == bug[:12]


@pytest.mark.full
def test_a_missing_key_is_not_taken_for_commits_that_do_not_load(repo):
    start(repo, answer() + SOLVE, config='[providers.test]\napi_key_env = "TEST_KEY"\n')
    pad(repo, 1)
    repo.commit({"more/1": BREAK})
    repo.run("bisect --good good --out out --max-steps 2", expect=3, env={"TEST_KEY": "dummy"})

    assert "TEST_KEY is not set" in repo.refusal("bisect --good good --out out")


@pytest.mark.full
def test_an_interrupted_search_goes_on(repo, tmp_path):
    waiting = tmp_path / "waiting"
    start(repo)
    repo.commit({"more/1": f"[ -e {waiting} ] || {{ touch {waiting}; sleep 60; }}"})
    bug = repo.commit({"more/1": BREAK})
    process = repo.start(f"bisect --good good {FREE} --out out")
    wait_until(waiting.exists)
    process.send_signal(signal.SIGINT)

    assert "Suspects left" in repo.finish(process, expect=130).out
    assert culprit(repo.run(f"bisect --good good {FREE} --out out")) == bug[:12]


def test_the_steps_are_not_taken_for_the_users_own_runs(repo, tmp_path):
    start(repo)
    repo.commit({"agent.sh": BREAK})
    own = repo.run(f"--arms ref:good,ref:HEAD --tasks edit {FREE}")

    repo.run(f"bisect --good good --tasks edit {FREE}", env={"GITHUB_STEP_SUMMARY": str(tmp_path / "ci.md")})

    assert repo.run("report").out == own.out
    assert not (tmp_path / "ci.md").exists()


def test_ends_that_agree_leave_nothing_to_search(repo):
    start(repo)
    pad(repo, 2)

    out = repo.run(f"bisect --good good {FREE}", expect=1).out

    assert "edit: passed 1 of 1 at the good end, 1 of 1 at the bad end" in out and "2 runs" in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--good HEAD --bad good", "Swap them"),
        ("--good side", "Start from their merge base"),
        ("--good good --tasks edti", "Did you mean 'edit'?"),
        ("--good good --out tasks", "something other than a search"),
        ("--good good --confidence 0.95", "a percentage"),
        ("--good good --arm built", "Both ends must load, and --bad does not"),
    ],
)
def test_mistakes_are_refused_before_any_trial(repo, options, message):
    start(repo)
    repo.git("checkout", "-q", "-b", "side")
    pad(repo, 1, "side")
    repo.git("checkout", "-q", "main")
    repo.commit({"arms/built.toml": 'setup = "test ! -e unbuildable"', "unbuildable": ""})

    assert message in repo.refusal(f"bisect {options}")


def test_a_search_does_not_go_on_under_a_limit_that_would_have_changed_its_trials(repo):
    start(repo, answer(0.3) + SOLVE)
    repo.commit({"agent.sh": answer(0.6) + SOLVE})
    command = "bisect --good good --out out --repeat 1 --max-steps 2"
    repo.run(f"{command} --trial-budget 0.5", expect=None)

    assert "This search ran under --trial-budget 0.5" in repo.refusal(f"{command} --trial-budget 5")
