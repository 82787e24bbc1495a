"""What each real CLI lets us learn of a provider's wait."""

import re
import time

import pytest

from armrunner.gateway.scripted_server import RefusalError
from tests.support.provider import KEY

pytestmark = pytest.mark.agents


def run(repo, provider, installed, expect, options=""):
    repo.use(installed)
    repo.task("same", after="old\n")
    repo.write({"armrunner.toml": provider.config})
    arguments = f"--agent {installed.removesuffix('-legacy')} --model mock/m1 --arms default --tasks same"
    return repo.run(f"{arguments} --retries 1 {options}", expect, env={"MOCK_KEY": KEY})


@pytest.mark.parametrize("installed", ["pi", "pi-legacy", "claude", "codex", "opencode", "gemini", "copilot"])
def test_the_wait_is_learnt_and_shown(repo, provider, installed):
    seconds = 8 if installed == "copilot" else 4  # or its own retry could come before it is ended
    moments = []
    replies = (RefusalError(429, "Slow down.", {"Retry-After": str(seconds)}), "done")
    provider.replies = [lambda _, reply=reply: moments.append(time.monotonic()) or reply for reply in replies]

    outcome = run(repo, provider, installed, expect=0)

    assert outcome.only["status"] == "pass"
    assert re.search(rf"mock asks for a wait of ({seconds}|{seconds - 1})\.\d s", outcome.err)
    assert moments[1] - moments[0] >= seconds - 0.1


@pytest.mark.full
def test_a_wait_that_a_direct_cli_hides_is_guessed(repo, provider):
    provider.replies = [RefusalError(429, "Slow down.", {"Retry-After": "10"})]

    outcome = run(repo, provider, "gemini", expect=0, options="--gateway off")

    assert [line["failure"] for line in outcome.lines] == ["provider", None]
    assert "mock limits the rate, for a time unknown. Waiting 15.0 s." in outcome.err
