"""docs/results.md is the reference for results.jsonl and summary.json, so a new field must be added there."""

import re

import pytest

from armrunner.analysis.arms import ArmSummary
from armrunner.analysis.comparisons import Comparison
from armrunner.analysis.summary import Summary
from armrunner.events import Usage
from armrunner.grading.scores import ExpectationResult
from armrunner.scripted.replay import Replayed
from armrunner.store.failures import FAILURES, status_of
from armrunner.store.result import JudgeSpend, Result, Round
from armrunner.store.token_parts import TokenParts
from tests.support.repo import CHECKOUT

RESULT = "A line of results.jsonl"
SUMMARY_KEYS = {"headlines", "notes", *Summary.__struct_encode_fields__} - {"run"}  # as report/as_json.py writes them


def section(heading):
    page = (CHECKOUT / "docs/results.md").read_text()
    return re.split(r"^#", page.split(f"# {heading}\n")[1], flags=re.MULTILINE)[0]


def names_in(text):
    return set(re.findall(r"`(\w+)`", text))


@pytest.mark.parametrize(
    ("heading", "fields"),
    [
        (RESULT, Result.__struct_encode_fields__),
        ("summary.json", SUMMARY_KEYS),
        ("An arm", ArmSummary.__struct_encode_fields__),
        ("A comparison", Comparison.__struct_encode_fields__),
    ],
    ids=["result", "summary", "arm", "comparison"],
)
def test_the_tables_list_exactly_the_fields_that_are_written(heading, fields):
    first_cells = re.findall(r"^\| (`[^|]*)", section(heading), re.MULTILINE)

    assert names_in("".join(first_cells)) == set(fields)


def test_the_fields_within_a_result_are_named_too():
    parts = (ExpectationResult, Round, JudgeSpend, TokenParts, Usage, Replayed)

    assert {name for part in parts for name in part.__struct_encode_fields__} - names_in(section(RESULT)) == set()


def test_every_kind_of_failure_is_listed_with_its_status():
    rows = re.findall(r"^\| (\w+) \| `([\w-]+)`", section("Outcomes"), re.MULTILINE)

    assert set(rows) == {(status_of(kind), kind) for kind in FAILURES}
