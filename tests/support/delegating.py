"""A run through the gateway in which the shell agent hands jobs to child agents."""

import json

from tests.support.calling_agent import ENV, config, send
from tests.support.shell_agent import SOLVE, answer, say
from tests.support.traced import MARKUP

PRIVATE = "PLANTED7private"
"""It is only in the requests and the responses."""
_TOOLS = [{"type": "function", "function": {"name": name}} for name in ("delegate", "look")]


def _request(prompt, *calls):
    messages = [{"role": "user", "content": prompt}]
    for call_id, tool, arguments, result in calls:
        made = {"id": call_id, "function": {"name": tool, "arguments": json.dumps(arguments)}}
        messages += [
            {"role": "assistant", "tool_calls": [made]},
            {"role": "tool", "tool_call_id": call_id, "content": result},
        ]
    return send({"model": "m1", "messages": messages, "tools": _TOOLS})


def delegating_run(repo, provider):
    """The first call starts a child in the background, which begins only after the second. That starts one too."""
    first, second = (("call_1", "delegate", {"job": "Count."}, "begun"), ("call_2", "delegate", {"job": "Sum."}, "7"))
    look = ("call_3", "look", {"path": PRIVATE}, f"\x1b[2J{MARKUP}")
    provider.replies = [first[1:3], second[1:3], look[1:3], "Seven.", f"Three, {PRIVATE}."]
    printed = "".join(
        say(type="tool_call", id=call_id, name=tool, arguments=arguments)
        + say(type="tool_result", id=call_id, output=result)
        for call_id, tool, arguments, result in (first, second)
    )
    requests = [("Go.",), ("Go.", first), ("Count.",), ("Sum.",), ("Count.", look), ("Go.", first, second)]
    script = "".join(_request(*each) for each in requests) + printed + answer(model="mock/m1") + SOLVE
    repo.task("t", prompt='. "$1/agent.sh"')
    repo.write({"armrunner.toml": config(provider), "agent.sh": script.encode()})
    return repo.run(env=ENV)
