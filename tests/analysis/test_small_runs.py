"""A gate on a run that is too small for any verdict."""

from armrunner.analysis.summary import summarise
from tests.support.results import results_of, with_fields
from tests.support.shell_agent import SOLVE, answer, two_arms


def test_worse_is_not_green_on_a_loss_that_no_result_could_have_made_a_verdict(repo):
    two_arms(repo, SOLVE + answer(), answer(), tasks=3)

    lost = repo.run("--fail-on worse", expect=1)

    assert "in a run too small for any verdict" in lost.summary["gates"][0]["detail"]
    repo.write({"agent.sh": answer() + SOLVE})
    repo.run("--fail-on worse")


def test_a_part_that_broke_in_an_error_is_not_said_to_be_scored():
    broken = with_fields(results_of({"base": "+E", "new": "++"}), lambda line: {"failed_parts": ["A hook."]})

    assert [arm.failed_parts for arm in summarise(broken).arms] == [1, 2]
