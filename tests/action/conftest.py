import pytest

from tests.action.github import GitHub
from tests.action.runner import Runner


@pytest.fixture
def github(repo):
    with GitHub(repo) as server:
        yield server


@pytest.fixture
def runner(github, tmp_path):
    return Runner(github, tmp_path)
