"""Statistics over one arm's traces: its use of tools, its commonest errors and its largest results."""

import re
from collections import Counter

from msgspec import Struct

from armrunner.analysis.arms import mean_of
from armrunner.analysis.call_purposes import PURPOSES, Purpose, purpose_of, target_of
from armrunner.grading.grade import UNTOUCHED
from armrunner.store.result import WITHHELD, Result
from armrunner.store.transcript import Step, Transcript

_MOST_LISTED = 5
_LONGEST_MESSAGE = 160
_PREAMBLE = re.compile(
    r"output:|(error:?\s*)?((command |process )?(failed with )?exit(ed with)? (code|status):? \d+\.?)?", re.IGNORECASE
)
_PARTICULARS = [
    (re.compile(r"(?<!\w)(\"[^\"]*\"|'[^']*'|`[^`]*`)"), '"…"'),
    (re.compile(r"[\w.-]*/[\w./-]*\w|[\w-]+\.[A-Za-z]\w{0,7}\b"), "FILE"),
    (re.compile(r"\b\d+((, | and |-)\d+)*\b"), "N"),
]


class CallRef(Struct, frozen=True):
    task: str
    attempt: int
    call: int


class ToolUse(Struct):
    tool: str
    calls: int = 0
    errors: int = 0
    results: int = 0
    bytes: int = 0
    largest: int = 0


class ErrorGroup(Struct):
    tool: str
    message: str
    """The error's text, with quotations, file names and numbers blanked out."""
    example: CallRef
    count: int = 0


class LargeResult(Struct, frozen=True):
    bytes: int
    tool: str
    target: str
    place: CallRef


class Insights(Struct, frozen=True, kw_only=True):
    """The statistics of one arm's scored trials. One without a trace counts only under `failures` and `unread`."""

    arm: str
    traces: int
    unread: int
    torn: int
    tools: list[ToolUse]
    purposes: dict[Purpose, int]
    errors: list[ErrorGroup]
    other_errors: int
    repeated_reads: int
    calls_before_edit: float | None
    """The mean over the trials that edited."""
    never_edited: int
    mean_peak_context: float | None
    peak_context: int | None
    largest: list[LargeResult]
    failures: dict[str, int]


class InsightTally:
    """Builds `Insights` from one trial at a time. It keeps no trace, so that a run of any size fits."""

    def __init__(self, arm: str) -> None:
        self._arm = arm
        self._tools: dict[str, ToolUse] = {}
        self._purposes = dict.fromkeys(PURPOSES, 0)
        self._errors: dict[tuple[str, str], ErrorGroup] = {}
        self._largest: list[LargeResult] = []
        self._failures: Counter[str] = Counter()
        self._before_edit: list[int] = []
        self._peaks: list[int] = []
        self._traces = self._unread = self._torn = self._repeated_reads = self._never_edited = 0

    def add(self, result: Result, transcript: Transcript) -> None:
        if not result.is_scored:
            return
        if result.failure:
            self._failures[failure_kind(result)] += 1
        if transcript.missing:
            self._unread += 1
            return
        self._traces += 1
        self._torn += not transcript.is_whole
        calls = transcript.calls
        purposes = [purpose_of(call) for call in calls]
        for call, purpose in zip(calls, purposes, strict=True):
            self._purposes[purpose] += 1
            self._add_call(call, CallRef(result.task, result.attempt, call.number))
        self._repeated_reads += _repeated_reads(calls, purposes)
        if result.stops_early:  # what follows are figures for a whole trial
            return
        if "edit" in purposes:
            self._before_edit.append(purposes.index("edit"))
        elif transcript.is_whole:
            self._never_edited += 1
        # Fewer figures than requests means that the agent gave totals, which are no context's size.
        if transcript.contexts and len(transcript.contexts) >= transcript.model_calls:
            self._peaks.append(max(transcript.contexts))

    def insights(self) -> Insights:
        errors = sorted(self._errors.values(), key=lambda group: -group.count)
        return Insights(
            arm=self._arm,
            traces=self._traces,
            unread=self._unread,
            torn=self._torn,
            tools=sorted(self._tools.values(), key=lambda use: (-use.calls, use.tool)),
            purposes=self._purposes,
            errors=errors[:_MOST_LISTED],
            other_errors=sum(group.count for group in errors[_MOST_LISTED:]),
            repeated_reads=self._repeated_reads,
            calls_before_edit=mean_of(self._before_edit),
            never_edited=self._never_edited,
            mean_peak_context=mean_of(self._peaks),
            peak_context=max(self._peaks, default=None),
            largest=self._largest,
            failures=dict(self._failures.most_common()),
        )

    def _add_call(self, call: Step, place: CallRef) -> None:
        use = self._tools.setdefault(call.tool, ToolUse(call.tool))
        use.calls += 1
        if call.size is None:
            return
        use.results += 1
        use.bytes += call.size
        use.largest = max(use.largest, call.size)
        if call.error:
            use.errors += 1
            message = _error_pattern(call.text, target_of(call))
            self._errors.setdefault((call.tool, message), ErrorGroup(call.tool, message, place)).count += 1
        if call.size > (self._largest[-1].bytes if len(self._largest) == _MOST_LISTED else 0):
            self._rank(LargeResult(call.size, call.tool, target_of(call)[:_LONGEST_MESSAGE], place))

    def _rank(self, new: LargeResult) -> None:
        """Add a result to the largest ones, unless a repeat of the same task has put it there already."""
        alike = (new.bytes, new.tool, new.target, new.place.task)
        if all((old.bytes, old.tool, old.target, old.place.task) != alike for old in self._largest):
            self._largest = sorted([*self._largest, new], key=lambda large: -large.bytes)[:_MOST_LISTED]


