"""Where two trials of a block forked, and why."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from armrunner.agents.registry import agent_of
from armrunner.agents.tool_naming import servers_of
from armrunner.analysis.coupling import ForkCause, has_forked
from armrunner.analysis.fork_noise import IDENTICAL_ARMS
from armrunner.analysis.request_differences import Difference, Parsed, parsed, telling_difference
from armrunner.analysis.results import Match
from armrunner.arms.arm import Arm
from armrunner.events.tool_names import authors_name
from armrunner.store.folder import RunFolder
from armrunner.store.forks import Sent, Unshared, unshared_requests
from armrunner.store.record import RunRecord
from armrunner.store.result import Result

_ABOUT_A_TOOL = ("result", "description", "schema", "tool")


class Fork(Struct, frozen=True):
    cause: ForkCause
    calls: tuple[int | None, int | None] = (None, None)
    """The model call's number in the baseline's trace and in the arm's. None for one that sent no request."""
    result_id: str = ""
    """The id of the tool call whose result is the cause, or else of the last one before the fork."""


class ForkFinder:
    """It remembers what it has found, so that a report's summary and its page read the requests once."""

    def __init__(self, folder: RunFolder, record: RunRecord) -> None:
        self._folder = folder
        self._record = record
        self._identical = [set(names) for names in record.identical_arms()]
        self._found: dict[tuple[str, str], Fork | None] = {}

    def fork_of(self, match: Match) -> Fork | None:
        """None unless the trials forked, and the folder has their requests."""
        if not has_forked(match):
            return None
        if (traces := (match[0].trace, match[1].trace)) not in self._found:
            self._found[traces] = self._find(*match)
        return self._found[traces]

    def _find(self, ours: Result, theirs: Result) -> Fork | None:
        if not (unshared := unshared_requests(self._folder, (theirs.trace, ours.trace))):
            return None
        arms = self._record.arm(theirs.arm), self._record.arm(ours.arm)
        fork = _where_both_sent(unshared, arms) or _where_one_sent(unshared, arms) or Fork(ForkCause(kind="unknown"))
        if not fork.cause.noise and any({ours.arm, theirs.arm} <= names for names in self._identical):
            return replace(fork, cause=replace(fork.cause, noise=IDENTICAL_ARMS))
        return fork


def _where_both_sent(unshared: Unshared, arms: tuple[Arm, Arm]) -> Fork | None:
    if not (pairs := list(_rivals(unshared, arms))):
        return None
    # An errand that comes before the first call, such as asking for a title, only repeats what differs there.
    theirs, ours = min(pairs, key=lambda pair: (unshared.at_once and pair[0].role != "main", pair[0].call))
    before, after = _parsed(theirs, arms[0]), _parsed(ours, arms[1])
    found = telling_difference(before, after) if before and after else Difference("unknown")
    servers = [server for arm in arms for server in servers_of(arm)]
    subject = authors_name(found.subject, servers) if found.kind in _ABOUT_A_TOOL else found.subject
    cause = ForkCause(kind=found.kind, subject=subject, role=ours.role)
    if stretch := found.stretch:
        cause = replace(cause, before=stretch.before, after=stretch.after, noise=stretch.noise)
    return Fork(cause, (theirs.call, ours.call), found.result_id or _last_result(after))


def _rivals(unshared: Unshared, arms: tuple[Arm, Arm]) -> Iterator[tuple[Sent, Sent]]:
    """For each role, the baseline's first request of its own, and the one that the arm sent instead."""
    for role in ("main", "child", "errand"):
        theirs, ours = ([sent for sent in side if sent.role == role] for side in unshared.sides)
        if theirs and ours:
            place = _place(theirs[0], arms[0]) if ours[1:] else None
            yield theirs[0], next((sent for sent in ours if place and _place(sent, arms[1]) == place), ours[0])


def _place(sent: Sent, arm: Arm) -> tuple[str, set[str]] | None:
    """Which conversation a request is of, and how far into it. Child agents run side by side."""
    each = _parsed(sent, arm)
    return (each.request.opening, set(each.request.results)) if each else None


def _where_one_sent(unshared: Unshared, arms: tuple[Arm, Arm]) -> Fork | None:
    for role in ("main", "child", "errand"):
        for side, requests in enumerate(unshared.sides):
            if sent := next((each for each in requests if each.role == role), None):
                cause = ForkCause(
                    kind="stop" if role == "main" else "skip", subject=arms[1 - side].name, role=sent.role
                )
                return Fork(
                    cause, (None, sent.call) if side else (sent.call, None), _last_result(_parsed(sent, arms[side]))
                )
    return None


def _last_result(each: Parsed | None) -> str:
    return next(reversed(each.request.results), "") if each else ""


def _parsed(sent: Sent, arm: Arm) -> Parsed | None:
    with suppress(ValueError, RecursionError):
        return parsed(sent.exchange.path, sent.body(), agent_of(arm).noise)
    return None
