import io
import re
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from rich.cells import cell_len
from rich.console import Console

from armrunner.analysis.results import RunResults
from armrunner.analysis.summary import summarise
from armrunner.cli.screen import Screen
from armrunner.report.answer import Answer
from armrunner.report.status import RunStatus
from armrunner.store.result import WITHHELD
from tests.support.forked import chat, forked_report
from tests.support.results import graded_results, results_of, with_fields
from tests.support.shell_agent import SOLVE, answer, refuse, two_arms
from tests.support.terminal import on_a_terminal

STEPS = ["Summary: run/summary.md", "See why with: armrunner show run t-0"]


def screen(run_results, columns=80, summary=None):
    console = Console(file=io.StringIO(), width=columns)
    Screen(console).print(Answer.of(run_results, summary or summarise(run_results)), STEPS)
    return console.file.getvalue()


def flowing(text):
    return " ".join(text.split())


def test_a_run_shows_how_it_stands_and_ends_with_one_screen_whose_command_works(repo):
    works = answer(0.01) + SOLVE
    two_arms(repo, works, f"{answer(0.01)}[ $n = 0 ] && echo new > a.txt || echo '  new' > a.txt", tasks=8)

    session = on_a_terminal(repo, "--yes --budget 5 --fail-on worse")

    lines = session.ending.splitlines()
    assert (session.code, len(lines) <= 30, max(map(len, lines[:-3])) <= 80) == (1, True, True)
    assert lines[0].startswith("working is worse than ref:HEAD: -87.5 points in pass rate (95% interval")
    assert "! The gate worse tripped for working." in session.ending
    assert re.search(r"^ref:HEAD \(baseline\) +8/8 +100% +110 +\$0.0100 ", session.ending, re.MULTILINE)
    assert re.search(r"^working +1/8 +12.5% ", session.ending, re.MULTILINE)
    assert '- t-1: working fails, and ref:HEAD passes.\n  Changed a.txt: line 1: expected "new\\n", got "  new\\n"' in (
        session.ending
    )
    assert "  The cause is the same in t-2, t-3, t-4 and 3 more.\n" in session.ending
    (command,) = re.findall(r"See why with: armrunner (.*)", session.ending)
    assert shlex.split(command)[-1] == "t-1"
    assert '"  new' in repo.run(command).out
    for words in (
        "16/16, about 0 s left. Spent $0.1600 of $5.00.",
        "So far, working against ref:HEAD: -87.5 points in pass rate, in 8 blocks.",
        "1 pass  7 fail",
        "Latest fail: working t-",
    ):
        assert words in session.shown
    assert "## Arms" not in session.shown
    assert session.raw.index("\x1b[?25h") < session.raw.index("16/16"), "the cursor is hidden during the run"


def test_a_terminal_is_asked_before_a_paid_run_and_told_of_errors_and_how_to_resume(repo):
    two_arms(repo, answer() + SOLVE, f"{answer()}[ $n = 0 ] && {refuse('overloaded')}{SOLVE}", tasks=4)

    declined = on_a_terminal(repo, typed=b"n\n")
    assert (declined.code, "Start this paid run?" in declined.shown) == (2, True)
    assert not (repo.path / "tmp/bench-results").exists()

    session = on_a_terminal(repo, "--retries 0 --out 'my run'", typed=b"y\n")
    assert session.code == 3
    assert "! 1 trial ended in the error provider, as in overloaded" in session.ending
    assert session.ending.splitlines()[-1] == "Resume with: armrunner --resume 'my run'"


def test_piped_stdout_is_the_summary_and_a_log_says_now_and_then_how_the_run_stands(repo):
    two_arms(repo, answer(0.5) + SOLVE, answer(0.25) + SOLVE, tasks=11)

    outcome = repo.run("--metric cost --concurrency 1")

    assert outcome.out == (outcome.folder / "summary.md").read_text()
    (status,) = [line for line in outcome.err.splitlines() if line.startswith("20/22, about ")]
    assert status.endswith(
        "Spent $7.50. So far, working against ref:HEAD: $0.2500 against $0.5000 in cost per trial, in 10 blocks."
    )


