"""A Chat Completions server on loopback that streams its replies an event at a time. It prints its port.

A request's last message says how: `{"call": 7, "events": 500, "gap": 0.001}`.
"""

import json
import random
import string
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _events(model: str, call: int, count: int) -> Iterator[str]:
    """Random words, so that no reply is like another or compresses better than prose."""
    dice = random.Random(call)
    envelope = {"id": f"chatcmpl-{dice.getrandbits(96):x}", "object": "chat.completion.chunk", "created": 1800000000}
    envelope |= {"model": model, "system_fingerprint": "fp_benchmark"}

    def event(delta: dict[str, str], finish_reason: str | None = None) -> str:
        return json.dumps(envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    for _ in range(count):
        yield event({"content": " " + "".join(dice.choices(string.ascii_lowercase, k=4))})
    yield event({}, "stop")
    usage = {"prompt_tokens": 25_000, "completion_tokens": count, "total_tokens": 25_000 + count}
    yield json.dumps(envelope | {"choices": [], "usage": usage})
    yield "[DONE]"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        wanted = json.loads(request["messages"][-1]["content"])
        self.send_response_only(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        start = time.monotonic()
        for number, event in enumerate(_events(request["model"], wanted["call"], wanted["events"])):
            if (early := start + number * wanted["gap"] - time.monotonic()) > 0:
                time.sleep(early)
            data = f"data: {event}\n\n".encode()
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        self.wfile.write(b"0\r\n\r\n")


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


if __name__ == "__main__":
    with _Server(("127.0.0.1", 0), _Handler) as server:
        print(server.server_port, flush=True)
        server.serve_forever()
