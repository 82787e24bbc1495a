"""One browser and a few runs for all the tests of report.html."""

import pytest

from tests.support.awkward import awkward_run, grown
from tests.support.browser import address_of, chromium, watched_page
from tests.support.repo import Repo
from tests.support.traced import disagreeing_run


@pytest.fixture(scope="package")
def browser():
    """It does not outlast this folder's tests, as Playwright keeps an event loop running in their thread."""
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with watched_page(browser) as watched:
        yield watched


@pytest.fixture(scope="session")
def ran(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("page"))
    return repo, disagreeing_run(repo).folder


@pytest.fixture
def address(ran):
    return address_of(ran[1])


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("awkward"))
    return repo, awkward_run(repo, tmp_path_factory.mktemp("attempts")).folder


@pytest.fixture(scope="session")
def large(awkward, tmp_path_factory):
    """The address of the awkward run's page, grown to 226 tasks, of which 170 disagree."""
    repo, folder = awkward
    copy = grown(folder, tmp_path_factory.mktemp("large") / "run", 226 * 9)
    return repo.run(f"view {copy} --no-open").out.strip()
