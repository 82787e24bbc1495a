"""A stand-in for the vendors: an HTTPS proxy on loopback that answers for their real addresses and forwards nothing.

An agent behind it is not redirected, so it refreshes logins and behaves as it does with its vendor. A refresh token
works once, and using it ends the access token that came with it. Google's can be used again, as at Google.
"""

import base64
import json
import re
import secrets
import ssl
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import trustme
from msgspec.structs import replace

from armrunner.gateway.messages import Answer
from armrunner.gateway.transfer import decompressed
from armrunner.gateway.wires import anthropic_messages, chat_completions, gemini, responses
from tests.support.provider import USAGE
from tests.support.random_model import has_shell, shell_call
from tests.support.vendor_pages import ACCOUNT, PAGES

EDIT = "echo new > a.txt"
TOKEN_ADDRESSES = {
    "platform.claude.com/v1/oauth/token": "anthropic",
    "auth.openai.com/oauth/token": "openai",
    "oauth2.googleapis.com/token": "google",
}
_WIRES = {
    r"/v1/messages$|:(streamR|r)awPredict$|/invoke$": anthropic_messages,
    r"/responses$": responses,
    r"/chat/completions$": chat_completions,
    r":(streamG|g)enerateContent$": gemini,
}


@dataclass
class Tokens:
    access: str
    refresh: str
    expires: float


@dataclass
class Exchange:
    host: str
    path: str
    headers: dict
    status: int = 0
    model_request: object = None
    data: bytes = b""

    @property
    def credential(self):
        given = (self.headers.get(name) for name in ("x-api-key", "x-goog-api-key", "authorization"))
        value = next(filter(None, given), "")
        return signed[1] if (signed := re.search(r"Credential=(\w+)", value)) else value.split(" ")[-1]


class Vendor(ThreadingHTTPServer):
    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.authority = trustme.CA()
        self.certificate = folder / "vendor-ca.pem"
        self.authority.cert_pem.write_to_path(self.certificate)
        self.exchanges = []
        self.refreshes = []
        """Whether each was granted."""
        self.command = EDIT
        """The model has the agent's shell run it, and then says that it is done."""
        self.model = None
        """A function that replies to a request in that model's place."""
        self.spoil = lambda request, content: content
        """Changes a model's response. If that leaves a part of it, the connection is cut there."""
        self.lifetime = 8 * 3600
        self.after_refresh = self.before_answer = lambda: None
        """Called while the client waits."""
        self.wants_client_certificate = False
        self.is_down = False
        self._lasting = {}
        self._keys = {}
        self._grants = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    @property
    def env(self):
        trusted = dict.fromkeys(("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE"), str(self.certificate))
        return {"HTTPS_PROXY": f"http://127.0.0.1:{self.server_port}"} | trusted

    @property
    def model_calls(self):
        return [exchange for exchange in self.exchanges if exchange.model_request]

    @property
    def tool_output(self):
        return "\n".join(text for call in self.model_calls for text in call.model_request.results.values())

    def key(self, prefix="sk-"):
        key = f"{prefix}dummy{secrets.token_hex(12)}"
        self._keys[key] = float("inf")
        return key

    def log_in(self, vendor, seconds_left):
        expires = time.time() + seconds_left
        access = {"anthropic": "sk-ant-oat01-", "google": "ya29."}.get(vendor, "") + f"dummy{secrets.token_hex(12)}"
        tokens = Tokens(jwt(expires) if vendor == "openai" else access, f"rt-dummy{secrets.token_hex(12)}", expires)
        self._keys[tokens.access], self._grants[tokens.refresh] = expires, tokens
        return tokens

    def lasting_refresh_token(self):
        """Of the kind that gcloud keeps, which can be used again."""
        token = f"lasting-dummy{secrets.token_hex(12)}"
        self._lasting[token] = self.key("ya29.")
        return token

    def holds_the_latest_tokens(self, login):
        return any(tokens.access in login and tokens.refresh in login for tokens in list(self._grants.values()))

    def revoke_all(self):
        self._keys.clear()
        self._grants.clear()

    def handle_error(self, request, client_address):
        """Agents hang up whenever they like."""

    def answer(self, exchange, data):
        if self.is_down:
            return 503, {}
        address = exchange.host + exchange.path
        if address in TOKEN_ADDRESSES:
            form = json.loads(data) if data.startswith(b"{") else dict(parse_qsl(data.decode()))
            return self._refresh(TOKEN_ADDRESSES[address], form.get("refresh_token"))
        if "upgrade" in exchange.headers:
            return 426, {}
        wire = next((wire for path, wire in _WIRES.items() if re.search(path, exchange.path)), None)
        if wire:
            self.before_answer()
        if self._keys.get(exchange.credential, 0) < time.time():
            return 401, (wire or chat_completions).refusal(401, "The stand-in does not accept this credential.")
        if wire:
            return 200, self._complete(wire, exchange, json.loads(data))
        return (200, PAGES[address]) if address in PAGES else (404, {})

    def _refresh(self, vendor, token):
        if token in self._lasting:
            return 200, {"access_token": self._lasting[token], "expires_in": 3600, "token_type": "Bearer"}
        spent = self._grants.pop(token, None)
        self.refreshes.append(spent is not None)
        if not spent:
            return 400, {"error": "invalid_grant", "error_description": "This refresh token is unknown or spent."}
        del self._keys[spent.access]
        fresh = self.log_in(vendor, self.lifetime)
        if vendor == "google":
            self._grants[token], fresh.refresh = self._grants.pop(fresh.refresh), token
        self.after_refresh()
        grant = {"access_token": fresh.access, "refresh_token": fresh.refresh, "expires_in": self.lifetime}
        extras = {"anthropic": {"scope": "user:inference user:profile"}, "openai": {"id_token": jwt(fresh.expires)}}
        return 200, grant | {"token_type": "Bearer"} | extras.get(vendor, {})

    def _complete(self, wire, exchange, body):
        wrapped = exchange.path.startswith("/v1internal")  # Google's form for a login
        path = re.sub(r".*/publishers/google", "/v1", exchange.path)  # Vertex AI's
        request = wire.parse(path, body["request"] if wrapped else body, 0)
        model = (
            request.model
            or body.get("model")
            or re.search(r"models?/(?:\w+\.anthropic\.)?(.+?)(-v1|[:@/])", exchange.path)[1]
        )
        exchange.model_request = request = replace(request, model=model)
        reply = "done"
        if self.model:
            reply = self.model(request)
        elif has_shell(request) and not request.results:
            reply = shell_call(request, self.command)
        answer = Answer(reply, model, USAGE, request.tools)
        if wrapped:
            return f"data: {json.dumps({'response': wire.whole(answer)})}\n\n"
        return wire.streamed(answer) if request.stream else wire.whole(answer)


