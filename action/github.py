"""The few calls to GitHub's API that keep a comment on a pull request."""

import os
from collections.abc import Iterator
from typing import Any

import httpx2

_TIMEOUT_SECONDS = 30


class PullRequest:
    def __init__(self, number: int, token: str) -> None:
        self._number = number
        self._client = httpx2.Client(
            base_url=f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/",
            headers={"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"},
            timeout=_TIMEOUT_SECONDS,
        )

    def head(self) -> str:
        return str(self._call("GET", f"pulls/{self._number}").json()["head"]["sha"])

    def put_comment(self, marker: str, text: str) -> None:
        """Write the comment that starts with the marker. Anyone can copy a marker, so the author must match too."""
        author, body = self._own_login(), {"body": f"{marker}\n{text}"}
        for comment in self._comments():
            if (comment["user"] or {}).get("login") == author and (comment["body"] or "").startswith(marker):
                self._call("PATCH", f"issues/comments/{comment['id']}", body)
                return
        self._call("POST", f"issues/{self._number}/comments", body)

    def _own_login(self) -> str:
        """The REST API's /user refuses an app's token, which the workflow's own token is."""
        answer = self._call("POST", os.environ["GITHUB_GRAPHQL_URL"], {"query": "{ viewer { login } }"}).json()
        if not answer.get("data"):  # GraphQL reports a failure with the status 200
            raise httpx2.RequestError(f"GitHub did not say whose token this is: {answer.get('errors')}")
        return str(answer["data"]["viewer"]["login"])

    def _comments(self) -> Iterator[dict[str, Any]]:
        page: str | None = f"issues/{self._number}/comments?per_page=100"
        while page:
            response = self._call("GET", page)
            yield from response.json()
            page = response.links.get("next", {}).get("url")

    def _call(self, method: str, path: str, body: dict[str, str] | None = None) -> httpx2.Response:
        return self._client.request(method, path, json=body).raise_for_status()
