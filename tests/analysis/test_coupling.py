"""What is made of coupled arms' results."""

import random

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from armrunner.analysis.coupling import forks_at_once
from armrunner.analysis.early_stop import EarlyStop
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import summarise
from armrunner.events import Usage
from armrunner.planning.reach import reaches
from armrunner.report.markdown import to_markdown
from armrunner.store.record import Loadout
from scripts.simulation.coupled_worlds import World, passes_of
from scripts.simulation.runs import PASSES, with_the_early_stop
from tests.support.provider import KEY
from tests.support.results import graded_results, results_of, with_fields
from tests.support.skills import skill


def coupled(run, forked=()):
    return with_fields(run, lambda line: {"requests_digest": line.arm if line.task in forked else "same"})


def alike(marks, forked=(), **settings):
    return coupled(results_of({"old": marks, "new": marks}, **settings), forked)


def said(run):
    return to_markdown(run, summarise(run))


def compared(run):
    return summarise(run).comparisons[0]


def until_the_early_stop(run, under_way=0):
    """The run as it would end, with so many blocks still running at the stop."""
    so_far = RunResults(run.record, [])
    watch, stop = EarlyStop(so_far), None
    for block in run.record.planned_blocks():
        if (stop := stop or watch.stop()) and (under_way := under_way - 1) < 0:
            break
        for key in block.trials:
            so_far.add(run.latest[key])
    return RunResults(replace(run.record, stop=stop), so_far.lines)


def test_forks_are_counted_over_the_scored_blocks():
    run = coupled(results_of({"old": "+ - + E", "new": "+ + + +"}), forked=["t-1", "t-3"])

    assert to_builtins(summarise(run))["comparisons"][0]["forked"] == 1
    assert "`new` and `old` forked in 1 of 3 coupled blocks." in said(run)


def test_arms_that_were_not_coupled_are_never_said_to_have_no_difference():
    run = results_of({"old": "+ - " * 20, "new": "+ - " * 20})
    partly = with_fields(run, lambda line: {"requests_digest": None if line.task == "t-0" else "same"})

    assert compared(run).forked is None and "fork" not in said(run)
    assert said(run).startswith("**Inconclusive") and said(partly).startswith("**Inconclusive")


@pytest.mark.parametrize(
    ("scope", "bound"),
    [("any", "7.3 points (95% interval, from 42 tasks)"), ("these", "2.5 points (95% interval, from 126 blocks)")],
)
def test_no_difference_is_an_answer_whose_bound_counts_the_units(scope, bound):
    run = alike("++- --+ " * 21, scope=scope)

    assert said(run).startswith("**No difference between `new` and `old`")
    assert f"in 126 blocks they never forked, and were graded alike. Any gap in pass rate is within {bound}" in said(
        run
    )
    assert compared(run).steadiness.flips == pytest.approx(compared(run).steadiness.noise_flips)


def test_a_fork_or_a_run_that_passed_nothing_is_not_no_difference():
    assert said(alike("+ - " * 21, forked=["t-3"])).startswith("**Inconclusive")
    assert said(alike("- " * 42)).startswith("**Nothing was measured")
    assert not compared(alike("- " * 42)).no_difference


def test_blocks_that_did_not_fork_and_were_graded_apart_count():
    run = coupled(results_of({"old": "+ " * 20, "new": "- " * 7 + "+ " * 13}))

    assert (compared(run).forked, compared(run).verdict) == (0, "worse")
    assert "In 7 blocks with no fork they were graded differently" in said(run)
    assert not compared(coupled(graded_results({"old": "++ +-", "new": "++ -+"}))).no_difference


def test_the_metric_must_tie_too():
    run = with_fields(alike("+ " * 9, metric="cost"), lambda line: {"cost": 1.0})

    assert compared(run).no_difference
    assert not compared(with_fields(run, lambda line: {"cost": len(line.task) + (line.arm == "new")})).no_difference


def test_spending_that_never_differed_is_not_known_exactly():
    same = alike("+ " * 20, metric="tokens")
    dearer = with_fields(same, lambda line: {"tokens": Usage(10 + 9 * (line.key == ("new", "t-0", 1)), 1, 0, 0)})

    assert compared(same).spending.low < 0 < compared(same).spending.high
    assert compared(same).efficiency["tokens"].low is None
    assert compared(dearer).efficiency["tokens"].low < 1 / compared(dearer).efficiency["tokens"].ratio


def test_money_is_what_was_billed_and_the_comparison_is_of_what_each_would_have_cost():
    shared = {"shared_calls": 2, "shared_tokens": 1000, "shared_cost": 1.5, "paid": 0.5}
    run = with_fields(alike("+ + +"), lambda line: {"cost": 2.0, **(shared if line.arm == "new" else {})})
    summary = summarise(run)

    assert [summary.spent.known, *(arm.spent.known for arm in summary.arms)] == [7.5, 6, 1.5]
    assert summary.comparisons[0].efficiency["cost"].ratio == 1
    assert "Sharing 6 responses saved 3,000 tokens and $4.50." in said(run)
    unpriced = with_fields(run, lambda line: {"cost": None, "paid": None, "shared_cost": 0})
    assert "saved 3,000 tokens. " in said(unpriced) and summarise(unpriced).spent.known is None


