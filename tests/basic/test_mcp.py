import subprocess
import sys

import psutil
import pytest

from tests.basic.harness import DONE, call, completion
from tests.basic.test_extensions import CALLS, write_tools

SERVE = [sys.executable, "-P", "-m", "armrunner.basic.serve"]

# Written without the SDK, to start fast and to show that the client needs none on the other side.
PLAIN_SERVER = """
    import json, os, sys

    names = sys.argv[1:]
    open("pid", "w").write(str(os.getpid()))
    for request in map(json.loads, sys.stdin):
        params, answer = request.get("params") or {}, {}
        if request["method"] == "initialize":
            info = {"name": "plain", "version": "1"}
            answer["result"] = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": info}
            answer["result"]["instructions"] = "Be PLAIN."
        elif request["method"] == "tools/list":
            page = int(params.get("cursor") or 0)
            tools = [{"name": name, "inputSchema": {"type": "object"}} for name in names[page : page + 1]]
            answer["result"] = {"tools": tools} | ({"nextCursor": str(page + 1)} if names[page + 1 :] else {})
        elif "id" not in request:
            continue
        elif params.get("name") == "die":
            sys.exit(1)
        elif params.get("name") == "get.env":
            text = " ".join(os.environ.get(name, "-") for name in ("INHERITED", "OWN", "BASIC_API_KEY"))
            answer["result"] = {"content": [{"type": "text", "text": text}]}
        else:
            answer["error"] = {"code": -32602, "message": "Not like that."}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""

MODERN_SERVER = """
    import json, sys

    VERSION = "2026-07-28"
    RESULTS = {
        "server/discover": {"supportedVersions": [VERSION], "capabilities": {"tools": {}}, "instructions": "Be NEW."},
        "tools/list": {"tools": [{"name": "greet", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": "Hello."}]},
    }
    for request in map(json.loads, sys.stdin):
        if request.get("params", {}).get("_meta", {}).get("io.modelcontextprotocol/protocolVersion") == VERSION:
            common = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
            answer = {"result": RESULTS[request["method"]] | common}
        else:
            answer = {"error": {"code": -32022, "message": "Too old.", "data": {"supported": [VERSION]}}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


def plain(agent, *tools):
    return {"s": {"command": [sys.executable, agent.file("server.py", PLAIN_SERVER), *tools], "env": {"OWN": "b"}}}


@pytest.mark.full
def test_served_tools_are_the_same_as_loaded_ones(agent):
    file = write_tools(agent)
    outcome = agent.run_calls(
        *CALLS,
        *[(f"mcp__s__{name}", arguments) for name, arguments in CALLS],
        extensions=[file],
        mcp={"s": {"command": [*SERVE, file]}},
    )
    assert outcome.results[: len(CALLS)] == outcome.results[len(CALLS) :]
    for name in ("pack", "count", "fail"):
        assert outcome.offered[f"mcp__s__{name}"] | {"name": name} == outcome.offered[name]
    assert not list(agent.folder.rglob("__pycache__"))


def test_serving_a_broken_file_fails_with_the_reason(agent):
    process = subprocess.run([*SERVE, agent.file("t.py", "1 / 0")], input="", capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (1, "")
    assert "ZeroDivisionError" in process.stderr


def test_a_servers_tools_environment_and_errors(agent):
    outcome = agent.run_calls(
        ("mcp__s__get_env", {}),
        ("mcp__s__refuse", {}),
        ("mcp__s__get_env", {"text": "\udce9"}),
        mcp=plain(agent, "get.env", "refuse", "short", "full", "x" * 80),
        builtin_tools=[],
        disabled_tools=["short", "mcp__s__full"],
        env={"INHERITED": "a", "BASIC_API_KEY": "dummy"},
    )
    *names, shortened = outcome.offered
    assert names == ["mcp__s__get_env", "mcp__s__refuse"] and len(shortened) == 64
    assert outcome.results[:2] == [(False, "a b -"), (True, "Not like that.")]
    assert outcome.results[2][0] and "surrogate" in outcome.results[2][1]
    assert not psutil.pid_exists(int((agent.workspace / "pid").read_text()))


def test_servers_with_and_without_a_handshake_are_used_and_their_instructions_are_passed_on(agent):
    modern = {"new": {"command": [sys.executable, agent.file("modern.py", MODERN_SERVER)]}}
    outcome = agent.run_calls(("mcp__new__greet", {}), mcp=plain(agent, "idle") | modern)
    system = outcome.requests[0]["messages"][0]["content"]
    assert outcome.results == [(False, "Hello.")]
    assert "Be PLAIN." in system and "Be NEW." in system


def test_a_server_that_dies_in_a_call_is_a_crash(agent):
    outcome = agent.run(completion(call("mcp__s__die", {})), DONE, mcp=plain(agent, "die"))
    assert outcome.failure == ("crash", "The MCP server s died after its tools were offered.")


def test_a_server_that_dies_unused_is_a_crash(agent):
    end_it = "kill $(cat pid); while kill -0 $(cat pid); do sleep 0.05; done; sleep 0.1"
    outcome = agent.run(completion(call("shell", {"command": end_it})), DONE, mcp=plain(agent, "idle"))
    assert outcome.failure[0] == "crash"


@pytest.mark.parametrize("command", [["./no-such-program"], ["true"], None])
def test_a_server_that_offers_nothing_is_a_load_failure(agent, command):
    outcome = agent.run(DONE, mcp={"s": {"command": command}} if command else plain(agent))
    kind, message = outcome.failure
    assert kind == "arm-not-loaded" and ("failed to start" if command else "adds no tool") in message
    assert not outcome.requests
