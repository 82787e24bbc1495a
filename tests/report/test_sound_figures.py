"""No gate is green on nothing, no saving hides a loss, and figures side by side rest on the same trials."""

import json
import random
import re
from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import summarise
from armrunner.report.publish import FORMATS
from tests.support.results import results_of
from tests.support.shell_agent import SOLVE, answer, refuse, say, two_arms


def report(run_results, name="md"):
    return FORMATS[name](run_results, summarise(run_results))


def changed(run_results, only=None, **fields):
    return RunResults(
        run_results.record,
        [replace(line, **fields) if only in (None, line.arm) else line for line in run_results.lines],
    )


def rows(text):
    """The Arms table's tallies and rates."""
    return re.findall(r"^\| `(\S+)` \| \S+ \| (\d+/\d+) \| ([\d.]+)%", text, re.MULTILINE)


@pytest.mark.parametrize("model", ["scripted", "test/m1"])
def test_every_gate_trips_where_nothing_passed(repo, model):
    wrong_call = answer() + say(type="tool_call", id="1", name="put") + say(type="tool_result", id="1", error=True)
    two_arms(repo, wrong_call.replace("test/m1", model), wrong_call.replace("test/m1", model), tasks=2)

    outcome = repo.run(f"--model {model} --fail-on 'worse,may-drop>100,time>9000%'", expect=1)

    assert [gate["tripped"] for gate in outcome.summary["gates"]] == [True] * 3
    assert outcome.out.startswith("**Nothing was measured: neither `working` nor `ref:HEAD` passed a trial.**")
    assert "In 4 of 4 trials, every call of `put` failed." in outcome.out
    assert "easier" not in outcome.out


@pytest.mark.parametrize(
    ("arms", "tripped"),
    [
        ({"old": "E E", "new": "E E"}, [True]),
        ({"old": "- +", "new": "- E"}, [True]),
        ({"old": "- -", "new": "- -", "other": "+ -"}, [True, False]),
    ],
)
def test_a_gate_goes_by_the_two_arms_and_the_blocks_that_it_compares(arms, tripped):
    assert [gate.tripped for gate in summarise(results_of(arms, fail_on=["worse"])).gates] == tripped


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"failure": "crash"}, "fix the crash"),
        ({"failure": "timeout"}, "--timeout"),
        ({"failure": "check-failed", "detail": "The check exited with status 127."}, "check that could not run"),
        ({}, "easier tasks"),
    ],
)
def test_the_advice_fits_the_cause(fields, words):
    text = report(changed(results_of({"old": "- -", "new": "- -"}), **fields))

    assert words in text.splitlines()[0]
    assert ("easier" in text) == (not fields)


@pytest.mark.parametrize(
    ("old", "new", "lead", "overall"),
    [
        ("+ " * 12, "- " * 12, "**`new` is worse than `old` in pass rate**: -100.0", "worse"),
        ("+ " * 12, "- " * 3 + "+ " * 9, "**`new` passed less often than `old`, and spent less**: -25", "inconclusive"),
        ("- " * 12, "- " * 12, "**Nothing was measured", "inconclusive"),
        ("+ " * 12, "+ " * 12, "**`new` is better than `old` in cost**", "better"),
    ],
)
def test_a_loss_in_pass_rate_leads_a_saving(old, new, lead, overall):
    run_results = changed(changed(results_of({"old": old, "new": new}, metric="cost"), cost=1.0), "new", cost=0.1)

    (comparison,) = summarise(run_results).comparisons

    assert report(run_results).startswith(lead)
    assert (comparison.verdict, comparison.overall_verdict) == ("better", overall)


def test_with_errors_in_one_arm_every_report_shows_the_headlines_trials(repo):
    candidate = f"[ $n -lt 5 ] || {{ {refuse()} exit; }}\n[ $n = 0 ] || {SOLVE}"
    two_arms(repo, f"[ $n -ge 5 ] || {SOLVE}", candidate, tasks=10)

    outcome = repo.run("--retries 0", expect=3)

    summary, page = outcome.summary, (outcome.folder / "report.html").read_text()
    assert "-20.0 points" in outcome.out.splitlines()[0]
    assert rows(outcome.out) == [("ref:HEAD", "5/5", "100"), ("working", "4/5", "80")]
    assert re.findall(r"<b>(\d+)%</b>", page) == ["100", "80"]
    assert all("leaves out 5 scored trials of" in text for text in (outcome.out, page))
    assert [arm["rate"]["value"] for arm in summary["arms"]] == [0.5, 0.8]
    assert [arm["rate"]["value"] for arm in summary["paired"]["arms"]] == [1, 0.8]
    assert (summary["shared_fails"], len(summary["unpaired_fails"])) == ([], 5)
    assert "on the same trials ref:HEAD 5/5, working 4/5" in repo.run("runs").out


