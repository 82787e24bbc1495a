import pytest

from tests.support.statements import JUDGE, fair, judge_by, set_up

pytestmark = pytest.mark.agents


def test_workers_ask_the_judge_and_a_resume_asks_only_what_is_open(repo, provider, cluster, shared):
    repo.home = shared
    set_up(repo, provider, statements=["It says hello.", "It says bye."])
    judge_by(provider, lambda request: "Hm." if "It says bye" in request.user else fair(request))
    repo.run(f"--ray {cluster.address} {JUDGE} --retries 0", expect=3)
    assert len(provider.requests) == 3
    judge_by(provider, fair)

    outcome = repo.run("--resume")

    assert len(provider.requests) == 1
    assert [line["score"] for line in outcome.lines] == [0.5, 0.5]
    assert (shared / "starts").read_text() == "\n\n"
    assert outcome.summary["judge"]["calls"] == 4
