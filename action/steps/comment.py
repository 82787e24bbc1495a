"""Keep one comment on the pull request up to date. This step has the token."""

import os
import time

import httpx2

from action.github import PullRequest
from action.job import Job
from action.workflow import annotate, given
from armrunner.errors import UsageError

_WAITS = (1, 10)
_NO_RESULT = "**armrunner has no result for this commit.** The log says why."


def main() -> None:
    job = Job.read()
    assert job.pull_request
    pull_request = PullRequest(job.pull_request, given("token"))
    # Each try looks for the comment anew, as a request that seemed to fail may have made it.
    for wait in (*_WAITS, None):
        try:
            _comment(job, pull_request)
            break
        except httpx2.HTTPError as error:
            if isinstance(error, httpx2.HTTPStatusError) and error.response.is_client_error:
                raise UsageError(
                    f"GitHub refused the comment with {error.response.status_code}: {error.response.text[:200]}\n"
                    "Give the job the permission `pull-requests: write`, or set the input `comment` to false."
                ) from error
            if wait is None:
                raise UsageError(f"The comment could not be written: {error}") from error
            time.sleep(wait)


def _comment(job: Job, pull_request: PullRequest) -> None:
    if pull_request.head() != job.head:
        annotate("notice", "The comment was left alone, as the pull request has a newer commit.")
        return
    report = job.comment.read_text(encoding="utf-8").rstrip() if job.comment.exists() else _NO_RESULT
    pull_request.put_comment(f"<!-- armrunner {job.id} -->", f"{report}\n\n{_footer(job)}")


def _footer(job: Job) -> str:
    """With the marker, it must fit into the 536 bytes that the report leaves of GitHub's limit."""
    log = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format_map(os.environ)
    link = f"[Open the page]({page})" if (page := given("page_url")) else f"[Open the log]({log})"
    named = "" if job.id == "default" else f"`{job.id}` · "
    return f"{link} · {named}Commit {job.head[:12]}"
