import pytest

from armrunner.agents.registry import adapter
from armrunner.events import ToolCall
from tests.support.provider import KEY

TOOL = '''
    import os

    def put(path: str, text: str) -> str:
        """Write a file."""
        written = open(path, "w").write(text)
        return f"{written} characters to {os.path.abspath(path)}"
'''
CONFIG = 'agent = "basic"\n[arm]\nextensions = ["tool.py"]\n'


@pytest.fixture
def recorded(repo, provider):
    """A stand-in for a paid run, whose model slips twice, edits wrongly, and recovers."""
    repo.task("edit")
    repo.commit({"armrunner.toml": CONFIG + provider.config, "tool.py": TOOL})

    def absolute(request):
        workspace = next(text for text in request.results.values() if "characters" in text).split(" to ")[1]
        return ("put", {"path": workspace, "text": "new\n"})

    slips = [ToolCall("a", "no_such_tool", {}), ToolCall("b", "put", '{"path": "a.txt",')]
    provider.replies = [*slips, ("put", {"path": "a.txt", "text": "wrong"}), "done", absolute, "done"]
    return repo.run("--arms working --model mock/m1 --tasks edit --oracle-recoveries 1", env={"MOCK_KEY": KEY})


def test_a_replay_against_the_recorded_arm_reproduces_it_slips_and_all(repo, provider, recorded):
    paid_requests = len(provider.requests)

    outcome = repo.run("--arms working --model replay:latest")

    was, now = recorded.only, outcome.only
    assert was["tool_errors"] == {"no_such_tool": 1, "put": 1}
    assert [now[key] for key in ("status", "rounds", "tool_calls", "tool_errors")] == [
        "pass",
        2,
        was["tool_calls"],
        was["tool_errors"],
    ]
    assert now["replay"] == {"recorded_pass": True, "divergence": None}
    assert outcome.out.startswith(
        "**In this replay, `working` reproduces all 1 recorded outcome**, with no divergence."
    )
    assert (len(provider.requests), now["cost"]) == (paid_requests, 0)
    assert len(repo.run("--resume").lines) == 1


def test_a_planted_bug_changes_the_outcome_and_the_first_differing_call_is_named(repo, recorded):
    repo.write({"tool.py": TOOL.replace("write(text)", "write(text.strip())")})

    outcome = repo.run(f"--arms ref:HEAD,working --model replay:{recorded.folder.name} --fail-on worse", expect=1)

    assert outcome.out.startswith("**In this replay, `working` changes 1 of 1 recorded outcome**")
    assert 'Call 4, `put`, is the first to differ: it returned `"4 characters' in outcome.out
    assert [(each["arm"], each["changed"], each["diverged"]) for each in outcome.summary["replays"]] == [
        ("ref:HEAD", 0, 0),
        ("working", 1, 1),
    ]
    assert (outcome.summary["comparisons"][0]["p"], outcome.summary["comparisons"][0]["verdict"]) == (None, None)


@pytest.mark.full
def test_bisect_can_search_with_a_replay(repo, recorded):
    good = repo.git("rev-parse", "HEAD")
    repo.commit({"notes": "1"})
    bad = repo.commit({"tool.py": TOOL.replace("write(text)", "write(text.strip())")}, "Strip the text")
    repo.commit({"notes": "2"})

    assert bad[:12] in repo.run(f"bisect --good {good} --model replay:latest").out.splitlines()[0]


def test_what_cannot_be_replayed_is_refused(repo, recorded):
    assert "Did you mean 'working'?" in repo.refusal("--model replay:latest --replay-arm workng")
    assert "recorded with --agent basic" in repo.refusal("--model replay:latest --agent pi")
    assert "no finished trial of 'working' to replay for 'bom'" in repo.refusal("--model replay:latest --tasks bom")


@pytest.mark.agents
def test_a_replay_through_pi(repo):
    repo.use("pi")
    first = repo.run("--arms default --model scripted --tasks latin1,batch-edits,empty-file")

    outcome = repo.run("--arms default --model replay:latest")

    assert outcome.failures() == first.failures() == {"latin1": "mismatch"}
    assert "reproduces all 3 recorded outcomes**, with no divergence" in outcome.out


@pytest.mark.parametrize(("agent", "line"), [("codex", "Chunk ID: {}"), ("gemini", "Process Group PGID: {}")])
def test_a_clis_own_bookkeeping_does_not_make_a_replay_diverge(agent, line):
    then, now = (adapter(agent).comparable_output(f"{line.format(number)}\nfound it") for number in (41, 42))

    assert then == now == "found it"
