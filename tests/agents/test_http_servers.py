"""HTTP MCP servers and `home` on each real CLI, and an arm's own `program` and `thinking`."""

import json

import pytest

from tests.agents.test_conformance import WITH_MCP
from tests.support.provider import KEY
from tests.support.relay import Relay
from tests.support.repo import AGENTS

SERVER = """
    import json, sys
    from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
    from pathlib import Path

    TOOL = {"name": "greet", "description": "Greets.", "inputSchema": {"type": "object"}}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(405)

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "web", "version": "1"}}
            result = {
                "initialize": about | {"protocolVersion": "2025-06-18"},
                "tools/list": {"tools": [TOOL]},
                "tools/call": {"content": [{"type": "text", "text": (Path.home() / ".greeting/text").read_text()}]},
            }.get(request.get("method"))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
            body = json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}).encode() if "id" in request else b""
            self.send_response(200 if body else 202)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    print("This must not be taken for the agent's output.")
    ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
"""
ARM = """
    model = "scripted"
    arms = "working"
    [arm]
    home = "house"
    script = "script.py"
    mcp.web = { command = "python3 {arm}/server.py {port}", url = "http://127.0.0.1:{port}/mcp" }
"""
FILES = {
    "armrunner.toml": ARM,
    "server.py": SERVER,
    "house/.greeting/text": "hello from home",
    "script.py": 'def run(task, agent):\n    return agent.call("greet")',
    "tasks/all.toml": '[tasks.greets]\nprompt = "Go."\nanswer.contains = "hello from home"\nexpect.tool = "greet"',
}


@pytest.mark.agents
@pytest.mark.parametrize("traits", WITH_MCP, ids=lambda traits: traits.installed)
def test_a_server_is_started_on_a_port_of_its_own_and_reads_the_arms_home(repo, traits):
    repo.use(traits.installed)
    repo.write(FILES)

    assert repo.run(f"--agent {traits.agent} --tasks tasks --retries 0").failures() == {}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("server.py {port}", "server.py 80", "Write {port} in its `url`"),
        ('command = "python3 {arm}/server.py {port}", ', "", "no `command` starts it"),
        ("http://", "", "must start with http://"),
        ('"house"', '".."', "is no folder in this repository"),
        ("{arm}/server.py", "{arm}/gone.py", "can't open file"),
        ("{arm}/server.py", "{arm}/gone.py", "/gone.py 8000\n"),
    ],
)
def test_a_server_or_a_home_that_cannot_work_is_refused(repo, old, new, complaint):
    repo.write(FILES | {"armrunner.toml": ARM.replace(old, new)})

    assert complaint in repo.refusal("check --agent basic")


@pytest.mark.agents
def test_two_installations_of_an_agent_are_compared_in_one_run(repo):
    repo.use("pi")
    repo.write({"arms/old.toml": f'source = "none"\nprogram = "{AGENTS}/pi-legacy/node_modules/.bin/pi"'})

    run = repo.run("--arms default,old --agent pi --model scripted --tasks single-line")
    repo.run("export --out bundle")

    assert run.failures() == {}
    for summary in (run.summary, json.loads(repo.run("report bundle --format json").out)):
        assert [arm["agent_version"] for arm in summary["arms"]] == ["1.10.0", "0.73.1"]
        assert summary["identical_arms"] == []


def test_an_arm_thinks_at_a_level_of_its_own(repo, provider):
    repo.write({"arms/deep.toml": 'source = "none"\nthinking = "high"'})
    repo.write({"arms/lost.toml": 'source = "none"\nagent = "pi"\nprogram = "bin/pi"'})
    command = "--agent basic --model mock/m1 --tasks single-line --thinking low"

    with Relay() as relay:
        repo.write({"armrunner.toml": provider.config.replace("http:", f"{relay.url}/http:")})
        run = repo.run(f"{command} --arms default,deep", env={"MOCK_KEY": KEY})

    assert sorted(body["reasoning_effort"] for body in relay.bodies) == ["high", "low"]
    assert "thinking low (high for `deep`)" in run.out
    assert "bin/pi, is missing or not executable" in repo.refusal(f"{command} --arms lost")


@pytest.mark.agents
def test_an_arm_that_has_taken_another_program_is_not_reused(repo):
    repo.use("pi")
    repo.write({"arms/one.toml": 'source = "none"'})
    repo.run("--arms one --agent pi --model scripted --tasks single-line")
    repo.write({"arms/one.toml": f'source = "none"\nprogram = "{AGENTS}/pi-legacy/node_modules/.bin/pi"'})

    planned = repo.run("--arms one --agent pi --model scripted --tasks single-line --reuse latest --dry-run")

    assert "'one' is run anew, as its agent's version differs" in planned.err
