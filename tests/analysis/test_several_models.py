"""Runs of several models: arms are compared within each, under one risk of a false verdict."""

from collections import Counter
from itertools import islice

import pytest
from msgspec.structs import replace

from armrunner.analysis.comparisons import compare_arms
from armrunner.analysis.early_stop import EarlyStop
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import summarise
from armrunner.report.markdown import to_markdown
from armrunner.report.verdict import headlines
from tests.support.results import graded_results, results_of


def as_a_list(run_results):
    """The run in which an arm named `old@p/a` is `old` on the model `p/a`."""
    record = run_results.record
    names, models = (list(dict.fromkeys(arm.split("@")[part] for arm in run_results.arms)) for part in (0, 1))
    arms = [replace(arm, model=arm.name.split("@")[1]) for arm in record.arms]
    settings = replace(record.settings, arms=names, model=",".join(models))
    return RunResults(replace(record, arms=arms, settings=settings), run_results.lines)


def on_models(*pairs):
    return {
        f"{arm}@p/{model}": marks
        for model, pair in zip("abc", pairs, strict=False)
        for arm, marks in zip(("old", "new"), pair, strict=True)
    }


def test_arms_on_different_models_do_not_disagree():
    marks = on_models(("++ ++", "++ ++"), ("-- --", "-- --"))
    summary = summarise(as_a_list(graded_results(marks, subjects=[["skill pdf", None]] * 2)))
    assert summary.disagreements == summary.disputed_expectations == []
    assert [(each.model, each.flips) for each in summary.triggers] == [("p/a", []), ("p/b", [])]
    assert [list(each.arms) for each in summary.shared_fails] == [["old@p/b", "new@p/b"]] * 2


def test_what_one_model_lacks_takes_nothing_from_another():
    marks = on_models(("-+ -+ -+", "++ ++ E"), ("-+ -+ -+", "++ ++ ++"))
    run = as_a_list(graded_results(marks, subjects=[["skill pdf", None]] * 3, without={"old@p/a": ["skill pdf"]}))
    summary = summarise(run)
    assert [(arm.passed, arm.scored) for arm in summary.shown_arms] == [(2, 2), (2, 2), (0, 3), (3, 3)]
    assert [each.difference for each in summary.comparisons] == [0, 1]
    assert [each.passed for each in summary.shown_families[2].arms.values()] == [0, 0, 0, 1]
    text = to_markdown(run, summary)
    assert "On `p/a`: Every arm is shown without" in text
    assert text.count("| declared without it |") == 1


@pytest.mark.parametrize(
    ("second", "lead"),
    [
        (("- " * 8, "+ " * 8), "**`new` is better than `old` on both models.**"),
        (("- " * 8, "- " * 8), "it is better on `p/a`; not measured on `p/b`."),
        (("+ " * 8, "+ " * 8), "does not show that the models differ."),
    ],
)
def test_the_headline_says_whether_it_holds_on_all(second, lead):
    assert headlines(summarise(as_a_list(results_of(on_models(("- " * 8, "+ " * 8), second)))))[0].endswith(lead)


def test_the_early_stop_waits_for_every_model_and_for_evidence_enough_for_all():
    def stops(*pairs):
        return bool(EarlyStop(as_a_list(results_of(on_models(*pairs), early_stop=True))).stop())

    def sweep(tasks):
        return "- " * tasks, "+ " * tasks

    alone = next(
        n for n in range(1, 40) if EarlyStop(results_of(dict(zip("xy", sweep(n), strict=True)), early_stop=True)).stop()
    )
    assert not stops(*[sweep(alone)] * 3)
    assert stops(*[sweep(20)] * 3)
    assert not stops(sweep(20), sweep(20), ("+ " * 20, "+ " * 20))


def test_a_loss_trips_the_gate_where_the_further_models_put_a_verdict_out_of_reach():
    same, lost = ("+ " * 6, "+ " * 6), ("+ " * 6, "- " * 6)
    summary = summarise(as_a_list(results_of(on_models(same, lost, same), fail_on=["worse"])))
    assert summary.comparisons[1].verdict == "inconclusive"
    assert [gate.tripped for gate in summary.gates] == [False, True, False]


def test_each_models_arms_take_turns_going_first():
    record = as_a_list(results_of(on_models(*[("+ + + +", "+ + + +")] * 3))).record
    firsts = Counter(arm for block in record.planned_blocks() for arm in islice(block.arms, 0, None, 2))
    assert firsts == {arm.name: 2 for arm in record.arms}


def test_a_released_run_whose_one_model_holds_a_comma_is_no_list():
    run = results_of({"old": "-", "new": "+"}, model="router,p/a")
    assert [each.baseline for each in summarise(run).comparisons] == ["old"]


@pytest.mark.parametrize("settings", [{}, {"early_stop": True}, {"scope": "these", "metric": "score"}])
def test_a_lead_that_is_a_verdict_on_one_model_is_none_among_three(settings):
    lead, same = ("- " * 6, "+ " * 6), ("+ " * 6, "+ " * 6)
    alone, among = (
        results_of(on_models(lead), **settings),
        as_a_list(results_of(on_models(lead, same, same), **settings)),
    )
    assert [compare_arms(run)[0].verdict for run in (alone, among)] == ["better", "inconclusive"]
