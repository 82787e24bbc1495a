"""The staleness cases and the anchored extension, through real agents with the scripted model."""

import re

import pytest

from tests.support.repo import CHECKOUT

pytestmark = pytest.mark.agents


@pytest.fixture(params=["pi", "pi-legacy"])
def either_pi(request, repo):
    repo.use(request.param)


def outcomes(outcome, arm):
    return {result["task"]: result["staleness"] for result in outcome.results if result["arm"] == arm}


def test_a_whole_file_writer_is_silently_wrong_and_the_anchored_extension_is_not(repo):
    repo.use("pi")
    repo.write({"arms/whole-file.toml": 'source = "none"\nbuiltin_tools = ["read", "write"]\n'})

    outcome = repo.run("--model scripted --arms whole-file,anchored --tasks 'stale-*'")

    anchored = outcomes(outcome, "anchored")
    unharmed = ["stale-distant-line", "stale-reverted", "stale-noop"]
    assert len(anchored) == 11
    assert anchored == dict.fromkeys(anchored, "recovered") | dict.fromkeys(unharmed, "applied")
    assert outcomes(outcome, "whole-file") == dict.fromkeys(anchored, "silently-wrong") | {"stale-reverted": "applied"}
    assert outcome.failures("anchored") == {}
    for row in ("| `whole-file` | 1 | 0 | 0 | 10 | 0 | 0 |", "| `anchored` | 3 | 8 | 0 | 0 | 0 | 0 |"):
        assert row in outcome.out
        assert row in (CHECKOUT / "docs/suites.md").read_text()


def test_the_extension_keeps_odd_bytes_and_follows_shifting_lines_over_pages(repo, either_pi):
    def long_file(top, bottom):
        return b"\xef\xbb\xbf" + top + b"".join(b"row %d\r\n" % n for n in range(2100)) + bottom

    before = long_file(b"first\r\ncaf\xe9\nlone\rreturn\r\n", b"doomed\r\nkept\nlast")
    after = long_file(b"first\r\nsecond\r\nthird $&\r\ncaf\xe9\nlone\rreturn\r\n", b"kept\nvery last")
    repo.task("odd", before, after)

    outcome = repo.run("--model scripted --arms anchored --tasks odd,stale-range")

    assert outcome.failures() == {}
    calls = {result["task"]: result["tool_calls"] for result in outcome.results}
    assert calls == {"odd": {"read": 2, "edit": 3}, "stale-range": {"read": 2, "edit": 2}}


def test_the_extension_refuses_a_models_slips_and_changes_nothing(repo, either_pi):
    script = """
        def run(task, agent):
            one, two = (line.split("|")[0] for line in agent.call("read", path="a.txt", limit=2).split("\\n")[:2])
            slips = [("one", one), (two, one), ("9" + one, "9" + one), ("1" + two[1:], two)]
            outputs = [agent.call("edit", path="a.txt", first=a, last=b, lines=["x"]) for a, b in slips]
            outputs.append(agent.call("edit", path="a.txt", first=one, last="3" + one[1:], lines=[]))
            outputs.append(agent.call("read", path="a.txt", offset=4))
            assert all(output.failed for output in outputs), outputs
            return " ".join(outputs)
    """
    arm = (CHECKOUT / "arms/anchored.toml").read_text()
    repo.write({"arms/slips.toml": re.sub(r"script = .*", 'script = "slips.py"', arm), "slips.py": script})
    said = '["not an anchor", "comes before", "line 91 is not", "line 1 is not", "line 3 is not", "only 3 lines"]'
    repo.task("slips", "one\ntwo\none\n", "one\ntwo\none\n", toml=f"[answer]\ncontains = {said}\n")

    result = repo.run("--model scripted --arms slips --tasks slips").only

    assert result["pass"], result["detail"]


@pytest.mark.parametrize("agent", ["pi", "claude", "codex", "gemini", "opencode", "copilot"])
def test_an_agents_own_edit_tool_is_tried_again_after_a_refusal(repo, agent):
    repo.use(agent)
    repo.task("renamed", "a\ncolour = red\n", "a\ncolour = blue\n")
    for part, colour in (("changed", "red"), ("expected", "blue")):
        repo.write({f"tasks/renamed/drift/{part}/a.txt": f"a\nBACKGROUND_TINT: {colour}\n"})
    takes_a_near_match = agent in ("gemini", "opencode")

    outcome = repo.run(f"--agent {agent} --model scripted --arms default --tasks renamed,stale-range")

    assert outcomes(outcome, "default") == {
        "renamed": "recovered",
        "stale-range": "silently-wrong" if takes_a_near_match else "recovered",
    }
