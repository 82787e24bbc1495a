"""Fixtures for a run from a lived-in home, with the vendors' stand-in behind a proxy."""

import pytest

from tests.agents.accounts import PROMPT
from tests.support.homes import lived_in
from tests.support.vendor import Vendor


@pytest.fixture
def vendor(tmp_path):
    with Vendor(tmp_path) as server:
        yield server


@pytest.fixture
def repo(tmp_path, vendor):
    with lived_in(tmp_path) as repo:
        repo.env |= vendor.env
        repo.task("edit", prompt=PROMPT)
        repo.commit()
        yield repo
