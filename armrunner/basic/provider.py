"""Requests to a Chat Completions endpoint."""

import json
import ssl
import urllib.request
from collections.abc import Iterable
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from armrunner.basic.config import Config
from armrunner.basic.errors import ProviderError, describe
from armrunner.basic.events import Events
from armrunner.basic.rate_limits import RateLimitWaiter
from armrunner.basic.reply import Reply, parse_reply
from armrunner.basic.retry_after import wait_in_headers
from armrunner.basic.session import Message
from armrunner.basic.thinking import Thinking
from armrunner.basic.tool import Tool

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_LONGEST_MESSAGE = 1000
_BAD_REQUEST = ("400 ", "422 ")
_TEMPORARY_STATUSES = (408, 429, 500, 502, 503, 504, 529)


class Provider:
    def __init__(self, config: Config, api_key: str | None, events: Events) -> None:
        self._url = config.base_url.rstrip("/") + "/chat/completions"
        self._opener = _opener(self._url)
        self._api_key = (api_key or "").strip()
        self._model = config.model
        self._headers = config.headers
        self._waiter = RateLimitWaiter(events)
        self.thinking = Thinking(config.thinking)

    def complete(self, messages: list[Message], tools: Iterable[Tool]) -> Reply:
        request: dict[str, Any] = {"model": self._model, "messages": messages}
        if offered := [_declaration(tool) for tool in tools]:
            request["tools"] = offered
        waits = 0
        while True:
            try:
                return self._ask(request)
            except ProviderError as error:
                if not (str(error).startswith(_BAD_REQUEST) and self.thinking.adapt_to(str(error))):
                    self._waiter.wait_or_raise(error, waits)
                    waits += 1

    def _ask(self, request: dict[str, Any]) -> Reply:
        effort = {"reasoning_effort": self.thinking.effort} if self.thinking.effort else {}
        status, text, wait = self._post(json.dumps(request | effort).encode())
        try:
            body = json.loads(text)
        except ValueError:
            body = None
        if (error := _reported_error(body)) or status != 200:
            raise self._failure(status, error or text, wait)
        try:
            return parse_reply(body, len(request["messages"]))
        except (LookupError, TypeError, AttributeError):
            raise ProviderError(self._for_the_trace(f"The reply is not a chat completion: {text}")) from None

    def _post(self, data: bytes) -> tuple[int, str, float | None]:
        # Some gateways block urllib's own user agent.
        headers = {"Content-Type": "application/json", "User-Agent": "armrunner-basic", **self._headers}
        if self._api_key:
            headers["Authorization"] = f"Bearer {self._api_key}"
        try:
            with self._opener.open(urllib.request.Request(self._url, data, headers)) as response:
                body = response.read().decode(errors="replace")
                return response.status, body, wait_in_headers(lambda name: response.headers.get(name, ""))
        except (OSError, HTTPException, ValueError) as error:
            raise ProviderError(self._for_the_trace(f"No reply from {self._url}: {describe(error)}")) from None

    def _failure(self, status: int, error: object, wait: float | None) -> ProviderError:
        details = error if isinstance(error, dict) else {}
        if status == 200 and isinstance(details.get("code"), int):
            status = details["code"]
        message = f"{status} {details.get('message') or error}"
        if isinstance(metadata := details.get("metadata"), dict) and metadata.get("raw"):
            message += f": {metadata['raw']}"  # OpenRouter keeps the cause here
        if isinstance(code := details.get("code"), str) and code not in message:
            message += f" ({code})"  # it may be all that names the cause
        return ProviderError(self._for_the_trace(message), wait if status in _TEMPORARY_STATUSES else None)

    def _for_the_trace(self, message: str) -> str:
        if len(self._api_key) >= 12:  # a shorter one is a placeholder, and may be an ordinary word
            message = message.replace(self._api_key, "[key]")
        return " ".join(message.split())[:_LONGEST_MESSAGE]


def _opener(url: str) -> urllib.request.OpenerDirector:
    """Return an opener that, unlike urllib's default, follows no redirect and loads certificates only once."""
    parts = urlsplit(url)
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.UnknownHandler())
    opener.add_handler(urllib.request.HTTPHandler())
    if parts.scheme == "https":
        opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
    if parts.hostname not in _LOOPBACK:
        opener.add_handler(urllib.request.ProxyHandler())
    return opener


def _declaration(tool: Tool) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return {"type": "function", "function": function}


def _reported_error(body: object) -> object:
    match body:
        case {"error": error} if error:
            return error
        case {"choices": [{"error": error}, *_]} if error:
            return error
        case {"choices": [{"finish_reason": "error"}, *_]}:
            return "The completion ended in an error."
        case {"object": "error"}:
            return body
    return None
