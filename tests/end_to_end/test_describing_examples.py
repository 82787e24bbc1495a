"""The examples in which a changed description is caught, run as their READMEs say."""

import pytest

from tests.end_to_end.test_examples import follow_readme

pytestmark = pytest.mark.agents


def test_a_skill_that_no_longer_fires_is_caught_on_claude_code(repo):
    repo.use("claude")

    (run,) = follow_readme(repo, "skill-triggers")

    assert (run.failures("ref:HEAD"), run.failures("working")) == ({}, {"announcement": "unmet"})
    assert "We ship today. Prepare the announcement." in run.out


def test_a_tool_that_gets_the_wrong_arguments_is_caught_on_codex(repo):
    repo.use("codex")

    run, shown = follow_readme(repo, "tool-descriptions")

    assert (run.failures("ref:HEAD"), run.failures("working")) == ({}, {"fixed": "unmet"})
    assert [each["metrics"] for each in run.results] == [{"searches": 2}] * 2
    assert all('with state = "open" in turn 2' in each.out.replace("\\", "") for each in (run, shown))
    assert "Prompt of turn 2" in shown.out
