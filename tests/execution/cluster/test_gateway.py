"""The gateway on a worker: sharing, recordings and the run's budget."""

import pytest

from tests.support.calling_agent import call, config
from tests.support.shell_agent import SOLVE

pytestmark = pytest.mark.agents


def test_arms_share_responses_within_the_budget_and_from_a_recording(repo, cluster, provider):
    provider.server.key = ""
    script = call() * 3 + SOLVE
    repo.task("t", prompt='. "$1/agent.sh"')
    repo.commit({"armrunner.toml": config(provider).replace('api_key_env = "MOCK_KEY"', ""), "agent.sh": script})
    repo.write({"agent.sh": f"{script}# changed"})
    command = f"--ray {cluster.address} --arms ref:HEAD,working"

    stopped = repo.run(f"{command} --budget 0.15", expect=3)
    assert ({line["failure"] for line in stopped.lines}, len(provider.requests)) == ({"budget"}, 2)
    resumed = repo.run("--resume --budget 5")
    replayed = repo.run(f"{command} --recording {resumed.folder}")

    assert (resumed.failures(), len(provider.requests)) == ({}, 3)
    assert [(result["status"], result["paid"], result["cost"]) for result in replayed.results] == [("pass", 0, 0.3)] * 2
