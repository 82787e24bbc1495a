import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.execution.cluster.nodes import RAY_LOGIN, Cluster


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One test worker starts the cluster, not each."""
    for item in items:
        if "cluster" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("cluster"))


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    # Not under pytest's folder, which the nodes must not see, and whose path is too long for Ray's sockets.
    with (
        tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as folder,
        closing(Cluster(Path(folder), hidden=tmp_path_factory.getbasetemp())) as cluster,
    ):
        cluster.start()
        yield cluster


@pytest.fixture
def repo(repo):
    repo.env |= RAY_LOGIN
    return repo


@pytest.fixture
def shared(cluster, tmp_path):
    return cluster.shared(tmp_path.name)
