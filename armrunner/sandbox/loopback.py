"""Ports on 127.0.0.1 through which a sandboxed command reaches a server of ours."""

import socket
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import anyio

_NAMESPACE_PORT = 47811
"""Any port is free in a new network namespace."""

# Python ignores these two signals, and the agent would inherit that.
_SHIM = f"""
import _signal, _socket, os, sys
listener = _socket.socket()
listener.bind(("127.0.0.1", {_NAMESPACE_PORT}))
listener.listen()
channel = _socket.socket(fileno=int(sys.argv[1]))
channel.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.fileno().to_bytes(4, sys.byteorder))])
channel.close()
for number in _signal.SIGPIPE, _signal.SIGXFSZ:
    _signal.signal(number, _signal.SIG_DFL)
os.execvp(sys.argv[2], sys.argv[2:])
"""


class Port(NamedTuple):
    number: int
    """The port that the command connects to."""
    listener: Callable[[], Awaitable[socket.socket]]
    """Returns the listening socket to serve on, which may exist only once the command has started."""
    launcher: Sequence[str] = ()
    """Arguments that must precede the command inside the sandbox."""
    descriptors: Sequence[int] = ()
    """File descriptors that the launcher must inherit."""


@contextmanager
def port_on_host() -> Iterator[Port]:
    """Open a free port, for a command that shares this machine's network."""
    with socket.create_server(("127.0.0.1", 0)) as server:

        async def listener() -> socket.socket:
            return server

        yield Port(server.getsockname()[1], listener)


@contextmanager
def port_in_namespace() -> Iterator[Port]:
    """Open a port for a command with a network of its own: a launcher listens in there, and sends us the socket."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        launcher = [sys.executable, "-I", "-S", "-c", _SHIM, str(theirs.fileno())]
        yield Port(_NAMESPACE_PORT, partial(_receive_listener, ours), launcher, [theirs.fileno()])


async def _receive_listener(channel: socket.socket) -> socket.socket:
    await anyio.wait_readable(channel)
    _, (descriptor,), _, _ = socket.recv_fds(channel, 1, 1)
    listener = socket.socket(fileno=descriptor)
    listener.set_inheritable(False)
    return listener
