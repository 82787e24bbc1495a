"""Scores, counters, triggers and the scope, from results written by hand."""

import csv
import io
import random

import pytest
from msgspec.structs import replace

from armrunner.analysis.early_stop import EarlyStop, settled_without
from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import summarise
from armrunner.errors import UsageError
from armrunner.events import Usage
from armrunner.planning.reach import out_of_reach
from armrunner.planning.validation import check_gates
from armrunner.report.publish import FORMATS, Report
from armrunner.settings.expectations import Counter
from armrunner.settings.schema import Settings
from armrunner.store.folder import RunFolder
from armrunner.store.record import Stop
from tests.support.results import graded_results, results_of, with_fields

COUNTERS = {"bad_edits": Counter(tool="edit"), "hits": Counter(tool="find", better="higher")}


def report(run_results, name="md"):
    return FORMATS[name](run_results, summarise(run_results))


def counted(old, new, **settings):
    run = results_of({"old": "+ " * len(old), "new": "+ " * len(new)}, metrics=COUNTERS, **settings)
    counts = {"old": old, "new": new}
    return with_fields(run, lambda line: {"metrics": dict.fromkeys(COUNTERS, counts[line.arm][int(line.task[2:])])})


def tripped(run_results):
    return [gate.tripped for gate in summarise(run_results).gates]


@pytest.mark.parametrize("early_stop", [False, True])
@pytest.mark.parametrize("scope", ["any", "these"])
def test_lines_without_a_score_count_as_their_passes(scope, early_stop):
    rng = random.Random(0)
    arms = {
        arm: " ".join("".join(rng.choices(marks, k=3)) for _ in range(30))
        for arm, marks in (("old", "+--E"), ("new", "+++-"))
    }
    passes, scores = (results_of(arms, metric=name, scope=scope, early_stop=early_stop) for name in ("pass", "score"))

    (by_pass,), (by_score,) = summarise(passes).comparisons, summarise(scores).comparisons

    assert {line.score for line in scores.lines} == {0, 1, None}
    assert (by_score.p, by_score.verdict) == (by_pass.p, "better")
    assert (by_score.score.difference, by_score.score.low) == (by_pass.difference, by_pass.low)
    assert "Mean score" not in report(passes)


def test_scores_tell_arms_apart_that_never_pass():
    arms, gates = (
        {"old": "++- " * 12, "new": "+-- " * 12},
        ["worse", "score-may-drop>5", "score-may-drop>60", "may-drop>99"],
    )
    run = graded_results(arms, metric="score", fail_on=gates)

    summary, text = summarise(run), report(run)

    assert text.startswith("**`new` is worse than `old` in score**: 33.3% against 66.7%, or -33.3 points")
    assert [(gate.tripped, gate.judged) for gate in summary.gates] == [(True, True)] * 2 + [
        (False, True),
        (True, False),
    ]
    assert (summary.comparisons[0].difference, summary.comparisons[0].overall_verdict) == (0, "worse")
    assert {each.name for each in summary.disputed_expectations} == {"e1"}
    assert (len(summary.disagreements), summary.shared_fails) == (12, [])
    assert "`new`: met 0/1; [evidence](traces/x%231.jsonl): `It missed it.`" in text
    assert report(run, "junit-regressions").count('<failure type="unmet"') == 12
    assert "which `--metric score` compares" in report(graded_results(arms))


def test_a_scripted_gate_trips_on_one_task_with_a_lower_score():
    run = graded_results({"old": "++- +--", "new": "+-- ++-"}, metric="score", fail_on=["worse", "score-may-drop>0"])
    arms = [replace(arm, model="scripted") for arm in run.record.arms]

    assert tripped(RunResults(replace(run.record, arms=arms), run.lines)) == [True, False]


@pytest.mark.parametrize(("metric", "verdict"), [("bad_edits", "worse"), ("hits", "better")])
def test_a_counter_is_better_the_way_it_says(metric, verdict):
    run = counted([0] * 20, [1, 3] * 10, metric=metric, early_stop=True)

    assert report(run).startswith(f"**`new` is {verdict} than `old` in {metric}**: 2 a trial against 0, or +2 (")
    assert "| `hits` | higher | 0 | 2 |" in report(run)
    assert EarlyStop(run).stop()


@pytest.mark.parametrize(
    ("old", "new", "trips"),
    [
        ([2, 2], [2, 3], [True, False, False, False]),
        ([0, 0], [0, 2], [True, True, False, False]),
        ([0, 0], [0, 0], [False] * 4),
        ([9, 9], [9, 7], [False, False, True, True]),
        ([1, 1], [1, None], [True] * 4),
    ],
)
def test_gates_on_counters(old, new, trips):
    assert tripped(counted(old, new, fail_on=["bad_edits>10%", "bad_edits>+0.5", "hits<-10%", "hits < -0.5"])) == trips


def test_worse_is_not_passed_on_a_counter_that_nothing_reported():
    assert tripped(counted([None] * 3, [None] * 3, metric="hits", fail_on=["worse"])) == [True]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"metric": "bad_edit"}, "Did you mean 'bad_edits'?"),
        ({"metric": "scores"}, "Did you mean 'score'?"),
        ({"metrics": {"tool_calls": Counter(tool="x")}}, "takes the name of a built-in"),
        ({"metrics": {"a,b": Counter(tool="x")}}, "Use letters, digits"),
        ({"fail_on": ["bad_edits>2"]}, "'bad_edits>+0.5' for a trial"),
        ({"fail_on": ["hits>10%"]}, "as higher is better: 'hits<-10%'"),
        ({"fail_on": ["score>5"]}, "write 'score-may-drop>5'"),
        ({"fail_on": ["tokens<10%"]}, "needs a limit"),
        ({"fail_on": ["score-may-drop>5"], "metric": "hits", "early_stop": True}, "cut short the evidence"),
    ],
)
def test_refusals(settings, words):
    with pytest.raises(UsageError) as refusal:
        check_gates(Settings(**{"metrics": COUNTERS, **settings}), diagnostic=False)

    assert words in str(refusal.value)