MARKS = st.text("+-E.", min_size=2, max_size=2)
NAMES = st.text(st.sampled_from('a `*|\\"\x1b\n\u202e\u6f22'), min_size=1, max_size=70)


@st.composite
def runs(draw):
    tasks = draw(st.lists(NAMES, min_size=1, max_size=9, unique=True))
    words = st.lists(MARKS, min_size=len(tasks), max_size=len(tasks)).map(" ".join)
    arms = draw(st.dictionaries(NAMES, words, min_size=1, max_size=12))
    gates = ["worse", "may-drop>5", "tokens>10%"] if len(arms) > 1 and draw(st.booleans()) else []
    return results_of(arms, tasks, draw(NAMES) * draw(st.integers(1, 30)), fail_on=gates)


@settings(max_examples=25)
@given(runs())
def test_any_run_fits_thirty_lines_of_eighty_columns_and_steers_no_terminal(run_results):
    lines = screen(run_results).splitlines()

    assert len(lines) <= 30
    assert max(map(cell_len, lines)) <= 80
    assert lines[0].strip()
    assert "summary has" not in lines[0]
    assert lines[-2:] == STEPS
    assert not re.search("[\x1b\u202e\uffff]", "".join(lines))


@settings(max_examples=25)
@given(runs())
def test_the_running_difference_ends_at_the_verdicts(finished):
    growing = RunResults(finished.record, [])
    status = RunStatus(growing, len(finished.lines))

    for line in [*finished.lines, *finished.lines[:3]]:  # a rerun replaces its trial
        growing.add(line)
        status.take_in(line, final=True)

    summary = summarise(finished)
    shown = [float(re.search(r"([+-][\d.]+) points in pass rate, in", line)[1]) for line in status.differences()]
    assert shown == pytest.approx([100 * each.difference for each in summary.comparisons if each.tasks], abs=0.051)
    assert [status.tallies[arm.name]["pass"] for arm in summary.arms] == [arm.passed for arm in summary.arms]


def test_an_unknown_cost_is_not_shown_as_nothing_spent():
    assert RunStatus(results_of({"old": "+", "new": "+"}), 2).pace() == "0/2. The cost is unknown."


def test_what_happens_every_time_comes_first_and_a_mixed_run_shows_both_sides():
    run_results = results_of({"old": "++ " * 8 + "--", "new": "+- " * 7 + "-- ++"})

    text = screen(with_fields(run_results, lambda line: {"detail": f"It broke {line.task}."}))

    assert re.findall(r"^([+-] t-\d): (.*)\.$", text, re.MULTILINE)[:3] == [
        ("- t-7", "new passes 0 of 2, and old 2"),
        ("+ t-8", "new passes 2 of 2, and old 0"),
        ("- t-0", "new passes 1 of 2, and old 2"),
    ]
    assert "  With old: It broke t-8." in text
    assert "The summary has 5 more causes." in text


def test_the_cause_is_what_only_the_loser_missed():
    run_results = graded_results({"old": "-++", "new": "-+-"}, metric="score")

    assert "- t-0: new scores -33.3 points against old.\n  Not met: e2 It missed it." in screen(run_results)


def test_no_line_breaks_at_a_space_that_is_being_compared():
    detail = f'{"x" * 62} expected "a   b ", got "a b"'

    text = screen(results_of({"old": "+", "new": "-"}, detail=detail))

    assert '"a   b ", got "a b"' in text


def test_where_the_arms_agree_the_screen_says_why_they_fail():
    text = screen(results_of({"old": "+ -", "new": "+ -"}, detail="It never stopped."))

    assert "- t-1: old and new fail.\n  It never stopped." in text


def test_the_commonest_fork_is_named(tmp_path):
    report = forked_report(tmp_path, [([chat("no match")], [chat("no such line")]), ([chat()], [chat()])])

    text = flowing(screen(report.run_results, summary=report.summary))

    assert """differ in 1 of 2 attempts, at edit's result: "no match" became "no such line".""" in text


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("a\nhash: 1\nb", "a\nb", '"hash: 1" is gone.'),
        ("a\nb", "a\nhash: 1\nb", '"hash: 1" is new.'),
        ("Use it for " + "x " * 90, "Use it for " + "y " * 90, 'became "Use it for y y'),
    ],
)
def test_a_fork_is_quoted_so_that_the_change_can_be_read(tmp_path, before, after, words):
    report = forked_report(tmp_path, [([chat(before)], [chat(after)])])

    assert words in flowing(screen(report.run_results, summary=report.summary))


