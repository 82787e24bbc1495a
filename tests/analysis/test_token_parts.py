"""From requests to the summary's table and sentence."""

import pytest

from armrunner.analysis.summary import summarise
from armrunner.events import ToolCall, ToolResult, Usage
from armrunner.gateway.messages import OfferedTool, Request, Said
from armrunner.report.markdown import to_markdown
from armrunner.report.token_parts import sentence_about
from armrunner.trial.token_split import TokenSplit
from tests.support.results import results_of, with_fields


def trial(system=100, result=1000, tool="Read", calls=2, output=10, cached=0.0, **fields):
    """A trial that reads once, on a model for which a byte is a token. A cached token is free, and output dear."""
    request = Request("m", "s" * system, "", [OfferedTool("Read", "d" * 94)], {}, stream=False, size=0)
    later = [ToolCall("c", tool, "a" * (10 - len(tool))), ToolResult("c", output="r" * result)]
    split, cost = TokenSplit(), 0
    for number in range(calls):
        tokens = system + 100 + 20 + (10 + result if number else 0)
        usage = Usage(tokens - int(tokens * cached), output, int(tokens * cached), 0)
        split.add(request, [Said("user", "u" * 20), *(later if number else [])], usage)
        cost += usage.input + 5 * output
    return {"token_parts": split.parts(["read"], str), "cost": cost} | fields


def run_of(candidate, baseline=None, marks="+ +"):
    sides = {"base": baseline or trial(), "new": candidate}
    return with_fields(results_of({"base": "+ +", "new": marks}), lambda line: sides[line.arm])


def sentences(run):
    return [sentence_about(gap) for gap in summarise(run).token_parts.gaps]


def test_a_result_counts_each_time_it_is_sent_under_the_agents_name_for_the_tool():
    parts = trial(calls=3)["token_parts"]

    assert parts.input == {"system": 300, "tools": 300, "user": 60, "earlier_output": 20, "results:read": 2000}
    assert (parts.bytes["results:read"], parts.output, parts.calls) == (1000, 30, 3)


@pytest.mark.parametrize(
    ("candidate", "spends", "cause"),
    [
        (trial(result=1400), "costs 1.26x as much as", "`read` returns 40% more"),
        (trial(result=500, cost=None), "takes 0.66x the tokens of", "`read` returns 50% less"),
        (trial(result=1400, models=["dearer"]), "takes 1.27x the tokens of", "`read` returns 40% more"),
        (trial(system=300), "costs 1.26x as much as", "its system prompt is 200% longer"),
        (trial(system=300, tool="grep"), "costs 1.26x as much as", "its system prompt is 200% longer"),
        (trial(calls=3), "costs 1.83x as much as", "it makes 50% more model calls"),
        (trial(output=40), "costs 1.19x as much as", "the model writes 300% more"),
        (trial(cached=0.5), "costs 0.53x as much as", "50% of its input is cached, against 0%"),
        (trial(tool="grep", result=2000), "costs 1.65x as much as", "only `new` gets results from `grep`"),
    ],
)
def test_the_sentence_names_what_changed(candidate, spends, cause):
    assert sentences(run_of(candidate)) == [f"`new` {spends} `base` over 2 paired trials: {cause}."]


@pytest.mark.parametrize(
    "candidate", [trial(result=1020), trial(cost=9999), trial(system=200, result=1200, output=110, cost=None)]
)
def test_nothing_is_said_of_a_small_gap_or_one_that_no_part_explains(candidate):
    assert sentences(run_of(candidate)) == []


def test_only_paired_trials_that_ran_to_the_end_count():
    run = run_of(trial(result=1400), marks="+ E")
    stopped = run_of(trial(result=1400, stops_early=True), trial(stops_early=True))

    assert [arm.trials for arm in summarise(run).token_parts.arms] == [1, 1]
    assert "over 1 paired trial:" in sentences(run)[0]
    assert summarise(stopped).token_parts is None


def test_the_summary_has_the_table():
    run = run_of(trial(result=1400, cached=0.5))

    markdown = to_markdown(run, summarise(run))

    assert "\n\n## Where the tokens go\n\n`new` " in markdown
    assert "|---|\n| System prompt | 200 | 200 |\n" in markdown
    assert "| Results of `read` | 1,000 | 1,400 |\n" in markdown
    assert "| Cached share of the input | 0% | 50% |\n" in markdown
