"""Which script answers which request, where an agent starts others."""

import asyncio

from armrunner.events import ToolResult
from armrunner.gateway.messages import OfferedTool, Request
from armrunner.scripted.interface import ScriptTask
from armrunner.scripted.parent import Parent
from armrunner.scripted.player import Stage
from armrunner.tasks.task import edit_task


def request(opening, tools="delegate read", **results):
    return Request("m", "", opening, [OfferedTool(name) for name in tools.split()], results, False, 1, opening)


def play(run, child, *steps):
    """The player, and its reply to each request: a final message, or a call's id."""

    async def converse():
        task = ScriptTask(edit_task("t", "Go.", {"a": "old"}, {"a": "new"}), {}, "/w")
        player, replies = Parent(run, child, task, Stage("arm", "script.py", [], None, None)), []
        for step in steps:
            if isinstance(step, ToolResult):
                player.observe(step)
            else:
                reply = (await asyncio.wait_for(player.answer(step), 60)).reply
                replies.append(getattr(reply, "id", reply))
        player.end_round()
        return player, replies

    return asyncio.run(converse())


def delegate(task, agent):
    return f"{task.prompt} {agent.call('delegate')}"


def read(task, agent):
    return f"{task.prompt} {agent.call('read')}"


def test_children_that_take_turns_are_answered_apart_even_with_one_prompt():
    asked = [request("Look."), request("Look."), request("Look.", child2_1="b"), request("Look.", child1_1="a")]

    _, replies = play(delegate, read, request("Go."), *asked, request("Go.", call_1="ab"))

    assert replies == ["call_1", "child1_1", "child2_1", "Look. b", "Look. a", "Go. ab"]


def test_without_a_function_a_child_is_done_even_if_it_was_handed_its_parents_prompt():
    _, replies = play(delegate, None, request("Go."), request("Go."), request("Go.", "read"), request("Name it.", ""))

    assert replies == ["call_1", "call_1", "done", "ok"]


def test_an_opening_that_changes_starts_no_child():
    later = [request("Look, 3.", child1_1="a"), request("Go, 4.", call_1="b"), request("Go, 5.", call_1="b")]

    _, replies = play(delegate, read, request("Go, 1."), request("Look, 2."), *later)

    assert replies == ["call_1", "child1_1", "Look, 2. a", "Go. b", "Go. b"]


def test_a_childs_failed_call_is_not_its_parents():
    def failed(task, agent):
        return str(agent.call("read").failed)

    child = [request("Look."), ToolResult("child1_1", error=True), request("Look.", child1_1="")]

    _, replies = play(failed, failed, request("Go."), *child, ToolResult("call_1"), request("Go.", call_1=""))

    assert replies[2:] == ["True", "False"]


def test_what_a_childs_script_raises_is_the_trials_fault():
    player, _ = play(delegate, lambda task, agent: 1 / 0, request("Go."), request("Look."))

    assert "raised ZeroDivisionError" in player.fault
