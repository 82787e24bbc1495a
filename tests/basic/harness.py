"""Runs the real agent process against a loopback server that plays back canned replies."""

import json
import os
import subprocess
import sys
import textwrap
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer


def call(name, arguments, call_id="c1"):
    encoded = arguments if isinstance(arguments, str) else json.dumps(arguments)
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": encoded}}


def completion(*calls, text=None, **fields):
    message = {"role": "assistant", "content": text, "tool_calls": list(calls)}
    return {"model": "m-2026", "choices": [{"message": message}], **fields}


DONE = completion(text="done")


class Endpoint(HTTPServer):
    """A reply is a body, a (status, body) or (status, body, headers), or a function that returns one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies, self.requests, self.headers, self.paths = [], [], [], []
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        reply = self.server.replies.pop(0)
        reply = reply() if callable(reply) else reply
        status, body, *headers = reply if isinstance(reply, tuple) else (200, reply)
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response_only(status)
        for name, value in dict(*headers).items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@dataclass
class Outcome:
    status: int
    events: list
    stderr: str
    requests: list

    def of(self, event_type):
        return [event for event in self.events if event["type"] == event_type]

    @property
    def results(self):
        return [(event["error"], event["output"]) for event in self.of("tool_result")]

    @property
    def offered(self):
        return {tool["function"]["name"]: tool["function"] for tool in self.requests[0].get("tools", [])}

    @property
    def failure(self):
        assert self.status == 1, self.stderr
        assert self.events[-1]["type"] == "error", self.stderr
        return self.events[-1]["kind"], self.events[-1]["message"]


class Agent:
    def __init__(self, folder, endpoint):
        self.folder, self.endpoint = folder, endpoint
        self.workspace, self.session = folder / "workspace", folder / "state" / "session"
        self.workspace.mkdir()

    def file(self, name, text):
        path = self.folder / "arm" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return str(path)

    def run(self, *replies, prompt="Do it.", env=None, **settings):
        self.endpoint.replies, self.endpoint.requests = list(replies), []
        config = {"base_url": f"{self.endpoint.url}/v1", "model": "m", "session": str(self.session)}
        (self.folder / "config.json").write_text(json.dumps(config | settings))
        process = subprocess.run(
            [sys.executable, "-P", "-m", "armrunner.basic", self.folder / "config.json"],
            cwd=self.workspace,
            env={"PATH": os.environ["PATH"], **(env or {})},
            input=prompt.encode(),
            capture_output=True,
            timeout=120,
        )
        events = [json.loads(line) for line in process.stdout.decode("ascii").splitlines()]
        return Outcome(process.returncode, events, process.stderr.decode(), self.endpoint.requests)

    def run_calls(self, *calls, **settings):
        """Makes (name, arguments) calls in one reply, and expects the agent to finish."""
        made = [call(name, arguments, f"c{index}") for index, (name, arguments) in enumerate(calls)]
        outcome = self.run(completion(*made), DONE, **settings)
        assert outcome.status == 0, (outcome.events, outcome.stderr)
        return outcome
