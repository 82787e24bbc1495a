"""What came of coupling: how many blocks forked, what sharing saved, and where it cannot help."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from armrunner.analysis.arms import Spent
from armrunner.analysis.loadouts import in_the_first_request
from armrunner.analysis.results import Match
from armrunner.gateway.conversations import Role
from armrunner.store.record import RunRecord
from armrunner.store.result import Result

CauseKind = Literal[
    "result", "description", "schema", "tool", "system", "user", "setting", "conversation", "stop", "skip", "unknown"
]


class ForkCause(Struct, frozen=True, kw_only=True):
    kind: CauseKind
    subject: str = ""
    """The tool, the setting, or the arm that sent no request."""
    role: Role = "main"
    before: str | None = None
    """The stretch that differs, as the baseline sent it."""
    after: str | None = None
    noise: str | None = None
    """Why the fork is likely no doing of the arms."""


class ForkGroup(Struct, frozen=True, kw_only=True):
    """The blocks that forked for one cause. Its texts are those of `task` and `attempt`, a typical one."""

    cause: ForkCause
    task: str
    attempt: int
    blocks: int
    arm_passed: int
    baseline_passed: int


class Forks(Struct, frozen=True):
    """The blocks in which two arms were coupled and scored."""

    blocks: int
    forked: int
    graded_apart: int
    """Blocks that did not fork, and were graded differently all the same."""
    causes: list[ForkGroup] = []
    """The commonest first. They cover the forked blocks whose requests are in the run folder."""


class Sharing(Struct, frozen=True):
    """The model calls that were answered without being paid for again."""

    calls: int
    tokens: int
    saved: Spent


def is_coupled(match: Match) -> bool:
    return None not in (match[0].requests_digest, match[1].requests_digest)


def is_unforked(match: Match) -> bool:
    return is_coupled(match) and match[0].requests_digest == match[1].requests_digest


def has_forked(results: Iterable[Result]) -> bool:
    """Whether any two of a block's trials were coupled, and forked."""
    return len({result.requests_digest for result in results} - {None}) > 1


def forks_of(matches: Sequence[Match]) -> Forks | None:
    """None where the two arms were not coupled."""
    if not (coupled := sum(map(is_coupled, matches))):
        return None
    unforked = [match for match in matches if is_unforked(match)]
    return Forks(coupled, coupled - len(unforked), sum(_grade(ours) != _grade(theirs) for ours, theirs in unforked))


def sharing_of(lines: Iterable[Result]) -> Sharing | None:
    if not (shared := [line for line in lines if line.shared_calls and not line.reused_from]):
        return None
    dollars, unknown = round(sum(line.shared_cost for line in shared), 10), sum(line.cost is None for line in shared)
    return Sharing(
        calls=sum(line.shared_calls for line in shared),
        tokens=sum(line.shared_tokens for line in shared),
        saved=Spent(dollars if dollars or not unknown else None, unknown, any(line.cost_estimated for line in shared)),
    )


def forks_at_once(record: RunRecord, arm: str, baseline: str) -> list[str]:
    """What makes the arm's first request differ from the baseline's, as far as is known before the run."""
    ours, theirs = (
        {"agent": each.agent, "model": each.model, "thinking level": each.thinking_under(record.settings)}
        for each in (record.arm(arm), record.arm(baseline))
    )
    if others := [f"has another {what}" for what in ours if ours[what] != theirs[what]]:
        return others
    return in_the_first_request(record.preflight[arm].differences) if arm in record.preflight else []


def _grade(result: Result) -> tuple[object, ...]:
    return result.passed, result.score, [each.met for each in result.expectations]
