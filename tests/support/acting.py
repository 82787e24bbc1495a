"""Lines for the shell agent that report tool calls and skill loads, and files of many tasks for it."""

import itertools

import tomli_w

from tests.support.shell_agent import CONFIG, answer, say

TALKING = CONFIG + 'resume = ["sh", "-s", "{arm}"]\n'
_ids = itertools.count()


def call(name, failed=False, **arguments):
    """One model call that uses a tool. With `failed` None, the tool gives no result."""
    number = f"c{next(_ids)}"
    result = "" if failed is None else say(type="tool_result", id=number, error=failed, output="out")
    return answer(text="") + say(type="tool_call", id=number, name=name, arguments=arguments) + result


def write_tasks(repo, tasks, config=TALKING, **top):
    repo.write({"armrunner.toml": config, "tasks/all.toml": tomli_w.dumps({**top, "tasks": tasks}).encode()})


def by_task(outcome):
    return {result["task"]: result for result in outcome.results}
