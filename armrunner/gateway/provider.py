"""The connection to a provider, through the user's proxy and with their certificates."""

import ssl
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Self
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import httpcore2
import httpx2

from armrunner.gateway.sockets import Sockets
from armrunner.gateway.transfer import Outgoing, Transfer
from armrunner.gateway.wires import chat_completions
from armrunner.providers.proxies import proxies_in

_OF_ONE_CONNECTION = {b"connection", b"keep-alive", b"transfer-encoding", b"te", b"trailer", b"proxy-connection"}
_SET_ANEW = {b"host", b"content-length", b"accept-encoding", b"expect"}
_CA_VARIABLES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE")
_CLIENT_VARIABLES = tuple(f"CLAUDE_CODE_CLIENT_{part}" for part in ("CERT", "KEY", "KEY_PASSPHRASE"))
_TIMEOUTS = httpx2.Timeout(None, connect=30).as_dict()
"""A model may think for as long as it likes. The round's own timeout bounds that."""
_KEEP_ALIVE_SECONDS = 5
_FAILURES = (httpcore2.NetworkError, httpcore2.ProtocolError, httpcore2.ProxyError, OSError)


class Provider:
    def __init__(self, address: str, env: Mapping[str, str]) -> None:
        """`env` holds the variables with which the agent would have connected."""
        self.address = address
        self._origin = origin = httpx2.URL(address)
        proxies = proxies_in(env)
        proxy = (
            None if proxy_bypass_environment(origin.host, proxies) else proxies.get(origin.scheme, proxies.get("all"))
        )
        needs_tls = origin.scheme == "https" or bool(proxy and proxy.startswith("https:"))
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=_tls(*map(env.get, (*_CLIENT_VARIABLES, *_CA_VARIABLES))) if needs_tls else _no_tls(),
            proxy=_proxy_at(proxy) if proxy else None,
            max_connections=None,
            keepalive_expiry=_KEEP_ALIVE_SECONDS,
            network_backend=Sockets(),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._pool.aclose()

    async def forward(self, outgoing: Outgoing, transfer: Transfer) -> None:
        """Send a request as it is, and stream the response into the transfer."""
        try:
            response = await self._pool.handle_async_request(self._request(outgoing))
        except _FAILURES as error:
            transfer.may_be_billed = isinstance(error, httpcore2.ReadError | httpcore2.RemoteProtocolError)
            message = f"No reply from {self._origin.netloc.decode()}: {_describe(error)}"
            await transfer.refuse(502, chat_completions.refusal(502, message))
            return
        try:
            received = ((name.lower(), value) for name, value in response.headers)
            await transfer.begin(response.status, [each for each in received if each[0] not in _OF_ONE_CONNECTION])
            async for chunk in response.aiter_stream():
                await transfer.write(chunk)
        except _FAILURES as error:
            transfer.broken = _describe(error)
        finally:
            await response.aclose()

    def _request(self, outgoing: Outgoing) -> httpcore2.Request:
        origin = self._origin
        url = httpcore2.URL(scheme=origin.raw_scheme, host=origin.raw_host, port=origin.port, target=outgoing.target)
        headers = [
            (b"host", origin.netloc),
            *(each for each in outgoing.headers if each[0] not in _OF_ONE_CONNECTION | _SET_ANEW),
            (b"accept-encoding", b"identity"),  # of a compressed stream, a cut leaves nothing
        ]
        if outgoing.body or outgoing.method == "POST":
            headers.append((b"content-length", b"%d" % len(outgoing.body)))
        extensions = {"timeout": _TIMEOUTS}
        return httpcore2.Request(outgoing.method, url, headers=headers, content=outgoing.body, extensions=extensions)


def _proxy_at(address: str) -> httpcore2.Proxy:
    parsed = httpx2.Proxy(address)  # which takes the user and password out of the address
    return httpcore2.Proxy(str(parsed.url), auth=parsed.raw_auth)


@cache
def _tls(certificate: str | None, key: str | None, passphrase: str | None, *bundles: str | None) -> ssl.SSLContext:
    context = httpx2.create_ssl_context()
    for bundle in filter(None, bundles):
        with suppress(OSError):  # Node goes on without a bundle that it cannot read
            context.load_verify_locations(bundle)
    if certificate:
        context.load_cert_chain(certificate, key, passphrase or "")
    return context


@cache
def _no_tls() -> ssl.SSLContext:
    """A context that is never used, which spares loading the system's certificates."""
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _describe(error: Exception) -> str:
    return str(error) or type(error).__name__