def jwt(expires):
    """Unsigned, with what the CLIs read from OpenAI's."""
    account = {"chatgpt_account_id": ACCOUNT, "chatgpt_user_id": "user-dummy", "chatgpt_plan_type": "plus"}
    claims = {"exp": int(expires), "jti": secrets.token_hex(8), "https://api.openai.com/auth": account}
    parts = (json.dumps(part).encode() for part in ({"alg": "none"}, claims, "unsigned"))
    return ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_CONNECT(self):
        self.send_response(200)
        self.end_headers()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.server.authority.issue_cert(self.path.rpartition(":")[0]).configure_cert(context)
        if self.server.wants_client_certificate:
            self.server.authority.configure_trust(context)
            context.verify_mode = ssl.CERT_REQUIRED
        self.close_connection = True
        with suppress(OSError), context.wrap_socket(self.connection, server_side=True) as tunnel:
            _Handler(tunnel, self.client_address, self.server)

    def do_POST(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        exchange = Exchange(headers["host"].removesuffix(":443"), urlsplit(self.path).path, headers)
        self.server.exchanges.append(exchange)
        data = self._body()
        encoding = headers.get("content-encoding", "").encode()
        exchange.data = decompressed([(b"content-encoding", encoding)], data)
        exchange.status, reply = self.server.answer(exchange, exchange.data)
        content = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        sent = self.server.spoil(exchange.model_request, content) if exchange.model_request else content
        self.close_connection |= len(sent) < len(content)
        self.send_response(exchange.status)
        self.send_header("Content-Type", "text/event-stream" if isinstance(reply, str) else "application/json")
        self.send_header("Content-Length", str(len(sent and content)))
        self.end_headers()
        self.wfile.write(sent)

    def do_GET(self):
        self.do_POST()

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
            chunks.append(chunk)
        return b"".join(chunks)

    def log_message(self, *arguments):
        pass