def failure_kind(result: Result) -> str:
    """The trial's failure in words, with a mismatch told apart by what was wrong."""
    if result.failure != "mismatch":
        return result.failure or ""
    if result.eof_pass:
        return "EOF only"
    if not result.diffs:  # a bundle has none, and keeps the kind in the place of the detail
        kind, _, detail = result.detail.rpartition(": ")
        return (kind or "mismatch") if detail == WITHHELD else "wrong answer"
    if result.detail.startswith(UNTOUCHED):
        return "no edit"
    if any(difference.startswith(("missing ", "extra ")) for difference in result.diffs):
        return "wrong file set"
    endings = ("(only line endings differ)", "(only the final newline differs)")
    return "line endings" if all(difference.endswith(endings) for difference in result.diffs) else "wrong content"


def _repeated_reads(calls: list[Step], purposes: list[Purpose]) -> int:
    """How many reads repeat an earlier one with no edit of that file between. Another part of it is no repeat."""
    seen: dict[str, list[dict[str, str]]] = {}
    repeats = 0
    for call, purpose in zip(calls, purposes, strict=True):
        if purpose == "edit" and not call.error:
            if call.command is None and (target := target_of(call)):
                seen.pop(target, None)
            else:  # there is no telling what it changed
                seen.clear()
        elif purpose == "read" and not call.error:
            reads = seen.setdefault(target_of(call), [])
            request = {"command": call.command} if call.command else call.arguments
            if request in reads:
                repeats += 1
            else:
                reads.append(request)
    return repeats


def _error_pattern(output: str, target: str) -> str:
    """An error's main line without its particulars, so that like errors can be grouped."""
    lines = [line for line in map(str.strip, output.splitlines()) if line]
    telling = [line for line in lines if not _PREAMBLE.fullmatch(line)] or lines or ["(no message)"]
    message = (telling[-1] if telling[0].startswith("Traceback") else telling[0])[: 2 * _LONGEST_MESSAGE]
    message = message.partition(". ")[0]  # advice that follows varies with the case
    if target.isalnum() and len(target) > 2:  # a name such as Makefile does not look like a file's
        message = re.sub(rf"\b{target}\b", "FILE", message)
    for pattern, blank in _PARTICULARS:
        message = pattern.sub(blank, message)
    return message[:_LONGEST_MESSAGE]