def test_the_early_stop_ends_a_run_within_the_gates_limit():
    whole = with_fields(
        alike("+ - " * 100, forked=["t-0", "t-1"], early_stop=True, fail_on=["may-drop>5"]),
        lambda line: {"cost": 2.0, "paid": 0.5, "shared_calls": 1},
    )
    run = until_the_early_stop(whole)
    summary = summarise(run)

    assert (summary.complete, summary.tripped, summary.comparisons[0].tasks) == (True, False, 145)
    assert (summary.saving.trials, summary.saving.dollars) == (110, 55)
    assert said(run).startswith("**`new` is within 5 points of `old`**: +0.0 points")
    assert "once the gap was within the `may-drop` limit" in said(run)


def test_a_loss_that_was_under_way_does_not_undo_the_stop():
    whole = alike("+ " * 200, early_stop=True, fail_on=["may-drop>5"])
    late = [("new", task, 1) for task in whole.scheduled_tasks[145:147]]
    failing = {"passed": False, "status": "fail", "failure": "mismatch", "score": 0.0}

    summary = summarise(until_the_early_stop(with_fields(whole, lambda line: failing if line.key in late else {}), 2))

    assert (summary.tripped, summary.comparisons[0].difference) == (False, -2 / 147)


@pytest.mark.parametrize("gates", [[], ["may-drop>5", "worse"], ["may-drop>5", "score-may-drop>1"], ["may-drop>0"]])
def test_it_goes_on_while_any_gate_needs_more(gates):
    assert until_the_early_stop(alike("+ - " * 100, early_stop=True, fail_on=gates)).record.stop is None


def test_a_stop_within_the_limit_gives_no_verdict_that_the_looks_did_not_settle():
    whole = alike("+ " * 200, early_stop=True, fail_on=["may-drop>20"])
    wins = [("old", task, 1) for task in whole.scheduled_tasks[:9]]
    failing = {"passed": False, "status": "fail", "failure": "mismatch", "score": 0.0}

    run = until_the_early_stop(with_fields(whole, lambda line: failing if line.key in wins else {}))
    without_the_gate = RunResults(replace(run.record, settings=replace(run.record.settings, fail_on=[])), run.lines)

    assert run.record.stop and compared(run).verdict == compared(without_the_gate).verdict == "inconclusive"


@pytest.mark.parametrize("scope", ["any", "these"])
@pytest.mark.parametrize("gap", [0, -0.05, -0.15])
def test_the_simulation_judges_as_a_run_does(scope, gap):
    size = (120, 1) if scope == "any" else (6, 20)
    tasks = passes_of(World(0.3, gap).tasks(random.Random(1), *size))
    names = [f"t-{number}" for number in range(len(tasks))]
    settings = {"scope": scope, "early_stop": True, "fail_on": ["may-drop>15"]}
    marks = {
        arm: " ".join("".join("-+"[int(block[side])] for block in blocks) for blocks in tasks)
        for arm, side in (("old", 1), ("new", 0))
    }
    order = results_of(marks, names).scheduled_tasks

    real = compared(until_the_early_stop(coupled(results_of(marks, order, **settings))))
    simulated = with_the_early_stop(tasks, PASSES._replace(by_block=scope == "these", margin=0.15))

    assert (real.verdict, real.within) == (simulated.verdict, simulated.within)
    assert (real.p, real.low, real.high) == pytest.approx((simulated.p, simulated.low, simulated.high))


def test_fewer_forks_resolve_a_smaller_gap():
    few, all_of_them = (alike("+ - " * 100, [f"t-{n}" for n in range(count)]) for count in (20, 200))

    assert compared(few).resolvable_gap < 0.6 * compared(all_of_them).resolvable_gap


@pytest.mark.parametrize(
    ("differences", "causes"),
    [(["changes the body of a/SKILL.md"], []), (["adds grep", "changes the body of a/SKILL.md"], ["adds grep"])],
)
def test_a_plan_knows_when_coupling_cannot_help(differences, causes):
    run = alike("+ " * 200, [f"t-{n}" for n in range(200)])
    record = replace(
        run.record,
        arms=[replace(arm, model="p/m") for arm in run.record.arms],
        preflight={"new": Loadout([], [], 0, 0, differences)},
    )
    [reach] = reaches(record)

    assert forks_at_once(run.record, "new", "old") == ["has another model"]
    assert (reach.forks_at_once, reach.coupled_gap is None) == (causes, bool(causes))
    assert ("Coupling could not help" in said(RunResults(record, run.lines))) == bool(causes)


def test_a_dry_run_says_what_coupling_can_do(repo, provider):
    config = 'agent = "basic"\n[arm]\nskills = ["skills"]\n' + provider.config
    repo.commit({"armrunner.toml": config, "skills/a/SKILL.md": skill("a", body="One step.")})
    repo.write({"skills/a/SKILL.md": skill("a", body="Two steps.")})

    def plan(arguments):
        return repo.run(f"--model mock/m1 --repeat 9 --scope these --dry-run {arguments}", env={"MOCK_KEY": KEY}).out

    assert "until they fork. The other figures" in (may_help := plan("--arms ref:HEAD,working"))
    assert "If 10% of blocks fork, a gap of about" in may_help
    assert "Coupling: cannot help working, whose first request differs" in plan("--arms default,working")
    assert "Coupling" not in plan("--arms ref:HEAD,working --no-couple")
