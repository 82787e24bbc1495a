"""The connection to a provider that refuses it, resets it, or closes it between calls."""

import socket
import struct
import threading

import anyio
import pytest

from armrunner.gateway.provider import Provider
from armrunner.gateway.transfer import Outgoing, Transfer

CALL = Outgoing("POST", b"/v1/chat/completions?a=%20", [], b"{}")
WHOLE = b"HTTP/1.1 200 OK\r\ncontent-length: 4\r\n\r\nsaid"


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener


def address_of(server):
    return f"127.0.0.1:{server.getsockname()[1]}"


def answering(server, *replies, reset=False):
    """Each reply has a connection of its own, which is closed after it. Returns the list of the requests."""
    requests = []

    def serve():
        for reply in replies:
            with server.accept()[0] as connection:
                request = b""
                while not request.endswith(CALL.body):
                    request += connection.recv(4096)
                requests.append(request)
                connection.sendall(reply)
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", reset, 0))

    threading.Thread(target=serve, daemon=True).start()
    return requests


def forwarded(url, calls=1, env=None):
    transfers = [Transfer(None) for _ in range(calls)]

    async def call():
        async with Provider(url, env or {}) as provider:
            for transfer in transfers:
                await provider.forward(CALL, transfer)
                await anyio.sleep(0.5 if calls > 1 else 0)

    anyio.run(call)
    return transfers


def test_a_refused_connection_is_a_502_that_cannot_have_been_billed(server):
    address = address_of(server)
    server.close()

    (transfer,) = forwarded(f"http://{address}")

    assert (transfer.status, transfer.may_be_billed) == (502, False)
    assert f"No reply from {address}".encode() in transfer.body


def test_what_came_before_a_reset_is_kept(server):
    answering(server, WHOLE[:-1], reset=True)

    (transfer,) = forwarded(f"http://{address_of(server)}")

    assert (transfer.status, transfer.body, bool(transfer.broken)) == (200, b"sai", True)


def test_a_connection_that_the_provider_has_closed_is_not_used_again(server):
    answering(server, WHOLE, WHOLE)

    assert [each.body for each in forwarded(f"http://{address_of(server)}", calls=2)] == [b"said"] * 2


def test_a_proxy_gets_its_password_and_the_target_as_it_was_written(server):
    requests = answering(server, WHOLE)

    forwarded("http://provider.invalid", env={"http_proxy": f"http://me:secret@{address_of(server)}"})

    assert requests[0].startswith(b"POST http://provider.invalid/v1/chat/completions?a=%20 HTTP/1.1")
    assert b"Basic bWU6c2VjcmV0" in requests[0]
