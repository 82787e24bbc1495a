"""A stand-in for GitHub on loopback: one private repository over git's HTTP protocol, and one pull request's API."""

import base64
import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "ghs_dummy0token0for0tests"
BASIC = base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
REPOSITORY = "owner/tool"
NUMBER = 7
OWN_LOGIN = "github-actions[bot]"
_LONGEST_COMMENT = 65_536


class GitHub:
    def __init__(self, repo):
        self.repo = repo
        self.comments = []
        self.calls = []
        self.head = None
        self.may_write = True
        self.answers_to_lose = 0
        """So many new comments are made, and then answered with a 502."""
        self.on_other_path = lambda: None

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def add_comment(self, login, body):
        self.comments.append({"id": 1000 + len(self.comments), "user": login and {"login": login}, "body": body})
        return self.comments[-1]

    def api(self, method, path, query, body):
        """The status, the answer and the headers."""
        self.calls.append(f"{method} {path}")
        comments = f"/api/repos/{REPOSITORY}/issues/{NUMBER}/comments"
        if (method, path) == ("POST", "/api/graphql") and re.sub(r"\s", "", body["query"]) == "{viewer{login}}":
            return 200, {"data": {"viewer": {"login": OWN_LOGIN}}}, {}
        if (method, path) == ("GET", f"/api/repos/{REPOSITORY}/pulls/{NUMBER}"):
            return 200, {"head": {"sha": self.head}}, {}
        if (method, path) == ("GET", comments):
            size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
            more = {"Link": f'<{self.url}{path}?per_page={size}&page={page + 1}>; rel="next"'}
            return 200, self.comments[(page - 1) * size : page * size], more if page * size < len(self.comments) else {}
        if method == "GET" or not self.may_write:
            return 403, {"message": "Resource not accessible by integration"}, {}
        if len(body["body"].encode()) > _LONGEST_COMMENT:
            return 422, {"message": "Body is too long"}, {}
        if (method, path) == ("POST", comments):
            self.answers_to_lose -= 1
            return 502 if self.answers_to_lose >= 0 else 201, self.add_comment(OWN_LOGIN, body["body"]), {}
        for comment in self.comments:  # with write access, anyone's comment can be edited
            if (method, path) == ("PATCH", f"/api/repos/{REPOSITORY}/issues/comments/{comment['id']}"):
                comment["body"] = body["body"]
                return 200, comment, {}
        return 404, {"message": "Not Found"}, {}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        github, address = self.server.github, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        logins = [value.partition(" ")[2] for value in self.headers.get_all("Authorization", [])]
        if not address.path.startswith(("/api/", f"/{REPOSITORY}/")):
            github.on_other_path()
            self._send(404, b"", {})
        elif logins not in ([TOKEN], [BASIC]):
            self._send(400 if len(logins) > 1 else 401, b"{}", {})
        elif address.path.startswith("/api/"):
            status, answer, headers = github.api(
                self.command, address.path, parse_qs(address.query), json.loads(body or "{}")
            )
            self._send(status, json.dumps(answer).encode(), headers)
        else:
            self._serve_git(github.repo, address, body)

    do_POST = do_PATCH = do_GET  # noqa: N815

    def _serve_git(self, repo, address, body):
        env = repo.env | {
            "GIT_PROJECT_ROOT": str(repo.path / ".git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "PATH_INFO": address.path.removeprefix(f"/{REPOSITORY}"),
            "QUERY_STRING": address.query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True, check=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        self._send(200, content, dict(line.split(": ", 1) for line in head.decode().splitlines()))

    def _send(self, status, content, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass
