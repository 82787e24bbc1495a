"""End to end, with an agent whose pass rate and cost the test controls."""

import pytest

from tests.support.shell_agent import SOLVE, answer, refuse, two_arms


def passing(percent, cost=0.01, tokens=100):
    """Passes that share of the tasks, spread evenly over their numbers."""
    return answer(cost, tokens=tokens) + f"[ $((n * 37 % 100)) -ge {percent} ] || {SOLVE}"


def comparison(outcome):
    return outcome.summary["comparisons"][0]


def test_the_summary_opens_with_the_verdict(repo):
    two_arms(repo, passing(0), passing(100, cost=0.02), tasks=8)

    outcome = repo.run()

    assert outcome.out.startswith("**`working` is better than `ref:HEAD`**: +100.0 points in pass rate (95% interval")
    assert "p = 0.008, 8 tasks), at 2.00x the cost" in outcome.out.splitlines()[0]
    assert (comparison(outcome)["p"], comparison(outcome)["verdict"]) == (2 / 2**8, "better")
    assert repo.run("report").out == outcome.out
    assert comparison(repo.run("--resume --baseline working"))["verdict"] == "worse"


def test_a_clearly_better_arm_stops_early(repo):
    two_arms(repo, passing(30), passing(90), tasks=100)

    outcome = repo.run("--early-stop --repeat 2 --concurrency 4")

    ran = len(outcome.lines)
    assert comparison(outcome)["verdict"] == "better"
    assert 2 * comparison(outcome)["stopped_at"] <= ran < 100
    assert outcome.summary["saving"] == {"trials": 400 - ran, "dollars": pytest.approx((400 - ran) * 0.01)}
    assert f"saved {400 - ran} trials and about $" in outcome.out
    assert len(repo.run("--resume").lines) == ran


def test_where_everything_passes_cost_can_be_the_question(repo):
    two_arms(repo, passing(100, cost=0.04), passing(100, cost=0.01), tasks=60)

    outcome = repo.run("--early-stop --metric cost")

    assert outcome.out.startswith("**`working` is better than `ref:HEAD` in cost**: -75% on a typical task")
    assert len(outcome.lines) < 60


def test_a_budget_is_kept_at_concurrency_8_across_resumptions(repo):
    dearer = "sleep 0.05\n" + answer(0.25) + SOLVE
    two_arms(repo, passing(100, cost=0.05), dearer, tasks=30)

    first = repo.run("--budget 3 --concurrency 8", expect=3)
    assert 3 - 2 * 0.25 < sum(line["cost"] for line in first.lines) <= 3
    assert len({arm["scored"] for arm in first.summary["arms"]}) == 1, "the arms stay paired"
    assert "Give a larger --budget" in first.err

    assert 5.5 < sum(line["cost"] for line in repo.run("--resume --budget 6", expect=3).lines) <= 6
    assert len(repo.run("--resume --budget 10").lines) == 60


@pytest.mark.full
def test_retries_count_against_the_budget(repo):
    two_arms(repo, answer(1) + refuse(), answer(1) + refuse(), tasks=5)

    assert len(repo.run("--budget 3 --retries 9 --concurrency 1", expect=3).lines) <= 4


def test_a_killed_trial_without_a_cost_is_charged_the_trial_budget(repo):
    two_arms(repo, "sleep 60", "sleep 60", tasks=5)

    assert len(repo.run("--budget 4.5 --trial-budget 1 --timeout 0.2", expect=3).lines) == 4


def test_a_trial_is_ended_past_its_own_budget(trial):
    result = trial(answer(0.3) * 2 + "sleep 60", "--trial-budget 0.5").only

    assert (result["failure"], result["cost"]) == ("over-limit", 0.6)


def test_a_budget_needs_a_price(repo, provider):
    two_arms(repo, SOLVE, SOLVE, tasks=5, config=provider.config)

    error = repo.refusal("--budget 1 --agent basic --arms default --model mock/m1", env={"MOCK_KEY": "k"})
    silent = repo.run("--budget 1", expect=3)

    assert "mock/m1 has no known price" in error
    assert len(silent.lines) == 2, "a declared agent gets one block in which to report a cost"
    assert "no known price" in silent.err


def test_reuse_pays_only_for_the_changed_arm(repo, tmp_path):
    counted = f"echo >> {tmp_path}/runs\n" + passing(100)
    two_arms(repo, counted, passing(50), tasks=4)
    repo.run("--out first")
    repo.write({"agent.sh": passing(100), "tasks/t-0/workspace/a.txt": "changed\n"})

    outcome = repo.run("--reuse first")

    reused = [line for line in outcome.lines if line["reused_from"]]
    assert sorted((line["arm"], line["task"]) for line in reused) == [("ref:HEAD", f"t-{n}") for n in (1, 2, 3)]
    assert (tmp_path / "runs").read_text().count("\n") == 5
    assert all(outcome.trace(line) for line in reused)
    assert outcome.summary["spent"]["known"] == pytest.approx(0.05)
    assert "not interleaved" in outcome.out
    assert "refuses reused trials" in repo.refusal("--reuse first --fail-on worse")
    assert "refuses reused trials" in repo.refusal("report --fail-on worse")
    for change in ("--thinking high", "--model test/m2"):
        assert "Nothing is reused" in repo.run(f"--reuse first {change} --dry-run").err


