import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from armrunner.analysis.alignment import align, first_difference
from armrunner.analysis.call_purposes import purpose_of, target_of
from armrunner.analysis.diffs import diff_of
from armrunner.analysis.trace_insights import InsightTally, failure_kind
from armrunner.files.tree import tree_of
from armrunner.grading.grade import grade_files
from armrunner.store.transcript import Step, Transcript
from armrunner.tasks.task import Repository, edit_task
from armrunner.trial.graded_outcome import Outcome
from tests.support.results import results_of


def step(tool, text="", round=1, command=None, **arguments):
    return Step("call", round, text, tool=tool, arguments=arguments, command=command, size=len(text))


def diff(expected, actual, **fields):
    task = replace(edit_task("t", "", {"f": "start"}, {"f": expected}), **fields)
    return diff_of(task, tree_of({"f": actual}), drifted=False, most_files=8, most_lines=60)


def marked(expected, actual):
    return [f"{x.sign}{x.before}[{x.changed}]{x.after}" for x in diff(expected, actual).files[0].lines if x.sign != " "]


steps = st.builds(step, st.sampled_from(["read", "edit", "bash"]), round=st.integers(1, 2), path=st.sampled_from("ab"))


@given(
    st.lists(
        st.lists(steps, max_size=8).map(lambda found: sorted(found, key=lambda s: s.round)), min_size=1, max_size=4
    )
)
def test_alignment_keeps_every_step_in_order_and_rounds_apart(traces):
    rows = align(traces)

    assert [[row[column] for row in rows if row[column]] for column in range(len(traces))] == traces
    assert all(len({each.round for each in row if each}) == 1 for row in rows)
    assert [first_difference(rows, column) is None for column in range(len(traces))] == [t == traces[0] for t in traces]


def test_arms_in_between_cannot_part_two_that_made_the_same_calls():
    def calls(*tools):
        return [step(tool, path="a") for tool in tools]

    rows = align([calls("bash"), calls("read", "bash"), calls("bash", "read"), calls("bash")])

    assert [first_difference(rows, column) is None for column in (1, 2, 3)] == [False, False, True]


def test_calls_that_the_first_arm_lacks_line_up_among_the_others():
    read, edit = step("read", path="a"), step("edit", path="a")

    assert align([[edit], [read, edit], [read, edit]]) == [[None, read, read], [edit, edit, edit]]


def test_different_tools_line_up_by_what_they_do():
    ours = [step("read", path="a"), step("edit", path="a")]
    theirs = [
        step("bash", command="ls"),
        step("bash", command="cat a"),
        step("apply_patch", patch="*** Update File: a"),
    ]

    assert align([ours, theirs]) == [[None, theirs[0]], [ours[0], theirs[1]], [ours[1], theirs[2]]]


def test_a_parting_quotes_the_first_difference():
    rows = align([[step("read", "x" * 500 + tail, path="a")] for tail in ("\n", "\r\n")])

    difference = first_difference(rows, 1)

    assert difference.reason == "the same call returns something else"
    assert [excerpt[-6:] for excerpt in difference.excerpts] == [r'xxx\n"', r'x\r\n"']


@pytest.mark.parametrize(
    ("command", "purpose", "target"),
    [
        ("cd src && sed -n 1,20p ./app.py", "read", "app.py"),
        ("sed -i 's/a/b/' lib/x.ts", "edit", "lib/x.ts"),
        ("/bin/bash -lc 'rg -n needle'", "search", ""),
        ("python -m pytest -q", "verify", ""),
        ("git status", "other", ""),
    ],
)
def test_shell_commands_are_told_by_their_text(command, purpose, target):
    call = step("bash", command=command)

    assert (purpose_of(call), target_of(call)) == (purpose, target)


@pytest.mark.parametrize(
    ("expected", "actual", "lines"),
    [
        ("a\n", "a", ["-a[«LF»]", "+a[«no final newline»]"]),
        ("\ta\n", "  a\n", ["-[→]a", "+[··]a"]),
        ("a\r\n", "b\n", ["-[a«CR»]", "+[b]"]),
        ("pay\n", "p\u0430y\n", ["-p[a]y", "+p[«\\u0430»]y"]),
        ("ab\n", "a\u200bb\n", ["-a[]b", "+a[«\\u200b»]b"]),
        (b"\xe9\n", b"\x1b\n", ["-[«\\xe9»]", "+[«\\u001b»]"]),
        ("a\n", "a\n\n  \n", ["+«LF»[]", "+··[]"]),
    ],
)
def test_every_difference_can_be_seen(expected, actual, lines):
    assert marked(expected, actual) == lines


def test_a_large_diff_is_cut_and_says_so():
    lines = [f"line {number}\n" for number in range(50_000)]

    (one,) = diff("".join(lines), "".join([*lines[:40_000], "x" * 10**6 + "\n", *lines[40_001:]])).files
    (all_,) = diff("".join(lines), "".join(lines).replace("\n", "\r\n")).files

    assert ([line.number for line in one.lines if line.sign == "+"], one.note) == ([40_001], "")
    assert max(len(line.changed) for line in one.lines) < 1000
    assert (len(all_.lines), all_.note) == (60, "More lines differ.")


def test_an_unknown_start_is_not_shown_as_an_empty_file():
    found = diff("a", "b", workspace={}, reference=None, compare="off", repository=Repository("r", "c"))

    assert [(file.lines, "does not hold" in file.note) for file in found.files] == [([], True)]


def test_line_endings_are_told_from_the_graders_own_words():
    task, (result,) = edit_task("t", "", {"f": ""}, {"f": "a\nb\n"}), results_of({"a": "-"}).lines
    graded = grade_files(task, task.workspace, tree_of({"f": "a\r\nb\r\n"}))

    assert failure_kind(replace(result, **Outcome(grade=graded).result_fields([]))) == "line endings"


def test_totals_are_no_peak_and_a_trial_without_an_edit_is_no_zero():
    tally, (result,) = InsightTally("a"), results_of({"a": "+"}).lines
    read, edit = step("read", path="a"), step("edit", path="a")

    tally.add(
        result, Transcript([read, read, step("read", path="a", offset="9"), edit, read], model_calls=5, contexts=[9])
    )
    tally.add(result, Transcript([read], ended=True, model_calls=2, contexts=[3, 4]))
    tally.add(result, Transcript(missing=True))

    found = tally.insights()
    assert (found.peak_context, found.calls_before_edit, found.never_edited) == (4, 3, 1)
    assert (found.repeated_reads, found.traces, found.unread) == (1, 2, 1)
