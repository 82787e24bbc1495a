"""What the event that started the workflow allows the action to do."""

import json
import os
from pathlib import Path
from typing import Literal, NamedTuple

from action.workflow import annotate
from armrunner.errors import UsageError

Kind = Literal["compare", "untrusted", "record"]
"""A pull request from this repository, one from a fork or from Dependabot, or a push to the base branch."""
_DEPENDABOT = "dependabot[bot]"


class Event(NamedTuple):
    kind: Kind
    base_branch: str
    head: str
    """The commit that was pushed."""
    pull_request: int | None = None


def read_event(recorded_branch: str) -> Event | None:
    """None where there is nothing to do. Raises UsageError for an event that the action does not take."""
    name = os.environ["GITHUB_EVENT_NAME"]
    if name == "pull_request":
        return _pull_request()
    if name == "push":
        return _push(recorded_branch)
    if name == "pull_request_target":
        raise UsageError(
            "The action refuses pull_request_target, which would run a fork's code with your secrets. "
            "Use `on: pull_request`."
        )
    raise UsageError(f"The action runs on pull_request and on push, and this event is {name}. Skip it with `if:`.")


def _pull_request() -> Event:
    pull = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
    head, base = pull["head"], pull["base"]
    is_own = head["repo"] and head["repo"]["id"] == base["repo"]["id"]  # a deleted fork is null
    is_trusted = is_own and _DEPENDABOT not in (pull["user"]["login"], os.environ["GITHUB_ACTOR"])
    return Event("compare" if is_trusted else "untrusted", base["ref"], head["sha"], pull["number"])


def _push(recorded_branch: str) -> Event | None:
    if os.environ["GITHUB_REF"] != f"refs/heads/{recorded_branch}":
        annotate("notice", f"Nothing was run, as only a push to {recorded_branch} makes a recording.")
    elif os.environ["GITHUB_ACTOR"] == _DEPENDABOT:
        annotate("notice", "Nothing was recorded, as GitHub keeps your secrets from a push by Dependabot.")
    else:
        return Event("record", recorded_branch, os.environ["GITHUB_SHA"])
    return None