def test_disagreements_can_be_rerun_as_a_diagnostic(repo):
    two_arms(repo, SOLVE, f"[ $n -lt 2 ] || {SOLVE}", tasks=5)
    repo.run("--out runs/first")

    outcome = repo.run("--tasks disagreements:runs/first --repeat 3")

    assert {line["task"] for line in outcome.lines} == {"t-0", "t-1"}
    assert (comparison(outcome)["p"], comparison(outcome)["verdict"]) == (None, None)
    assert outcome.out.startswith("**In this diagnostic run")


def test_gates(repo, tmp_path):
    two_arms(repo, passing(100), passing(90, tokens=122), tasks=20)
    step_summary = tmp_path / "step.md"
    step_summary.write_text("earlier\n")

    outcome = repo.run("--fail-on worse", env={"GITHUB_STEP_SUMMARY": str(step_summary)})

    assert "inconclusive, and could have missed a loss of up to" in outcome.out
    assert step_summary.read_text() == f"earlier\n\n{outcome.out}"
    for gate, status in {"tokens>10%": 1, "tokens>20%": 0, "may-drop>5": 1, "may-drop>40": 0, "cost>0%": 0}.items():
        repo.run(f"report --fail-on '{gate}'", expect=status)


def test_a_tripped_gate_wins_over_an_incomplete_run(repo):
    two_arms(repo, SOLVE, f"[ $n != 0 ] || {refuse()}", tasks=8)

    outcome = repo.run("--fail-on worse --retries 0", expect=1)

    assert comparison(outcome)["left_out"] == 1


def test_a_scripted_gate_trips_on_one_lost_task_whatever_was_won(repo):
    two_arms(repo, f"[ $n != 0 ] || {SOLVE}", f"[ $n = 0 ] || {SOLVE}", tasks=4)

    outcome = repo.run("--model scripted --fail-on worse", expect=1)

    assert "fails what the baseline passes: t-0." in outcome.err
    assert comparison(outcome)["verdict"] is None


def test_a_dry_run_runs_nothing_and_learns_from_earlier_runs(repo):
    two_arms(repo, passing(100, cost=0.5), passing(100, cost=0.5), tasks=40)

    first = repo.run("--dry-run --repeat 2").out
    assert not (repo.path / "tmp/bench-results").exists()
    repo.run("--tasks t-0")

    assert "Trials:   160" in first
    assert "can resolve a gap of about" in first
    assert "identical arms" in first
    assert "cost unknown" in first
    assert "cost $80.00" in repo.run("--dry-run --repeat 2").out


def test_a_cost_that_is_reported_only_in_part_still_counts(repo):
    two_arms(repo, passing(100), answer(1) + answer(None) + SOLVE, tasks=5)

    outcome = repo.run("--budget 2.5 --concurrency 1", expect=3)

    assert len(outcome.lines) == 2
    assert "Spent: $1.01 at least" in outcome.out


def test_a_limit_is_not_passed_on_the_few_trials_that_report_it(repo):
    two_arms(repo, passing(100), f"[ $n != 0 ] || {answer()}{SOLVE}", tasks=4)

    outcome = repo.run("--fail-on 'cost>10%'", expect=1)

    assert "In 3 of 4 blocks an arm reported no cost" in outcome.out
    assert "in the 1 block that reported it" in outcome.out.splitlines()[0]


def test_a_trial_past_its_budget_fails_however_quickly_it_ends(trial):
    result = trial(answer(0.6) + SOLVE, "--trial-budget 0.5 --oracle-recoveries 2", config='resume = "sh"').only

    assert (result["failure"], result["rounds"]) == ("over-limit", 1)


def test_going_on_after_a_budgets_verdict_is_called_peeking(repo):
    two_arms(repo, passing(0), passing(100), tasks=8)

    assert "provisional" in repo.run("--budget 0.06 --out run", expect=3).out
    repo.run("report --fail-on worse", expect=3)
    repo.run("--smoke")
    outcome = repo.run("--resume --budget 1")

    assert outcome.folder.name == "run"
    assert "voids the p-value" in outcome.out


def test_an_early_stop_leaves_no_error_behind(repo, tmp_path):
    flaky = f"[ $((n % 5)) != 0 -o -e {tmp_path}/up ] || {{ {refuse()} exit; }}\n{SOLVE}"
    two_arms(repo, passing(0), flaky, tasks=60)
    first = repo.run("--early-stop --retries 0", expect=3)
    assert comparison(first)["stopped_at"]
    (tmp_path / "up").touch()

    second = repo.run("--resume")

    assert (second.summary["errors"], comparison(second)["verdict"]) == ([], "better")
    assert len(second.results) < 60
    assert "cut short the evidence" in repo.refusal("--early-stop --metric cost --fail-on worse")


def test_a_forecast_goes_by_each_arms_own_past_and_a_new_arm_file_spoils_no_reuse(repo):
    two_arms(repo, passing(100, cost=1), passing(100, cost=3), tasks=2)
    repo.run()
    repo.write({"arms/unrelated.toml": ""})

    assert "cost $6.00" in repo.run("--arms working --dry-run").out
    assert "Trials:   0," in repo.run("--reuse latest --dry-run").out


def test_a_closed_pipe_changes_no_exit_status(repo):
    two_arms(repo, SOLVE, SOLVE, tasks=2)
    process = repo.start()
    process.stdout.close()
    process.stderr.close()

    assert process.wait() == 0
