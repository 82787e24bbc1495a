"""Point the ref `merge-base` at the commit to compare with, and name its recording. This step has the token."""

import base64
import hashlib
import json
import os

from action.job import MERGE_BASE, Job
from action.workflow import GIVEN, annotate, given, set_outputs
from armrunner.errors import UsageError
from armrunner.git.command import Git, GitError
from armrunner.git.refs import find_commit, resolve_commit


def main() -> None:
    job, token = Job.read(), given("token")
    git = Git(job.cwd)
    base = git("rev-parse", "HEAD") if job.kind == "record" else _merge_base(git, job, token)
    git("update-ref", f"refs/{MERGE_BASE}", base)
    print(f"The merge base is {base}.")
    scope = hashlib.sha256(json.dumps([job.id, job.base_branch, job.directory]).encode()).hexdigest()[:16]
    branch_key = f"armrunner-recording-{scope}-"
    set_outputs(
        recording=job.recording,
        branch_key=branch_key,
        commit_key=f"{branch_key}{base}-",
        token_variables=" ".join(_variables_holding(token)),
    )


def _merge_base(git: Git, job: Job, token: str) -> str:
    # A shallow clone hides a commit's parents from every command but this one.
    header = git("cat-file", "commit", "HEAD").partition("\n\n")[0].splitlines()
    parents = [line.removeprefix("parent ") for line in header if line.startswith("parent ")]
    if parents[1:] == [job.head]:  # GitHub's merge of the pull request into the base branch
        if not find_commit(git, parents[0]):
            _fetch(git, token, "--depth=1", "origin", parents[0])
        return parents[0]
    branch = f"refs/remotes/origin/{job.base_branch}"
    deepen = ["--unshallow"] if git("rev-parse", "--is-shallow-repository") == "true" else []
    _fetch(git, token, *deepen, "origin", f"+refs/heads/{job.base_branch}:{branch}", git("rev-parse", "HEAD"))
    base = resolve_commit(git, f"{branch}...")
    if base == git("rev-parse", "HEAD"):
        raise UsageError(
            f"The commit that is checked out is already part of {job.base_branch}, so there is nothing to compare. "
            "Check out the pull request, as actions/checkout does without a `ref`."
        )
    return base


def _fetch(git: Git, token: str, *arguments: str) -> None:
    server, env = f"{os.environ['GITHUB_SERVER_URL']}/", {"GIT_TERMINAL_PROMPT": "0"}
    if token and not git.maybe("config", "--get-urlmatch", "http.extraheader", server):  # GitHub refuses a second
        login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        env |= {
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": f"http.{server}.extraheader",
            "GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}",
        }
    try:
        Git(git.folder, env)("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *arguments)
    except GitError as error:
        raise UsageError(f"{error}\nThe merge base cannot be fetched. Does the job have `contents: read`?") from error


def _variables_holding(token: str) -> list[str]:
    """A workflow may have set the token for its other steps, under any name."""
    names = [name for name, value in os.environ.items() if token and token in value and not name.startswith(GIVEN)]
    if names:
        annotate("notice", f"The run does not get {', '.join(names)}, where the workflow has put the comment's token.")
    return names
