"""Neither a resume nor a retry may make a verdict."""

import json
import random

import pytest

from tests.support.repo import wait_until
from tests.support.shell_agent import CONFIG, SOLVE, answer, refuse, two_arms

VOID = "voids the p-value"
NEEDS_ROOM = answer(0.3) * 2 + "seq 1000; " + SOLVE
TIGHT_AND_LOOSE = {
    "--trial-budget": (0.5, 5),
    "--max-turns": (1, 9),
    "--max-output-mb": (0.001, 1),
    "--max-workspace-mb": (0.000001, 1),
}


def down_until(path):
    return f"[ -e {path} ] || {{ {refuse('503 down')} exit; }}\n"


def verdicts(outcome):
    return {each["verdict"] for each in outcome.summary["comparisons"]} - {"inconclusive"}


def three_arms(repo, script):
    """Each knows itself as $ARM."""
    for number in range(7):
        repo.task(f"t-{number}", prompt=f"n={number}\n{script}")
    arms = {f"arms/{name}.toml": f'env = {{ ARM = "{name}" }}' for name in "abc"}
    repo.commit({"armrunner.toml": CONFIG.replace('"working"', '"a,b,c"\nbaseline = "a"'), **arms})


def edit_record(outcome, **settings):
    """As release 0.1.0 recorded a resume."""
    record = outcome.record
    record["settings"] |= settings
    (outcome.folder / "run.json").write_text(json.dumps(record))


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.full) for seed in range(1, 8))])
def test_no_interruption_and_change_of_settings_gives_identical_arms_a_verdict(repo, tmp_path, seed):
    """Uninterrupted, the arms fare alike or, with luck, each differs from the baseline on at most four tasks."""
    chance, up = random.Random(seed), tmp_path / "up"
    lucky, limit = seed % 4 == 3, list(TIGHT_AND_LOOSE)[seed // 2]
    luck = "case $ARM$n in a[0-3]|c?) exit;; esac\n" if lucky else ""
    three_arms(repo, f"[ $ARM != {chance.choice('abc')} ] || {down_until(up)}{luck}{NEEDS_ROOM}")
    before, after = TIGHT_AND_LOOSE[limit][:: -1 if seed % 2 else 1]
    first = repo.run(f"--retries 0 {limit} {before}", expect=3)
    results = first.folder / "results.jsonl"
    lines = results.read_text().splitlines(keepends=True)
    results.write_text("".join(lines[: len(lines) - chance.choice([0, 0, 1, 1, 2, chance.randrange(len(lines))])]))
    up.touch()
    changes = [f"--baseline {chance.choice('bc')}"] if lucky else [f"{limit} {after}"]
    others = ["--timeout 50", "--concurrency 3", "--retries 1", "--budget 900", "--fail-on worse", "--metric tokens"]

    outcome = repo.run(f"--resume {' '.join(changes + chance.sample(others, 2))}", expect=None)

    assert outcome.summary["complete"]
    if lucky:
        assert outcome.summary["extended"] and VOID in outcome.out
    else:
        assert (verdicts(outcome), outcome.summary["disagreements"]) == (set(), [])


@pytest.mark.full
def test_a_block_keeps_its_timeout_until_it_is_rerun_whole(repo, tmp_path):
    slow = "sleep 0.4\n" + SOLVE
    two_arms(repo, slow, down_until(tmp_path / "up") + slow, tasks=2)
    repo.run("--timeout 0.2 --retries 0 --out run", expect=3)
    (tmp_path / "up").touch()

    resumed = repo.run("--resume --timeout 20")

    assert [result["failure"] for result in resumed.results] == ["timeout"] * 4
    assert "still holds for 2 trials" in resumed.err
    assert "In 2 blocks that had begun, every arm keeps" in resumed.out
    assert VOID not in resumed.out
    assert "Trials:   4," in repo.run("--reuse run --timeout 20 --dry-run").out
    assert "Trials:   0," in repo.run("--reuse run --timeout 0.2 --dry-run").out
    assert repo.run("--resume --rerun timeout").failures() == {}
    assert VOID in repo.run("--reuse run --timeout 20").out


def test_a_rerun_under_a_tighter_limit_takes_the_other_arm_along(repo):
    two_arms(repo, answer(0.6) + SOLVE, answer(0.6), tasks=1)
    repo.run()

    outcome = repo.run("--resume --rerun mismatch --trial-budget 0.5")

    assert [result["failure"] for result in outcome.results] == ["over-limit"] * 2


def test_a_verdict_that_an_earlier_release_made_by_resuming_is_void(repo):
    two_arms(repo, answer(0.6) + SOLVE, answer(0.4) + SOLVE, tasks=7)
    first = repo.run("--trial-budget 0.5 --out run")
    edit_record(first, trial_budget=5)

    assert (verdicts(first), VOID in first.out) == ({"better"}, False)
    assert VOID in repo.run("report").out
    assert "Nothing is reused" in repo.run("--reuse run --trial-budget 5 --dry-run").err


@pytest.mark.full
def test_timeouts_from_before_a_change_of_concurrency_decide_nothing(repo, tmp_path):
    up = tmp_path / "up"
    two_arms(repo, "sleep 30", down_until(up) + SOLVE, tasks=7)
    repo.run("--timeout 1 --retries 0 --concurrency 7", expect=3)
    up.touch()

    outcome = repo.run("--resume --concurrency 1")

    assert outcome.summary["doubts"] == {
        "uneven_blocks": 7,
        "fresh_passes": 0,
        "earlier_grades": 0,
        "second_chances": 0,
        "decisive": True,
    }
    assert VOID in outcome.out


def test_reuse_cannot_ask_a_new_question_unnoticed(repo):
    two_arms(repo, SOLVE, SOLVE + "#", tasks=1)
    repo.run("--out run")

    assert VOID not in repo.run("--reuse run").out
    assert VOID in repo.run("--reuse run --metric tokens").out


@pytest.mark.full
def test_a_settled_run_stays_settled_whatever_its_retries_show(repo, tmp_path):
    up = tmp_path / "up"
    flaky = f"[ $((n % 4)) != 0 ] || {{ {down_until(up)} sleep 0.2; exit; }}\n{SOLVE}"
    two_arms(repo, f"[ $((n % 4)) != 0 ] || {SOLVE}", flaky, tasks=60)
    first = repo.run("--early-stop --retries 0", expect=3)
    ran, errors = len(first.lines), len(first.summary["errors"])
    up.touch()

    second = repo.run("--resume")

    assert len(second.lines) - ran == errors > 0
    assert (second.summary["stop"]["reason"], verdicts(second)) == ("settled", {"better"})
    assert second.summary["comparisons"][0]["losses"], "the retries count in the estimate"
    repo.run(f"export --format bundle --out {tmp_path}/bundle")
    assert repo.run(f"report {tmp_path}/bundle").out.splitlines()[0] == second.out.splitlines()[0]


def recovering(repo, tmp_path, recovery):
    """The first round of the first try fails, and that of any later try passes."""
    repo.write({"armrunner.toml": CONFIG + f'resume = ["sh", "{tmp_path}/recover.sh"]'})
    (tmp_path / "recover.sh").write_text(recovery)
    repo.task("only", prompt=f"[ ! -e {tmp_path}/tried ] || {SOLVE}touch {tmp_path}/tried")


def check_the_first_round_stands(outcome):
    recovery = outcome.summary["arms"][0]["recovery"]
    assert (outcome.only["pass"], outcome.only["first_pass"]) == (True, False)
    assert (recovery["first_exact"], recovery["final_exact"]) == (0, 1)
    assert "The failed first round stands" in outcome.out


def test_a_failed_first_round_stands_when_its_recovery_is_refused(repo, tmp_path):
    recovering(repo, tmp_path, refuse())

    outcome = repo.run("--oracle-recoveries 1")

    check_the_first_round_stands(outcome)
    repo.run("regrade")
    check_the_first_round_stands(outcome)


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_a_failed_first_round_stands_when_the_runner_is_stopped(repo, tmp_path, ending):
    recovering(repo, tmp_path, f"touch {tmp_path}/recovering; sleep 60")
    process = repo.start("--oracle-recoveries 1")
    wait_until((tmp_path / "recovering").exists)
    getattr(process, ending)()
    process.communicate()

    check_the_first_round_stands(repo.run("--resume"))


def test_the_same_crash_in_every_arm_stops_the_run_and_is_run_again(repo, tmp_path):
    script = f"[ -e {tmp_path}/fixed ] || {{ echo no module in $$ >&2; exit 1; }}\n{SOLVE}"
    two_arms(repo, script, script, tasks=12)

    first = repo.run("--concurrency 1", expect=3)
    assert len(first.lines) == 16
    assert "Every arm had the same crash 8 times in a row" in first.err
    (tmp_path / "fixed").touch()
    resumed = repo.run("--resume")

    assert (len(resumed.results), resumed.failures(), resumed.summary["extended"]) == (24, {}, False)


def test_the_crashes_of_one_arm_are_a_finding(repo):
    two_arms(repo, SOLVE, "exit 1", tasks=10)

    assert verdicts(repo.run()) == {"worse"}
