"""Clusters and arms that would give wrong numbers, or none, are refused before anything is paid."""

import shutil

import pytest

from tests.execution.cluster.nodes import free_port
from tests.support.repo import CHECKOUT
from tests.support.shell_agent import CONFIG, SOLVE


@pytest.fixture(autouse=True)
def project(repo):
    repo.task("edit", prompt=SOLVE)
    repo.commit({"armrunner.toml": CONFIG})


def test_without_ray_only_a_cluster_is_refused(repo, tmp_path):
    (tmp_path / "absent").mkdir()
    (tmp_path / "absent/ray.py").write_text("raise ModuleNotFoundError('ray')")
    repo.env["PYTHONPATH"] = str(tmp_path / "absent")
    repo.write({"armrunner.toml": f'ray = "127.0.0.1:{free_port()}"\n{CONFIG}'})

    assert "pip install 'armrunner[ray]'" in repo.refusal()
    assert "concurrency one per CPU of the cluster" in repo.run("--dry-run").out
    assert repo.run("--ray off").only["pass"]


@pytest.mark.agents
def test_an_address_without_a_cluster(repo, provider):
    address = f"127.0.0.1:{free_port()}"

    assert f"No Ray cluster answers at {address}: Connection refused" in repo.refusal(f"--ray {address}")
    assert "something else does" in repo.refusal(f"--ray {provider.host}")
    assert "Write HOST:PORT" in repo.refusal("--ray local")


@pytest.mark.agents
def test_a_worker_with_another_armrunner(repo, cluster, tmp_path):
    copy = shutil.copytree(CHECKOUT / "armrunner", tmp_path / "other/armrunner")
    with (copy / "trial/trial.py").open("a") as source:
        source.write("# changed\n")

    refusal = repo.refusal(f"--ray {cluster.address}", env={"PYTHONPATH": str(copy.parent)})

    assert "is refused. It has armrunner " in refusal


@pytest.mark.agents
def test_a_worker_with_another_agent(repo, cluster):
    repo.use("pi")
    (cluster.first.bin / "pi").write_text("#!/bin/sh\necho 0.0.1\n")
    (cluster.first.bin / "pi").chmod(0o755)
    try:
        refusal = repo.refusal(f"--agent pi --model scripted --arms default --ray {cluster.address}")
    finally:
        (cluster.first.bin / "pi").unlink()

    assert "is refused. It has pi 0.0.1, and this run uses " in refusal


@pytest.mark.agents
@pytest.mark.parametrize(
    ("files", "config", "cause"),
    [
        ({}, '[arm]\nenv = { OTHER_TOKEN = "only-on-the-driver" }', "OTHER_TOKEN is not set there"),
        ({}, '[providers.test]\napi_key_env = "OTHER_KEY"', "OTHER_KEY is not set"),
        ({"../extension.ts": ""}, '[providers.test]\nextension = "../extension.ts"', "extension.ts, which an arm"),
        ({".gitignore": "node_modules", "node_modules/a/index.js": ""}, "", "borrows the checkout's node_modules"),
    ],
)
def test_an_arm_that_needs_what_only_the_driver_has(repo, cluster, files, config, cause):
    repo.write({"armrunner.toml": CONFIG + config, **files})

    assert cause in repo.refusal(f"--ray {cluster.address}", env={"OTHER_KEY": "only-on-the-driver"})
