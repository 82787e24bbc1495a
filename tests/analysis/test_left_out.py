"""No comparison is won by construction, and nothing compared is never green."""

from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from armrunner.analysis.early_stop import EarlyStop
from armrunner.analysis.summary import summarise
from armrunner.arms.arm import Snapshot
from armrunner.events import Usage
from armrunner.planning.expectations import with_expectations_checked
from armrunner.report.publish import FORMATS
from armrunner.settings.expectations import Expectation
from armrunner.settings.schema import ArmConfig
from armrunner.store.record import Loadout
from armrunner.store.result import Round
from armrunner.tasks.task import Task
from tests.support.results import graded_results, results_of, with_fields

PDF = "skill pdf"
WITHOUT = {"default": [PDF]}


def report(run_results, name="md"):
    return FORMATS[name](run_results, summarise(run_results))


def cases(run_results, name):
    found = ElementTree.fromstring(report(run_results, name)).iter("testcase")
    return {(c.get("classname"), c.get("name")): [e.tag for e in c if e.tag != "properties"] for c in found}


@pytest.mark.parametrize("metric", ["pass", "score"])
@pytest.mark.parametrize("scope", ["any", "these"])
def test_a_skill_is_not_better_than_no_skill_for_having_fired(metric, scope):
    arms = {"default": "-+ " * 30, "new": "++ " * 30}
    run = graded_results(arms, [[PDF, None]] * 30, WITHOUT, metric=metric, scope=scope, early_stop=True)

    summary = summarise(run)

    (comparison,) = summary.comparisons
    assert (comparison.verdict, comparison.difference, comparison.score.difference) == ("inconclusive", 0, 0)
    assert (comparison.wins, summary.disagreements, summary.disputed_expectations) == ([], [], [])
    assert [(arm.passed, arm.mean_score) for arm in summary.shown_arms] == [(30, 1), (30, 1)]
    assert [arm.passed for arm in summary.arms] == [0, 30]
    assert len(summary.left_out_expectations) == 30
    assert EarlyStop(run).stop() is None
    assert EarlyStop(graded_results(arms, [[PDF, None]] * 30, metric=metric, scope=scope, early_stop=True)).stop()


def test_a_crash_stays_zero_unless_its_task_has_nothing_left():
    run = graded_results({"default": "C C -+-", "new": "+ ++ +++"}, [[PDF], [PDF, None], [PDF, None, None]], WITHOUT)

    (comparison,) = summarise(run).comparisons

    assert (comparison.left_out_tasks, comparison.wins) == (["t-0"], ["t-1", "t-2"])
    assert (comparison.score.baseline_mean, comparison.score.arm_mean) == (0.25, 1)
    assert "`default` is declared without `skill pdf`" in report(run)
    assert "That leaves nothing of 1 task: `t-0`." in report(run)


@pytest.mark.parametrize("early_stop", [False, True])
def test_every_gate_trips_where_nothing_is_left(early_stop):
    gates = ["worse", "may-drop>100", "score-may-drop>100", "tokens>900%"]
    arms = {"default": "- + C", "new": "+ + +"}
    run = graded_results(arms, [[PDF], [f"no {PDF}"], [PDF]], WITHOUT, fail_on=gates, early_stop=early_stop)

    summary = summarise(run)

    assert [(gate.tripped, gate.judged) for gate in summary.gates] == [(True, False)] * 4
    assert [arm.rate for arm in summary.shown_arms] == [None, None]
    assert report(run).startswith("**Nothing was compared between `new` and `default`**")
    assert cases(run, "junit-regressions")["comparisons", "new"] == ["error"]


def test_a_third_arm_that_lacks_the_skill_hides_no_loss_between_the_other_two():
    run = graded_results({"old": "+ " * 8, "default": "- " * 8, "new": "- " * 8}, [[PDF]] * 8, WITHOUT)

    summary = summarise(run)

    assert [(each.arm, each.verdict) for each in summary.comparisons] == [("default", "inconclusive"), ("new", "worse")]
    assert [(arm.passed, arm.scored) for arm in summary.shown_arms] == [(8, 8), (0, 0), (0, 8)]
    assert len(summary.disagreements) == 8


def test_junit_blames_no_arm_for_what_it_is_declared_without_or_its_baseline_is():
    run = graded_results(
        {"default": "-+ ++ -+", "new": "++ -+ +-"}, [[PDF, None], [f"no {PDF}", None], [PDF, None]], WITHOUT
    )

    plain, regressions = cases(run, "junit"), cases(run, "junit-regressions")

    assert (plain["default", "t-0"], plain["new", "t-1"]) == (["skipped"], ["failure"])
    assert (regressions["new", "t-1"], regressions["new", "t-2"]) == (["skipped"], ["failure"])


def test_neither_a_turn_nor_a_retry_for_what_is_left_out_is_a_failed_first_round():
    base = Round(
        failure=None, seconds=0, exit_code=0, model_calls=1, tool_calls=0, tool_errors=0, tokens=Usage(), cost=0
    )
    unmet = replace(base, turn=2, failure="unmet", met={"e0": False, "e1": True})
    rounds = {"default": [base, unmet, unmet], "new": [base, replace(base, turn=2)]}
    run = graded_results({"default": "-+", "new": "++"}, [[PDF, None]], WITHOUT, oracle_recoveries=1)

    summary = summarise(
        with_fields(run, lambda line: {"round_details": rounds[line.arm], "rounds": len(rounds[line.arm])})
    )

    assert [(arm.recovery.first_exact, arm.recovery.recoveries) for arm in summary.shown_arms] == [(1, 1), (1, 0)]


def test_an_arm_stays_declared_without_a_projects_tool_once_the_snapshot_is_gone(tmp_path):
    record = results_of({"bare": "+", "own": "+"}).record
    gone = Snapshot(source="working", version="v", tree="", key="gone", likeness="", root=str(tmp_path / "gone"))
    bare, own = (replace(arm, agent="claude") for arm in record.arms)
    own = replace(own, config=ArmConfig(project=True), snapshot=gone, bundled_servers=["files"])
    tools = {"bare": [], "own": ["mcp__files__look"]}
    loadouts = {name: Loadout(["Read", *added], added, 0, 0, []) for name, added in tools.items()}
    task = Task(id="t-0", family="t", prompt="Look.", compare="off", expect=[Expectation(tool="look")])

    checked = with_expectations_checked(replace(record, arms=[bare, own], preflight=loadouts), [task])

    assert checked.declared_without == {"bare": ["tool look"]}
