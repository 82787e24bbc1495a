"""Starts an arm's HTTP MCP servers, waits until they listen, and then becomes the agent.

It runs within the agent's sandbox, whose network may be its own. It needs only the standard library.
Its arguments are a JSON file of servers, and the agent's command.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

_SECONDS_TO_LISTEN = 60
_POLL_SECONDS = 0.02


def start(server: dict[str, Any]) -> "subprocess.Popen[bytes] | None":
    try:
        env = os.environ | server["env"]
        return subprocess.Popen(server["command"], env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr)
    except OSError as error:
        print(f"{server['command'][0]}: {error.strerror}", file=sys.stderr)
        return None


def wait_for(server: dict[str, Any], process: "subprocess.Popen[bytes] | None") -> None:
    """One that never listens is left to the agent, which reports it as it does any dead server."""
    deadline = time.monotonic() + _SECONDS_TO_LISTEN
    while process and process.poll() is None and time.monotonic() < deadline:
        try:
            return socket.create_connection((server["host"], server["port"]), _SECONDS_TO_LISTEN).close()
        except OSError:
            time.sleep(_POLL_SECONDS)
    return None


if __name__ == "__main__":
    servers = json.loads(Path(sys.argv[1]).read_bytes())
    for each, started in [(each, start(each)) for each in servers]:
        wait_for(each, started)
    for name in ("NO_PROXY", "no_proxy"):  # a user's proxy cannot reach them
        os.environ[name] = ",".join(filter(None, [os.environ.get(name), *(each["host"] for each in servers)]))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the agent would inherit that
        signal.signal(number, signal.SIG_DFL)
    os.execvp(sys.argv[2], sys.argv[2:])
