"""What the fails of arms that passed nothing have in common."""

import re
from collections import Counter

from msgspec import Struct

from armrunner.grading.grade import UNTOUCHED
from armrunner.store.failures import rules_for
from armrunner.store.result import Result

_CANNOT_RUN = re.compile(r"\b(status|code|with) 12[67]\b")


class Cause(Struct, frozen=True):
    """The commonest way in which a set of trials failed."""

    kind: str
    """A failure, or what lies behind one: `check-cannot-run`, `tool-failed`, `no-tool-call` or `no-edit`."""
    trials: int
    scored: int
    example: str
    """The commonest detail, or for `tool-failed` the tool."""


def commonest_cause(scored: list[Result]) -> Cause | None:
    """How the trials failed most often. None if any passed, or there are none."""
    if not scored or any(result.passed for result in scored):
        return None
    causes = [_cause(result) for result in scored]
    kind, trials = Counter(kind for kind, _ in causes).most_common(1)[0]
    example = Counter(example for each, example in causes if each == kind).most_common(1)[0][0]
    return Cause(kind, trials, len(scored), example)


def _cause(result: Result) -> tuple[str, str]:
    if not (result.failure and rules_for(result.failure).wrong_work):
        return result.failure or "", result.detail
    if result.failure == "check-failed" and _CANNOT_RUN.search(result.detail):
        return "check-cannot-run", result.detail
    if tool := next((tool for tool, count in result.tool_errors.items() if count == result.tool_calls.get(tool)), None):
        return "tool-failed", tool
    # An agent under [agents] may work without reporting its calls, and a question needs no edit.
    if result.detail.startswith(UNTOUCHED):
        return "no-edit" if result.tool_calls or not result.model_calls else "no-tool-call", result.detail
    return result.failure, result.detail
