import pytest
from hypothesis import HealthCheck, settings

from armrunner.gc_tuning import collect_garbage_rarely, freeze_existing_objects
from tests.support.provider import Provider
from tests.support.repo import Repo
from tests.support.shell_agent import CONFIG

# Neither luck nor a busy machine may decide a test. `--hypothesis-profile search` tries new examples.
settings.register_profile(
    "default", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("search", settings.get_profile("default"), derandomize=False, max_examples=3000)
settings.load_profile("default")


def pytest_configure():
    collect_garbage_rarely()


def pytest_collection_finish():
    freeze_existing_objects()  # SciPy and three providers' SDKs, by now


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path)


@pytest.fixture
def provider():
    with Provider() as server:
        yield server


@pytest.fixture
def trial(repo):
    """Runs one trial of the shell agent."""

    def run(script, options="", expect=0, config="", env=None, **task):
        repo.write({"armrunner.toml": CONFIG + config})
        repo.task("only", prompt=script, **task)
        return repo.run(f"--retries 0 {options}", expect, env)

    return run
