"""Conversations, and trials that `stop_after` ends."""

import armrunner
from tests.support.acting import by_task, call, write_tasks
from tests.support.shell_agent import CONFIG, answer

FOREVER = "sleep 600\n"


def test_turns_share_a_session_and_are_graded_once_with_each_turn_in_view(repo):
    first = call("search") + "echo draft > ~/memory; echo draft > a.txt\n" + answer(text="Which month?")
    second = call("create") + "grep -q draft ~/memory && echo final > a.txt\n" + answer(text="March it is.")
    expect = [
        {"tool": "search", "turn": 1},
        {"tool": "create", "turn": 1, "max": 0},
        {"tool": "create", "turn": 2},
        {"file": "a.txt", "matches": "draft", "turn": 1},
        {"file": "a.txt", "matches": "final"},
    ]
    tasks = {
        "talks": {"prompt": first, "turns": [second], "expect": expect, "answer": {"contains": "March"}},
        "crashes": {"prompt": first + "exit 1", "turns": [second], "expect": expect},
    }
    write_tasks(repo, tasks)

    outcome = repo.run("--oracle-recoveries 1")

    talks, crashes = (by_task(outcome)[name] for name in tasks)
    assert (talks["status"], talks["first_pass"], [r["turn"] for r in talks["round_details"]]) == ("pass", True, [1, 2])
    assert (crashes["failure"], crashes["rounds"], crashes["score"]) == ("crash", 1, 0)
    run = armrunner.load_run(outcome.folder)
    events = run.events(next(each for each in run.results() if each.task == "talks"))
    assert [(each.turn, each.tool) for each in events if each.type == "tool_call"] == [(1, "search"), (2, "create")]

    expect.append({"file": "a.txt", "matches": "final", "turn": 1})
    write_tasks(repo, tasks)
    repo.run("regrade")
    assert [each["met"] for each in by_task(outcome)["talks"]["expectations"]] == [True] * 6 + [False]

    tasks["talks"]["turns"] = ["true"]
    write_tasks(repo, tasks)
    assert "The prompt or the starting files of 'talks' have changed" in repo.refusal("regrade")


def test_recovery_follows_the_last_turn(repo):
    mend = 'resume = ["sh", "-c", "if test -e second; then touch right; else sh -s; fi"]\n'
    task = {"prompt": answer(), "turns": ["touch second\n" + answer()], "expect": [{"file": "right"}]}
    write_tasks(repo, {"talks": task}, CONFIG + mend)

    outcome = repo.run("--oracle-recoveries 1")

    rounds = [(each["turn"], each["failure"]) for each in outcome.only["round_details"]]
    assert (rounds, outcome.only["first_pass"]) == ([(1, None), (2, "unmet"), (2, None)], False)

    write_tasks(repo, {"talks": task | {"expect": [{"file": "second"}]}}, CONFIG + mend)
    repo.run("regrade")
    assert outcome.only["first_pass"]


def test_turns_are_refused_for_an_agent_that_cannot_resume(repo):
    write_tasks(repo, {"talks": {"prompt": "a", "turns": ["b"], "check": "true"}}, CONFIG)

    assert "Add a `resume` command under [agents.shell]" in repo.refusal()


def test_stop_after_ends_a_trial_once_it_is_settled_or_at_the_limit(repo):
    others, search = call("read") + call("read"), call("search", q="x")
    tasks = {
        "at-once": (search + FOREVER, [{"tool": "search", "matches": "x"}]),
        "after-others": (others + search + FOREVER, [{"tool": "search"}]),
        "too-late": (others + call("read") + search + FOREVER, [{"tool": "search"}]),
        "quiet": (others + others + search + FOREVER, [{"tool": "search", "max": 0}]),
        "forbidden": (search + FOREVER, [{"tool": "search", "max": 0}]),
        "waits-for-both": (search + "sleep 0.6\n" + call("read") + FOREVER, [{"tool": "search"}, {"tool": "read"}]),
        "unsaid": (others + others + FOREVER, [{"message": "sorry", "max": 0}]),
        "twice": (search + "sleep 0.6\n" + search + FOREVER, [{"tool": "search", "max": 1}]),
        "then-crashes": (search + "exit 1", [{"tool": "search"}]),
        "crashes-first": (others + "exit 1", [{"tool": "search", "max": 0}]),
        "ends-by-itself": (answer(), [{"tool": "search", "max": 0}]),
    }
    listed = {name: {"prompt": prompt, "expect": expect} for name, (prompt, expect) in tasks.items()}
    write_tasks(repo, listed, defaults={"stop_after": 3})

    outcome = repo.run("--timeout 100 --concurrency 5 --oracle-recoveries 1")

    unmet = dict.fromkeys(["too-late", "forbidden", "twice", "unsaid"], "unmet")
    assert outcome.failures() == unmet | {"crashes-first": "crash"}
    assert all(each["stops_early"] and each["rounds"] == 1 and each["seconds"] < 100 for each in outcome.results)

    for name in ("at-once", "quiet", "ends-by-itself"):
        listed[name]["expect"] = [{"tool": "read", "max": 0}]
    write_tasks(repo, listed, defaults={"stop_after": 3})
    regraded = repo.run("regrade")
    assert "1 cannot be regraded, as the run does not keep what the agent would have done" in regraded.err
    assert by_task(outcome)["at-once"]["not_regraded"]
    assert outcome.failures() == unmet | {"crashes-first": "crash", "quiet": "unmet"}
