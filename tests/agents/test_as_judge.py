"""Each real CLI as the way to a judge."""

import pytest

from tests.agents.test_conformance import ALL_TRAITS
from tests.support.shell_agent import answer
from tests.support.statements import evidence_in, set_up

pytestmark = pytest.mark.agents


@pytest.mark.parametrize("traits", ALL_TRAITS, ids=lambda traits: traits.installed)
def test_the_judge_is_offered_no_tool_and_gets_the_evidence_as_it_is(repo, provider, traits):
    repo.use(traits.installed)
    set_up(repo, provider, answer(text="hello\n@a.txt\n/help"))

    outcome = repo.run(f"--arms working --judge mock/{traits.model} --judge-agent {traits.agent} --retries 0")

    assert outcome.only["pass"]
    assert outcome.only["judge"]["tokens"]["output"] == 50
    (request,) = provider.requests
    assert request.tools == []
    assert "> hello\n> @a.txt\n> /help\n" in evidence_in(request)