def test_a_trial_ended_by_stop_after_counts_only_toward_grades_and_the_bill():
    def fields(line):
        short = line.task != "t-0"
        size = 50 if short and line.arm == "new" else 1
        return {"stops_early": short, "cost": size, "tokens": Usage(size, 0, 0, 0), "metrics": {"hits": size}}

    run = with_fields(counted([0] * 9, [0] * 9, metric="cost", fail_on=["cost>1%", "hits<-1%", "worse"]), fields)

    summary = summarise(run)

    (comparison,) = summary.comparisons
    assert (comparison.tasks, comparison.spending.tasks, comparison.counters["hits"].tasks) == (9, 1, 1)
    assert [(arm.means["cost"], arm.counters["hits"], arm.spent.known) for arm in summary.arms] == [
        (1, 1, 9),
        (1, 1, 401),
    ]
    assert tripped(run) == [False] * 3
    assert tripped(with_fields(run, lambda _: {"stops_early": True})) == [True] * 3


def test_trigger_rates_and_flips_rest_on_the_blocks_that_all_have():
    subjects = [["skill pdf"], ["skill pdf"], ["no skill pdf"]]
    run = graded_results({"old": "+/+ +/+ +/+", "new": "-/+ +/C -/-"}, subjects)

    (skill,) = summarise(run).triggers

    assert ([flip.task for flip in skill.flips], skill.uncounted) == (["t-0", "t-2"], 1)
    assert "| `pdf` | `old` | 3/3 (100%) | 0/2 (0%) |\n| `pdf` | `new` | 2/3 (66.7%) | 2/2 (100%) |" in report(run)


def test_prompts_names_and_evidence_stay_text(tmp_path):
    hostile = "=1|`<script>alert(1)</script>\n# [x](y) " + "long " * 99
    run = graded_results({"old": "++", "new": "-+"}, [["skill pdf", None]], metrics=COUNTERS)
    run = with_fields(
        run,
        lambda line: {
            "expectations": [replace(e, name=f"{hostile}{e.name}", detail=hostile) for e in line.expectations]
        },
    )
    run.record = replace(run.record, tasks=[replace(task, prompt=hostile) for task in run.record.tasks])

    page, text = Report.of(RunFolder(tmp_path), run).render("html"), report(run)
    rows = list(csv.DictReader(io.StringIO(report(run, "csv"))))

    assert "<script>alert" not in page + report(run, "junit")
    assert all(words in page for words in ("Triggers of skill pdf", "&lt;script&gt;alert", "higher is better"))
    assert "\n# [x]" not in text
    assert [(row["score"], row["unmet"][:3], row["metrics.hits"]) for row in rows] == [
        ("1.0", "[]", ""),
        ("0.5", '["=', ""),
    ]


def test_the_early_stop_on_these_tasks_looks_at_every_attempt_and_a_retry_cannot_undo_it():
    whole = results_of({"old": "------ -E---- ------ ------", "new": "++++++ " * 4}, scope="these", early_stop=True)

    def up_to(attempt):
        return RunResults(whole.record, [line for line in whole.lines if line.attempt <= attempt])

    assert (EarlyStop(up_to(3)).stop(), EarlyStop(up_to(4)).stop().reason) == (None, "settled")
    stopped = up_to(4)
    stopped.record = replace(whole.record, stop=Stop("settled", ""))
    (late,) = settled_without(stopped)
    failed = replace(stopped.latest["new", "t-1", 2], status="fail", passed=False, failure="mismatch", score=0.0)
    retried = [*stopped.lines, failed, replace(stopped.latest["new", "t-1", 2], arm="old")]
    (comparison,) = summarise(RunResults(replace(stopped.record, settled_without=[late]), retried)).comparisons
    assert (comparison.verdict, comparison.stopped_at, comparison.basis.blocks) == ("better", 12, 16)


def test_an_inconclusive_run_on_these_tasks_asks_for_repeats():
    run = results_of({"old": "+-+- " * 4, "new": "-+++ " * 4}, scope="these")

    (comparison,) = summarise(run).comparisons

    assert (comparison.tasks_to_settle, comparison.repeats_to_settle > 4) == (None, True)
    assert f"`--repeat {comparison.repeats_to_settle}` would settle it" in report(run)


@pytest.mark.parametrize(
    ("words", "settings", "warning"),
    [
        ("+ " * 6, {}, None),
        ("+++ " * 4, {}, "Add at least 2 tasks, or, for a verdict on these tasks only, start a run with --scope these"),
        ("++ " * 4, {"scope": "these"}, None),
        ("+ " * 4, {"scope": "these"}, "it compares 4 blocks"),
    ],
)
def test_a_plan_that_no_results_could_settle_says_so(words, settings, warning):
    warnings = out_of_reach(results_of({"old": words, "new": words}, **settings).record)

    assert [warning in each for each in warnings] == ([True] if warning else [])