def test_a_skills_rates_are_given_and_one_cause_does_not_crowd_out_another():
    subjects = [["skill pdf"]] * 6 + [["no skill pdf"]]
    run_results = graded_results({"old": "+ " * 7, "new": "- " * 7}, subjects)

    def explained(line):
        said = "It fired." if line.task == "t-6" else "It did not fire."
        return {"expectations": [replace(each, detail=said) for each in line.expectations]}

    text = flowing(screen(with_fields(run_results, explained)))

    assert "It did not fire. Its prompt: Do t-0. The cause is the same in t-1, t-2, t-3 and 2 more." in text
    assert "It fired. Its prompt: Do t-6." in text
    assert "The skill pdf fired where it should: old 6/6, new 0/6; and where it should not: old 0/1, new 1/1." in text


def test_a_budget_that_runs_out_is_warned_of_at_each_step_and_before_any_money_is_spent(repo):
    two_arms(repo, answer(1) + SOLVE, answer(1), tasks=8)

    stopped = on_a_terminal(repo, "--yes --budget 4 --out run")
    unchanged = repo.run("--resume run", expect=3)
    raised = on_a_terminal(repo, "--resume run --budget 10", typed=b"n\n")

    assert stopped.ending.count("--resume") == 1
    assert stopped.ending.endswith("Resume with: armrunner --resume run --budget USD\n")
    assert "raising the budget after you have seen it will void its p-value" in flowing(stopped.ending)
    assert "would settle it" not in flowing(stopped.ending)
    assert "budget ran out, and it has been given no more" in unchanged.err
    before_asking = raised.shown.partition("Start this paid run?")[0]
    assert "its p-value will be void" in flowing(before_asking)
    assert "the expected cost is more than --budget" in flowing(before_asking)
    assert max(map(len, before_asking.splitlines()[1:])) <= 80


def test_more_money_is_not_advised_where_costs_cannot_be_tracked(repo):
    two_arms(repo, SOLVE, SOLVE, tasks=2)

    outcome = repo.run("--budget 4 --out run", expect=3)

    assert "The budget cannot be kept" in outcome.err
    assert outcome.err.endswith("Resume with: armrunner --resume run\n")


def test_tasks_share_an_entry_only_for_one_arms_known_cause():
    two_candidates = screen(results_of({"old": "+ +", "a": "- +", "b": "+ -"}))
    bundle = screen(results_of({"old": "+ +", "new": "- -"}, detail=WITHHELD))

    assert "- t-1: b fails, and old passes." in two_candidates
    assert "The cause is the same" not in two_candidates + bundle


def test_a_table_that_rests_on_other_trials_than_the_verdict_says_so():
    text = flowing(screen(results_of({"old": "+ + +", "a": "+ - -", "b": "+ E E"})))

    assert "The arms are shown over the 1 block in which every arm was scored" in text


def test_a_scripted_run_is_called_so_however_little_room_is_left():
    run = results_of({"only": "+"})
    scripted = RunResults(replace(run.record, arms=[replace(run.record.arms[0], model="scripted")]), run.lines)

    assert "with no model" in Answer.of(scripted, summarise(scripted)).cut_until(lambda _: False).extent


def test_only_the_caveats_that_bear_on_the_verdict_are_shown_and_the_gravest_first():
    run_results = with_fields(results_of({"old": "+ +", "new": "+ -"}), lambda line: {"peeked": line.task == "t-0"})

    caveats = re.findall(r"^! (.*)", screen(run_results), re.MULTILINE)

    assert [each[:24] for each in caveats] == ["Tool calls named the che", "The arms differ in model"]


def test_a_narrow_terminal_drops_columns_and_keeps_names_whole():
    names = [f"working@provider/a-model-with-a-long-name-{number}" for number in (1, 2)]

    lines = screen(results_of(dict.fromkeys(names, "+")), columns=66).splitlines()

    assert max(map(len, lines)) <= 66
    assert any(re.fullmatch(f"{names[1]} +1/1 *", line) for line in lines)