def test_arms_disagree_only_on_attempts_that_both_had_scored():
    summary = summarise(results_of({"old": "+- -+ --", "new": "+E +E -E"}))

    kinds = (summary.unpaired_fails, summary.disagreements, summary.shared_fails)
    assert [[each.task for each in kind] for kind in kinds] == [["t-0"], ["t-1"], ["t-2"]]


def test_the_same_outcome_names_the_tasks_that_both_fail():
    run_results = results_of({"old": "+ -", "new": "+ -"})

    assert (
        report(RunResults(replace(run_results.record, diagnostic=True), run_results.lines))
        .splitlines()[0]
        .endswith("Both fail: `t-1`.")
    )


def test_a_rate_that_is_not_its_tally_says_why():
    text = report(results_of({"old": "+++ -..", "new": "+++ -.."}))

    assert rows(text)[0] == ("old", "3/4", "50")
    assert "weighs every task the same" in text


@pytest.mark.parametrize("early_stop", [False, True])
def test_a_difference_is_that_of_the_table_or_has_its_own_rates_beside_it(early_stop):
    draw = random.Random(0)
    for _ in range(40):
        names = ["old", "a", "b"][: draw.choice([2, 3])]
        arms = {name: " ".join("".join(draw.choices("+-E.", [9, 6, 1, 1], k=2)) for _ in range(5)) for name in names}
        run_results = results_of(arms, early_stop=early_stop)
        text = report(run_results)

        table = {name: float(rate) for name, _, rate in rows(text)}
        for each in summarise(run_results).comparisons:
            if each.difference is not None:
                apart = re.search(rf"between `{each.arm}` and `old` .* pass ([\d.]+)% and ([\d.]+)%", text)
                ours, theirs = map(float, apart.groups()) if apart else (table[each.arm], table["old"])
                assert ours - theirs == pytest.approx(100 * each.difference, abs=0.11)


def test_in_the_junit_of_regressions_nothing_else_is_red():
    def red(arms):
        suites = ElementTree.fromstring(report(results_of(arms), "junit-regressions"))
        cases = [*suites.iterfind(".//failure/.."), *suites.iterfind(".//error/..")]
        assert sum(int(suite.get(kind)) for suite in suites for kind in ("failures", "errors")) == len(cases)
        return [(case.get("classname"), case.get("name")) for case in cases]

    assert red({"old": "+- -- -- +- EE ++", "new": "-- -- ++ -+ -- +E"}) == [("new", "t-0#1")]
    assert red({"old": "- -", "new": "- -"}) == red({"old": "+", "new": "E"}) == [("comparisons", "new")]


def test_a_default_arm_runs_the_users_script_only_when_asked_and_the_summary_says_which(repo):
    script = 'def run(task, agent):\n    agent.call("shell", command="echo mine > a.txt")\n'
    repo.task("edit")
    repo.commit({"armrunner.toml": 'agent = "basic"\nmodel = "scripted"\ntasks = "edit"\n', "s.py": script})
    assert "Set `script` under [arm]" in repo.refusal("--arms default+script")
    repo.commit({"armrunner.toml": (repo.path / "armrunner.toml").read_text() + '[arm]\nscript = "s.py"\n'})

    outcome = repo.run("--arms basic-default,basic-default+script,working")

    found = json.loads(repo.run("report --format json").out)["arms"]
    assert [(arm["script"], arm["passed"]) for arm in found] == [("builtin", 1), ("s.py", 0), ("s.py", 0)]
    assert (
        "`basic-default` ran the built-in tools' script; `basic-default+script` and `working` ran `s.py`" in outcome.out
    )


@pytest.mark.parametrize(
    ("command", "output", "edits"),
    [
        ("rm a.txt", "Blocked by the guard.", 0),
        ("cd . && rm a.txt", "Blocked by the guard.", 0),
        ("rm absent", "No such file\nCommand exited with code 1", 0),
        ("rm a.txt && false", "Command exited with code 1", 1),
    ],
)
def test_a_failed_command_is_a_shell_edit_only_if_it_may_have_written(trial, command, output, edits):
    call = say(type="tool_call", id="1", name="bash", arguments={"command": command})

    assert trial(call + say(type="tool_result", id="1", error=True, output=output)).only["shell_edits"] == edits
