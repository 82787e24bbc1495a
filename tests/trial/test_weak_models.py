"""What a weak model does: it loops, stops early, and writes its calls as text."""

import pytest

from tests.support.provider import KEY
from tests.support.shell_agent import SOLVE, answer, say, two_arms

READ = ("read_file", {"path": "a.txt"})
WRITE = ("write_file", {"path": "a.txt", "content": "new\n"})


def with_basic(repo, provider, options):
    repo.task("edit")
    repo.write({"armrunner.toml": provider.config})
    return repo.run(f"--agent basic --model mock/m1 --arms default --tasks edit {options}", env={"MOCK_KEY": KEY})


def test_a_loop_is_ended_by_max_turns_and_named(repo, provider):
    provider.replies = [READ] * 100_000

    result = with_basic(repo, provider, "--max-turns 4").only

    assert (result["failure"], len(provider.requests)) == ("too-many-turns", 4)
    assert "tool calls were the same." in result["detail"]


def test_max_turns_allows_just_so_many_in_each_round(trial):
    assert trial(answer() * 2 + SOLVE, "--max-turns 2").only["pass"]
    over = trial(answer() * 3 + SOLVE, "--max-turns 2").only
    assert over["failure"] == "too-many-turns"
    assert over["detail"].endswith("The files were right.")

    resume = f'resume = ["sh", "-c", """grep -q "out of turns" && {SOLVE.strip()}"""]\n'
    recovered = trial(answer() * 3, "--max-turns 2 --oracle-recoveries 1", config=resume).only
    assert [each["failure"] for each in recovered["round_details"]] == ["too-many-turns", None]


@pytest.mark.full
def test_a_timeout_says_when_the_agent_was_going_round_in_circles(trial):
    def calls(*paths):
        return "".join(say(type="tool_call", id="1", name="read", arguments={"path": path}) for path in paths)

    assert "last 3 tool calls" in trial(calls("b", "a", "a", "a") + "sleep 60", "--timeout 1").only["detail"]
    assert "tool calls" not in trial(calls("a", "a", "b", "a") + "sleep 60", "--timeout 1").only["detail"]


def test_a_model_that_writes_its_calls_as_text_is_said_to_have_changed_nothing(repo, provider):
    provider.replies = ['<tool_call>{"name": "write_file"}</tool_call>']

    outcome = with_basic(repo, provider, "")

    assert outcome.only["detail"].startswith("The agent changed no file. In a.txt: line 1")
    assert "never called any tool" in outcome.out
    assert "no edit" in repo.run("show").out


def test_the_server_is_not_blamed_where_another_arm_called_a_tool(repo, provider):
    provider.replies = [WRITE]
    repo.write({"arms/twin.toml": 'source = "none"\n'})

    outcome = with_basic(repo, provider, "--arms twin --concurrency 1 --no-couple")

    assert sorted(len(result["tool_calls"]) for result in outcome.results) == [0, 1]
    assert "never called any tool" not in outcome.out


def test_a_replay_is_not_held_to_max_turns(repo, provider):
    provider.replies = [READ, WRITE]
    recorded = with_basic(repo, provider, "--max-turns 3")

    assert repo.run(f"--model replay:{recorded.folder} --arms default --max-turns 1").only["pass"]


def test_the_summary_says_when_the_tasks_are_too_hard_or_too_easy_to_tell(repo):
    two_arms(repo, answer(), answer() + "\n", tasks=2)
    assert "No arm passed any trial" in repo.run().out

    repo.commit({"agent.sh": answer() + SOLVE})
    assert "Every trial passed" in repo.run().out


def test_a_task_that_takes_only_words_calls_for_no_tool_and_a_note_keeps_its_code_spans(repo, provider):
    case = '{"prompt": "Greet me.", "graders": [{"type": "regex", "pattern": "Hello"}]}'
    repo.write({"armrunner.toml": provider.config, "evals/greets/case.yaml": case})

    outcome = repo.run("--agent basic --model mock/m1 --arms default --tasks ./evals", env={"MOCK_KEY": KEY})

    assert outcome.only["failure"] == "unmet"
    assert "never called any tool" not in outcome.out
    assert "these cases' `plugins`, `runs`" in outcome.out
