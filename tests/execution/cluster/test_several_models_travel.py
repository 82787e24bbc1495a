"""A list of models on workers."""

import pytest

from tests.support.several_models import ARMS, LIST, set_up, solving_on

pytestmark = pytest.mark.agents


def test_each_trial_runs_on_its_own_model(repo, cluster):
    set_up(repo, solving_on("test/b"), solving_on("test/c"), tasks=1)
    run = repo.run(f"{LIST} --ray {cluster.address}")
    assert {line["arm"]: line["models"] for line in run.lines} == {arm: [arm.split("@")[1]] for arm in ARMS}
    assert {line["arm"] for line in run.lines if line["status"] == "pass"} == {"ref:HEAD@test/b", "working@test/c"}
