import re
from collections import Counter

import pytest

from armrunner.bundled.tasks import scenarios
from armrunner.files.tree import with_changes
from armrunner.scripted.edits import edits_through

BOM = b"\xef\xbb\xbf"
STALE = [task_id for task_id in scenarios.ids() if scenarios.family(task_id) == "staleness"]


def before_and_after(task_id):
    task = scenarios.build(task_id)
    [path] = task.workspace
    return task.workspace[path].data, task.expected[path].data


def quoted_in_prompt(task_id):
    return [text.encode() for text in re.findall("`([^`]+)`", scenarios.build(task_id).prompt)]


def test_families():
    assert Counter(scenarios.build(task_id).family for task_id in scenarios.ids()) == {
        "basic": 8,
        "targeting": 5,
        "bytes": 6,
        "several-edits": 4,
        "byte-traps": 6,
        "staleness": 11,
    }


@pytest.mark.parametrize("task_id", scenarios.ids())
def test_a_scenario_is_one_file_that_its_prompt_names(task_id):
    task = scenarios.build(task_id)
    [path] = task.workspace
    assert (task.id, task.compare, list(task.expected)) == (task_id, "exact", [path])
    assert path in task.prompt
    assert (task.reference == {}) == (task_id in {"noop", "undo", "stale-noop"})


@pytest.mark.parametrize(
    "task_id",
    [
        "single-line",
        "crlf",
        "bom",
        "crlf-bom",
        "unicode",
        "tabs",
        "no-trailing-newline",
        "dollar-dollar",
        "dollar-ampersand",
        "mixed-endings",
        "latin1",
        "lone-cr",
        "long-line",
    ],
)
def test_the_replacement_that_the_prompt_quotes_gives_the_expected_bytes(task_id):
    before, after = before_and_after(task_id)
    old, new = quoted_in_prompt(task_id)
    assert before.count(old) == 1
    assert before.replace(old, new) == after


def test_replace_all_has_four_hits():
    before, after = before_and_after("replace-all")
    old, new = quoted_in_prompt("replace-all")
    assert before.count(old) == 4
    assert before.replace(old, new) == after


def test_batch_edits_sets_the_five_values_that_its_prompt_lists():
    text, after = before_and_after("batch-edits")
    quoted = quoted_in_prompt("batch-edits")
    assert len(quoted) == 10
    for key, value in zip(quoted[::2], quoted[1::2], strict=True):
        text = re.sub(rb"(?m)^%b = .*" % key, b"%b = %b" % (key, value), text)
    assert text == after


@pytest.mark.parametrize("task_id", ["duplicate-nth", "duplicate-import", "sub-line-token"])
def test_neither_the_first_match_nor_every_match_is_the_target(task_id):
    before, after = before_and_after(task_id)
    old, new = quoted_in_prompt(task_id)[-2:]
    assert after not in (before.replace(old, new, 1), before.replace(old, new))
    assert new.join(re.fullmatch(rb"(?s)(.*?%b.*?)%b(.*)" % (old, old), before).groups()) == after


def test_boundary_dup_ends_with_two_equal_lines():
    before, after = (data.splitlines() for data in before_and_after("boundary-dup"))
    assert before[1] == after[1] == after[2] != before[2]


@pytest.mark.parametrize(
    ("task_id", "damage"),
    [
        ("crlf", lambda data: data.replace(b"\r\n", b"\n")),
        ("bom", lambda data: data.removeprefix(BOM)),
        ("crlf-bom", lambda data: data.replace(b"\r\n", b"\n")),
        ("crlf-bom", lambda data: data.removeprefix(BOM)),
        ("unicode", lambda data: data.replace("e\u0301".encode(), "\u00e9".encode())),
        ("tabs", bytes.expandtabs),
        ("no-trailing-newline", lambda data: data.rstrip(b"\n") + b"\n"),
        ("empty-file", lambda data: data.rstrip(b"\n") + b"\n"),
        ("dollar-dollar", lambda data: data.replace(b"$$", b"$")),
        ("dollar-ampersand", lambda data: data.replace(b"$&", b"")),
        ("mixed-endings", lambda data: data.replace(b"\r\n", b"\n")),
        ("mixed-endings", lambda data: re.sub(rb"\r?\n", b"\r\n", data)),
        ("latin1", lambda data: data.decode(errors="replace").encode()),
        ("lone-cr", lambda data: re.sub(rb"\r(?!\n)", b"\n", data)),
        ("long-line", lambda data: b"".join(line[:95_000] for line in data.splitlines(keepends=True))),
    ],
)
def test_a_scenario_catches_the_damage_that_it_is_named_for(task_id, damage):
    _, after = before_and_after(task_id)
    assert damage(after) != after


@pytest.mark.parametrize("task_id", ["mixed-endings", "latin1", "lone-cr"])
def test_the_odd_bytes_lie_outside_the_edit(task_id):
    task = scenarios.build(task_id)
    [edit] = edits_through([task.workspace, task.expected])
    assert (edit.old + edit.new).isascii()
    assert "\r" not in edit.old + edit.new


@pytest.mark.parametrize("task_id", ["chained-edit", "undo"])
def test_a_detour_makes_the_second_edit_depend_on_the_first(task_id):
    task = scenarios.build(task_id)
    [detour] = task.detours
    first, second = edits_through([task.workspace, with_changes(task.workspace, detour), task.expected])
    assert second.old == first.new
    assert quoted_in_prompt(task_id)[1].decode() in first.new


def drifted_and_recovered(task_id):
    task = scenarios.build(task_id)
    [path] = task.workspace
    return [with_changes(task.workspace, changes)[path].data for changes in (task.drift.changes, task.drift.reference)]


def test_only_the_staleness_cases_drift_and_six_allow_a_refusal():
    drifts = {task_id: drift for task_id in scenarios.ids() if (drift := scenarios.build(task_id).drift)}
    assert list(drifts) == STALE
    assert sum(drift.may_refuse for drift in drifts.values()) == 6


@pytest.mark.parametrize("task_id", STALE)
def test_overwriting_refusing_and_recovering_leave_different_bytes(task_id):
    _, overwritten = before_and_after(task_id)
    refused, recovered = drifted_and_recovered(task_id)
    assert (overwritten == recovered) == (task_id == "stale-reverted")
    assert (refused == recovered) == (task_id == "stale-noop")
    assert overwritten != refused


@pytest.mark.parametrize("task_id", STALE)
def test_recovering_adds_and_removes_the_same_characters_as_the_plain_edit(task_id):
    def typed(old, new):
        return Counter(old) - Counter(new), Counter(new) - Counter(old)

    assert typed(*before_and_after(task_id)) == typed(*drifted_and_recovered(task_id))
