"""Joining a Ray cluster, or saying why that cannot be done."""

import logging
import os
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from types import ModuleType

from armrunner.errors import UsageError

_ADDRESS = re.compile(r"(?:ray://)?\[?(?P<host>[^/\[\]]+)\]?:(?P<port>\d{1,5})")
_HIGHEST_PORT = 65535
_SECONDS_TO_ANSWER = 10
_SETTINGS_FRAME = b"\0\0\0\4\0\0\0\0\0"
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + _SETTINGS_FRAME
_OR_HERE = "or give --ray off to run on this machine."


@contextmanager
def connected(address: str) -> Iterator[None]:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "3")  # its 20 tries to connect take minutes
    try:
        import ray
    except ImportError as error:
        raise UsageError(f"--ray needs Ray. Install it with `pip install 'armrunner[ray]'`, {_OR_HERE}") from error
    if address != "auto":
        _check_reachable(address)
    with redirect_stdout(sys.stderr):  # Ray prints its news there, up to its last moment
        _join(ray, address)
        try:
            yield
        finally:
            ray.shutdown()


def _join(ray: ModuleType, address: str) -> None:
    try:
        # Ray puts our working folder on the workers' import path, where the user's files could shadow any module.
        with chdir("/"):
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except Exception as error:  # Ray raises a dozen kinds, and bare Exceptions too
        raise UsageError(
            f"Cannot join the Ray cluster at {address}: {last_line(error)}.\n"
            "Use the cluster's token and its versions of Ray and Python, and ray://HOST:10001 from a machine that is "
            f"none of its nodes; {_OR_HERE}"
        ) from error


def last_line(error: BaseException) -> str:
    """The last line of an error's message, as Ray's errors quote whole tracebacks."""
    return (str(error).strip() or type(error).__name__).splitlines()[-1].strip().rstrip(".")


def _check_reachable(address: str) -> None:
    """Raise UsageError unless a cluster answers at the address.

    Ray itself would keep trying for minutes, and takes some words as an order to start a cluster of its own.
    """
    match = _ADDRESS.fullmatch(address)
    if not match or int(match["port"]) > _HIGHEST_PORT:
        raise UsageError(f"--ray {address}: that is no address. Write HOST:PORT, ray://HOST:PORT, auto or off.")
    try:
        with socket.create_connection((match["host"], int(match["port"])), _SECONDS_TO_ANSWER) as connection:
            cause = None if os.environ.get("RAY_USE_TLS") or _speaks_grpc(connection) else "something else does"
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
    if cause:
        raise UsageError(f"No Ray cluster answers at {address}: {cause}. Start it or correct the address, {_OR_HERE}")


def _speaks_grpc(connection: socket.socket) -> bool:
    """Whether the peer speaks gRPC. Ray's dashboard does not, and its port is easily taken for the cluster's."""
    connection.sendall(_HTTP2_GREETING)
    with connection.makefile("rb") as reply:
        return reply.read(4)[3:] == _SETTINGS_FRAME[3:4]
