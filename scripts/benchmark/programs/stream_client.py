"""stream_client.py FOLDER: make the calls of FOLDER/plan.json at $OPENAI_BASE_URL, and write FOLDER/figures.json.

FOLDER/pid names the process that serves them, whose CPU time and memory are read around each phase.
"""

import itertools
import json
import os
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_numbers = itertools.count()


def _calls(request: dict[str, Any], phase: dict[str, Any]) -> list[tuple[float, float]]:
    """One connection's calls: for each, the seconds to the first byte of its body, and to the last."""
    url = urlsplit(os.environ["OPENAI_BASE_URL"])
    headers = {"Authorization": f"Bearer {os.environ['OPENAI_API_KEY']}", "Content-Type": "application/json"}
    connection, seconds = HTTPConnection(url.netloc, timeout=300), []
    for _ in range(phase["calls"]):
        wanted = json.dumps({"call": next(_numbers), "events": phase["events"], "gap": phase["gap"]})
        body = json.dumps(request | {"messages": [*request["messages"], {"role": "user", "content": wanted}]}).encode()
        start = time.perf_counter()
        connection.request("POST", f"{url.path}/chat/completions", body, headers)
        response = connection.getresponse()
        reply = response.read(1)
        first_byte = time.perf_counter() - start
        reply += response.read()
        seconds.append((first_byte, time.perf_counter() - start))
        if reply.count(b'"content":') < phase["events"] or not reply.rstrip().endswith(b"[DONE]"):
            sys.exit(f"A reply was not whole: {response.status} {reply[-1000:]!r}")
    connection.close()
    return seconds


def _usage(pid: int) -> tuple[float, float]:
    """A process's CPU seconds so far, and its resident MiB."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks, pages = int(fields[11]) + int(fields[12]), int(fields[21])
    return ticks / os.sysconf("SC_CLK_TCK"), pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def _measure(request: dict[str, Any], phase: dict[str, Any], pid: int) -> dict[str, float]:
    cpu_before, _ = _usage(pid)
    with ThreadPoolExecutor(phase["streams"]) as pool:
        streams = [pool.submit(_calls, request, phase) for _ in range(phase["streams"])]
    first_bytes, wholes = zip(*(call for stream in streams for call in stream.result()), strict=True)
    cpu, memory = _usage(pid)
    return {
        "first_byte": statistics.median(first_bytes),
        "slowest": max(wholes),
        "cpu": (cpu - cpu_before) / len(wholes),
        "memory": memory,
    }


def main(folder: Path) -> None:
    plan, pid = json.loads((folder / "plan.json").read_text()), int((folder / "pid").read_text())
    figures = [_measure(plan["request"], phase, pid) for phase in plan["phases"]]
    (folder / "figures.json").write_text(json.dumps(figures))
    Path("done").touch()  # as a trial, it has passed


if __name__ == "__main__":
    main(Path(sys.argv[1]))
