"""Runs of coupled arms that fork: written by hand, or made by the shell agent."""

from msgspec.structs import replace

from armrunner.analysis.results import RunResults
from armrunner.gateway.matching import request_key
from armrunner.gateway.sharing import Draw, StoredResponse
from armrunner.report.publish import Report
from armrunner.store.folder import RunFolder, requests_file
from armrunner.store.requests import RequestLog
from armrunner.store.trace import CALLING, encode_line
from tests.support.calling_agent import ENV, config, send
from tests.support.results import results_of
from tests.support.shell_agent import SOLVE
from tests.support.traced import call

_RESPONSE = StoredResponse(headers={}, body="", first_byte=0, pace=[], seconds=0)


def chat(*results, user="Go.", system="Be brief.", description="Edits.", schema=None, **settings):
    """A request after so many calls of `edit`."""
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    for number, result in enumerate(results):
        made = {"id": f"c{number}", "type": "function", "function": {"name": "edit", "arguments": "{}"}}
        messages.append({"role": "assistant", "tool_calls": [made]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": result})
    tool = {"type": "function", "function": {"name": "edit", "description": description, "parameters": schema or {}}}
    return {"model": "m1", "messages": messages, "tools": [tool]} | settings


def forked_report(folder, blocks, old=None, new=None, path="/v1/chat/completions", identical=False, backwards=False):
    """Each block is the requests of `old` and of `new`: a body, or a role and a body. `old` and `new` are marks.

    With `backwards`, the calls of `new` end in the opposite order to that in which they began.
    """
    run = results_of({"old": old or "+ " * len(blocks), "new": new or "+ " * len(blocks)})
    lines = []
    for line in run.lines:
        trace, keys = f"traces/{line.arm}/{line.task}#1.jsonl", set()
        log = RequestLog(folder / requests_file(trace), lambda value: value)
        (folder / trace).parent.mkdir(parents=True, exist_ok=True)
        with (folder / trace).open("wb") as file:
            ended = []
            for number, sent in enumerate(blocks[int(line.task[2:])][line.arm == "new"], 1):
                role, body = sent if isinstance(sent, tuple) else ("main", sent)
                keys.add(key := request_key([], body, []))
                file.write(encode_line({"type": CALLING, "number": number, "role": role}) + b"\n")
                ended.append((number, path, body, _RESPONSE, Draw(key, 0)))
        for exchange in reversed(ended) if backwards and line.arm == "new" else ended:
            log.write(*exchange, is_whole=True)
        lines.append(replace(line, trace=trace, requests_digest="".join(sorted(keys))))
    arms = [replace(arm, model="p/0") for arm in run.record.arms] if identical else run.record.arms
    return Report.of(RunFolder(folder), RunResults(replace(run.record, arms=arms), lines))


def forked_run(repo, provider):
    """After 30 shared steps, `working` gets another error from `edit`, and then goes its own way."""

    def script(error):
        reads = "".join(call("read", path=f"{number}.txt") for number in range(30))
        return send(chat()) + reads + call("edit", error, error=True).replace('"c"', '"c0"') + send(chat(error))

    repo.task("t", prompt='. "$1/agent.sh"')
    repo.commit({"armrunner.toml": config(provider), "agent.sh": script("not found")})
    repo.write({"agent.sh": script("not found; <b>line 12</b>") + call("write") + SOLVE})
    return repo.run("--arms ref:HEAD,working", env=ENV)
