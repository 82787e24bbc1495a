"""A real Ray cluster on loopback. Its nodes have their own processes and homes, and cannot see the tests' folders."""

import os
import secrets
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from tests.support.provider import KEY
from tests.support.repo import AGENTS, wait_until

WORKERS_TOKEN = "token-of-the-workers"
RAY_LOGIN = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
_HEAD = "127.0.0.2"
_RAY = [sys.executable, "-m", "ray.scripts.scripts", "start", "--block", "--disable-usage-stats"]
_STARTS = 3
_STARTED = "Ray runtime started"
_SMALL = ["--object-store-memory=80000000", "--min-worker-port=0", "--max-worker-port=0"]
_RAY_SETTINGS = {
    **RAY_LOGIN,
    "RAY_USAGE_STATS_ENABLED": "0",
    "GRPC_ENABLE_FORK_SUPPORT": "0",  # or the server that the head forks for a ray:// client may crash in gRPC
    # Miss a node after seconds, and not after most of a minute.
    "RAY_health_check_period_ms": "1000",
}


class Node:
    def __init__(self, folder, options, hidden):
        self.home, self.bin, log = folder / "home", folder / "bin", folder / "log"
        self.home.mkdir(parents=True, exist_ok=True)
        self.bin.mkdir(exist_ok=True)
        path = [self.bin, AGENTS / "pi/node_modules/.bin", AGENTS / "conda/bin", "/usr/bin", "/bin"]
        env = {"HOME": str(self.home), "PATH": os.pathsep.join(map(str, path)), "LANG": "C.UTF-8", **_RAY_SETTINGS}
        env |= {"NODE": folder.name, "MOCK_KEY": KEY, "SERVICE_TOKEN": WORKERS_TOKEN, "PYTHONUNBUFFERED": "1"}
        script = f"mount -t tmpfs none {shlex.quote(str(hidden))} && exec {shlex.join([*_RAY, *_SMALL, *options])}"
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                ["unshare", "--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-c", script],
                cwd=self.home,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self._log = log

    @property
    def log(self):
        return self._log.read_text()

    def comes_up(self):
        with suppress(AssertionError):  # its log says more
            wait_until(lambda: self._process.poll() is not None or _STARTED in self.log, 120)
        return self._process.poll() is None and _STARTED in self.log

    def remove(self):
        """As by a power cut: everything on the node ends at once."""
        self._process.kill()
        self._process.wait()


class Cluster:
    """A head that runs no trials, and the worker `first` with two CPUs."""

    def __init__(self, folder, hidden):
        interfaces = [name for _, name in socket.if_nameindex()]
        assert interfaces == ["lo"], "Ray probes outside addresses. Run these tests under scripts/loopback_only.py."
        self._folder, self._hidden = folder, hidden
        self._stack, self._hosts = ExitStack(), count(3)
        self.address, self.client_address = f"{_HEAD}:{free_port()}", f"ray://{_HEAD}:{free_port()}"

    def start(self):
        port, client_port = (address.rpartition(":")[2] for address in (self.address, self.client_address))
        options = ["--head", f"--port={port}", f"--ray-client-server-port={client_port}", "--include-dashboard=false"]
        self._start("head", [*options, f"--node-ip-address={_HEAD}", "--num-cpus=0", f"--temp-dir={self._folder}"])
        self.first = self.add("first", cpus=2)

    def add(self, name, cpus):
        host = f"127.0.0.{next(self._hosts)}"
        return self._start(name, [f"--address={self.address}", f"--node-ip-address={host}", f"--num-cpus={cpus}"])

    def close(self):
        self._stack.close()

    def shared(self, name):
        """A folder through which a test and its agents signal to each other."""
        (folder := self._folder / "shared" / name).mkdir(parents=True)
        return folder

    def _start(self, name, options):
        """Ray gives a node's parts a fixed time to come up, which a busy machine can miss."""
        for _ in range(_STARTS):
            node = Node(Path(self._folder, name), options, self._hidden)
            self._stack.callback(node.remove)
            if node.comes_up():
                return node
            node.remove()
        raise AssertionError(node.log)


def free_port():
    """Below those that the system hands out, of which Ray takes dozens while it starts."""
    while True:
        with suppress(OSError), socket.create_server(("", 24000 + secrets.randbelow(8000))) as listener:
            return listener.getsockname()[1]
