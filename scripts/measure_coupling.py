"""Measure coupling through the real command, against a stand-in model that answers at random.

    python -m scripts.measure_coupling [--blocks N]

The same comparison is run uncoupled, coupled, and with the coupled run as its recording. Each arm's pass rate, tokens
and seconds should agree between them, and the tokens paid should agree with the simulation's model.
"""

import argparse
import json
import random
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import fmean, stdev

import tomli_w

from armrunner import start_run
from armrunner.analysis.results import RunResults
from armrunner.store.folder import RunFolder
from scripts.simulation.paid_tokens import BEFORE_FORK, TRIAL_TOKENS, Mode, paid_tokens

REACH, RATE_LIMITED, TOO_SLOW = 0.1, 0.03, 0.04
PASS_RATES = {"nothing wrong": 0.55, "old message": 0.55, "new message": 0.85}
TIMEOUT = 3
FLAGS: dict[Mode, list[str]] = {"uncoupled": ["--no-couple"], "coupled": [], "recording": ["--recording", "coupled"]}
_AGENT = """\
import http.client, json, os, sys, time

def ask(*texts):
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    while True:
        connection = http.client.HTTPConnection(os.environ["OPENAI_BASE_URL"].split("/")[2])
        connection.request("POST", "/v1/chat/completions", json.dumps({"model": "m1", "messages": messages}))
        if (response := connection.getresponse()).status == 200:
            return json.loads(response.read())["choices"][0]["message"]["content"]
        time.sleep(0.05)

prompt = sys.stdin.read()
first = ask(prompt)
open("answer", "w").write(ask(prompt, first, os.environ["MESSAGE"] if first == "mistake" else "nothing wrong"))
"""


class _Model(BaseHTTPRequestHandler):
    chance = random.Random(0)

    def do_POST(self) -> None:
        messages, chance = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"], self.chance
        if chance.random() < RATE_LIMITED:
            self.send_error(429)
            return
        if len(messages) == 1:
            said, share, slow = "mistake" if chance.random() < REACH else "fine", BEFORE_FORK, False
        else:
            said = "right" if chance.random() < PASS_RATES[messages[-1]["content"]] else "wrong"
            share, slow = 1 - BEFORE_FORK, chance.random() < TOO_SLOW
        self.send_response(200)
        self.end_headers()
        for step in range(TIMEOUT * 4 + 2 if slow else 1):  # a slow model is still heard from, so the timeout is scored
            time.sleep(0.25 if slow else chance.uniform(0, 0.2))
            self.wfile.write(b'[], "choices": ' if step else b'{"choices": ')
        usage = {"prompt_tokens": round(TRIAL_TOKENS * share * chance.uniform(0.5, 1.5)), "completion_tokens": 0}
        rest = {"model": "m1", "usage": usage}
        self.wfile.write(f"{json.dumps([{'message': {'content': said}}])}, {json.dumps(rest)[1:]}".encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def write_project(folder: Path, port: int, blocks: int) -> None:
    (folder / "arms").mkdir()
    (folder / "agent.py").write_text(_AGENT)
    for name in ("old", "new"):
        (folder / f"arms/{name}.toml").write_text(
            tomli_w.dumps({"source": "none", "env": {"MESSAGE": f"{name} message"}})
        )
    for number in range(blocks):
        (task := folder / f"tasks/t-{number}").joinpath("expected").mkdir(parents=True)
        (task / "prompt.md").write_text(f"Task {number}")
        (task / "expected/answer").write_text("right")
    config = {
        "arms": ["old", "new"],
        "tasks": "tasks",
        "agent": "small",
        "model": "random/m1",
        "timeout": TIMEOUT,
        "concurrency": 3,
        "providers": {"random": {"base_url": f"http://127.0.0.1:{port}/v1"}},
        "agents": {"small": {"command": [sys.executable, "-IS", str(folder / "agent.py")]}},
    }
    (folder / "armrunner.toml").write_text(tomli_w.dumps(config))


def with_error(values: list[float], digits: int) -> str:
    return f"{fmean(values):,.{digits}f} ± {stdev(values) / len(values) ** 0.5:,.{digits}f}"


def report(mode: Mode, path: Path, blocks: int) -> None:
    results = RunResults.read(RunFolder(path))
    for arm in results.arms:
        scored = [each for each in results.latest.values() if each.arm == arm and each.is_scored]
        cells = [
            with_error([100.0 * each.passed for each in scored], 1),
            with_error([each.tokens.total / 1000 for each in scored if each.tokens.total], 1),
            with_error([each.seconds for each in scored], 2),
            f"{sum(each.failure == 'timeout' for each in scored)} of {len(scored)}",
        ]
        print(f"| {mode} | `{arm}` | {' | '.join(cells)} |")
    forked = json.loads((path / "summary.json").read_text())["comparisons"][0]["forked"]
    paid = sum((line.tokens.total or 0) - line.shared_tokens for line in results.lines)
    expected = paid_tokens(mode, blocks, forked or 0)
    print(f"{mode}: {forked} blocks forked; {paid / 1e6:.2f} million tokens paid, {expected / 1e6:.2f} by the model")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocks", type=int, default=300)
    blocks = parser.parse_args().blocks
    with tempfile.TemporaryDirectory() as folder, ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        write_project(Path(folder), server.server_port, blocks)

        def run(mode: Mode) -> Path:
            return start_run(flags=[*FLAGS[mode], "--out", mode], cwd=folder).path

        with ThreadPoolExecutor() as pool:  # side by side, so that their seconds meet the same load
            uncoupled, coupled = pool.submit(run, "uncoupled"), pool.submit(run, "coupled")
        paths = (uncoupled.result(), coupled.result(), run("recording"))
        print("| Run | Arm | Passed, % | Thousand tokens | Seconds | Timeouts |\n|---|---|---|---|---|---|")
        for mode, path in zip(FLAGS, paths, strict=True):
            report(mode, path, blocks)
        server.shutdown()


if __name__ == "__main__":
    main()
