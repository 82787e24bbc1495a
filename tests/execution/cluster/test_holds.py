import pytest

from tests.execution.test_rate_limits import ask_to_wait, refused_once, starts
from tests.support.shell_agent import two_arms

pytestmark = pytest.mark.agents


def test_a_wait_that_a_node_hears_of_holds_the_next_trial_back(repo, cluster, shared):
    agent = refused_once(shared, ask_to_wait(3))
    two_arms(repo, agent, agent, tasks=1)

    outcome = repo.run(f"--ray {cluster.address} --retries 0", expect=3)

    first, second = starts(shared)
    assert second - first >= 3
    assert "test asks for a wait of 3.0 s" in outcome.err
